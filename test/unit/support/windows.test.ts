import assert from "node:assert/strict";
import fs, { lstatSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import { linkDirectory } from "../../../src/install/files.ts";
import { searchPath, withVariables } from "../../../src/support/environment.ts";
import { rename } from "../../../src/support/rename.ts";

const refusal = (code) => Object.assign(new Error(code), { code });

test("a blocked rename is tried again on Windows, and only there", async (t) => {
  let failures = ["EPERM", "EBUSY", "EACCES"];
  t.mock.method(fs.promises, "rename", async () => {
    if (failures.length > 0) throw refusal(failures.shift());
  });
  await rename("a", "b", "win32");
  assert.deepEqual(failures, []);
  failures = ["ENOENT", "EPERM"];
  await assert.rejects(rename("a", "b", "win32"), /ENOENT/);
  await assert.rejects(rename("a", "b", "linux"), /EPERM/);
});

test("a folder is copied where it cannot be linked", async (t) => {
  const root = mkdtempSync(path.join(os.tmpdir(), "tufa-"));
  const source = mkdtempSync(path.join(root, "source"));
  writeFileSync(path.join(source, "file"), "content");
  const refusing = t.mock.method(fs.promises, "symlink", () => Promise.reject(refusal("EPERM")));
  syncBuiltinESMExports();
  t.after(() => {
    refusing.mock.restore();
    syncBuiltinESMExports();
    rmSync(root, { recursive: true });
  });
  await linkDirectory(source, path.join(root, "link"));
  assert.ok(lstatSync(path.join(root, "link")).isDirectory());
  assert.equal(readFileSync(path.join(root, "link/file"), "utf8"), "content");
});

test("the names of variables have no case on Windows", () => {
  assert.equal(searchPath({ Path: "tools" }, "win32"), "tools");
  assert.equal(searchPath({ Path: "tools" }, "linux"), undefined);
  assert.deepEqual(withVariables({ PATH: "old", A: "1" }, { Path: "new" }, "win32"), { A: "1", Path: "new" });
  assert.deepEqual(withVariables({ PATH: "old" }, { Path: "new" }, "linux"), { PATH: "old", Path: "new" });
});
