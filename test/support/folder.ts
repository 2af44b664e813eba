import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import type { TestContext } from "node:test";

/** A folder that holds these files and is removed when the test ends. Unlike a sandbox, it installs nothing. */
export function temporaryFolder(
  test: Pick<TestContext, "after">,
  files: Readonly<Record<string, string>> = {},
): string {
  const dir = realpathSync(mkdtempSync(path.join(os.tmpdir(), "tufa tést ")));
  test.after(() => rmSync(dir, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    writeFileSync(path.join(dir, name), content);
  }
  return dir;
}
