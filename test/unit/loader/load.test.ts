import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { formatPlace, sourceText } from "../../../src/diagnostics/range.ts";
import { collectGarbage } from "../../../src/loader/garbage.ts";
import { loadTypeScript } from "../../../src/loader/load.ts";
import { temporaryFolder } from "../../support/folder.ts";

const load = (dir, api = { answer: 42 }) => loadTypeScript({ file: "main.ts", dir, api });
const evaluate = async (dir, api?) => (await (await load(dir, api)).evaluate()).default;

test('"tufa" is the running copy, separately for each load, unless the folder has its own', async (t) => {
  const files = {
    "main.ts": 'import { answer } from "tufa";\nexport default await Promise.resolve(answer as number);',
  };
  const dir = temporaryFolder(t, files);
  assert.deepEqual(await Promise.all([evaluate(dir, { answer: 1 }), evaluate(dir, { answer: 2 })]), [1, 2]);
  assert.equal(
    await evaluate(temporaryFolder(t, { ...files, "node_modules/tufa/index.js": "exports.answer = 7;" })),
    7,
  );
});

test("packages run from where they are, and each file knows its own place", async (t) => {
  const dir = temporaryFolder(t, {
    "main.ts": `import common from "common"; import modern from "modern"; import { here } from "./lib/here.ts";
      import old from "./old.cjs"; import data from "./data.json"; export default [common, modern, here, old, data];`,
    "lib/here.ts": "export const here: string = import.meta.dirname;",
    "old.cjs": 'module.exports = require("path").basename(require("common"));',
    "data.json": "[1]",
    "node_modules/common/index.js": "module.exports = __dirname;",
    "node_modules/modern/package.json": '{ "type": "module", "exports": { "import": "./main.js" } }',
    "node_modules/modern/main.js": 'export default "modern";',
  });
  assert.deepEqual(await evaluate(dir), [
    path.join(dir, "node_modules/common"),
    "modern",
    path.join(dir, "lib"),
    "common",
    [1],
  ]);
});

test("each load has its own variables, which are freed, and the same text is compiled once", async (t) => {
  const dir = temporaryFolder(t, {
    "main.ts": "let count = 0;\nexport default { count: ++count, url: () => new Error().stack };",
  });
  const moduleOf = ({ url }) => /tufa-\w+/.exec(url())[0];
  const first = new WeakRef(await evaluate(dir));
  const name = moduleOf(first.deref());
  const second = await evaluate(dir);
  assert.deepEqual([second.count, moduleOf(second)], [1, name]);
  await new Promise(setImmediate);
  await collectGarbage();
  assert.equal(first.deref(), undefined);
});

test("every form of import works, and one inside a text stays there", async (t) => {
  const handler = '\nimport fs from "node:fs";\n';
  const dir = temporaryFolder(t, {
    "main.ts": `import "counter"; import os, * as whole from "node:os"; import { count, add as more } from "counter";
import { createRequire } from "node:module"; import { sep } from "./all.ts";
const require = createRequire(import.meta.url), handler = \`${handler}\`, tufaApi = 1;
more();
export default [handler, count, os.EOL === whole.EOL, sep, (await import("counter")).count, require("./a.json"), tufaApi];`,
    "all.ts": 'export * from "node:path";',
    "a.json": "2",
    "node_modules/counter/package.json": '{ "type": "module" }',
    "node_modules/counter/index.js": "export let count = 0; export const add = () => count++;",
  });
  assert.deepEqual(await evaluate(dir), [handler, 1, true, path.sep, 1, 2, 1]);
});

test("what is thrown is placed at the user's own line, however the file was saved", async (t) => {
  const dir = temporaryFolder(t, {
    "main.ts": 'export { go } from "./déjà vu/go.ts";',
    "déjà vu/go.ts":
      '\ufeffimport { stat } from "node:fs/promises";\r\ntype A = 1;\r\nexport async function go() {\r\n  await stat(import.meta.dirname + "/é");\r\n}\r\n',
  });
  const code = await load(dir);
  const { detail, range } = code.explain("Failed", await (await code.evaluate()).go().catch((cause) => cause));
  assert.match(detail, /ENOENT/);
  assert.equal(formatPlace(range), "déjà vu/go.ts:4");
  assert.equal(sourceText(range), 'await stat(import.meta.dirname + "/é");');
  assert.equal(code.explain("Failed", "just text").detail, "main.ts: just text");
});

test("a file that cannot be compiled or run is reported at its line", async (t) => {
  const cases = [
    ["const a = ;", /Unexpected ";"/],
    ['import "absent";', /Could not resolve "absent". Install/],
    ['import { absent } from "tufa"; absent();', /No matching export/],
    ['throw new Error("no");', /failed to load: no/],
  ];
  for (const [line, expected] of cases) {
    await assert.rejects(
      evaluate(temporaryFolder(t, { "main.ts": `// first\n${line}` })),
      ({ message, diagnostics }) => {
        assert.match(message, expected);
        return formatPlace(diagnostics[0].range) === "main.ts:2";
      },
    );
  }
  await assert.rejects(load(temporaryFolder(t)), /main.ts cannot be opened/);
});

test("the hash follows imported files and not the folder", async (t) => {
  const files = { "main.ts": 'export * from "./a.ts";', "a.ts": "export const a = 1;" };
  const dir = temporaryFolder(t, files);
  const { hash } = await load(dir);
  assert.equal((await load(temporaryFolder(t, files))).hash, hash);
  writeFileSync(path.join(dir, "a.ts"), "export const a = 2;");
  assert.notEqual((await load(dir)).hash, hash);
});
