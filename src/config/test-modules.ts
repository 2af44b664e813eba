import path from "node:path";
import type { Report } from "../diagnostics/diagnostic.ts";
import type { Block } from "../hcl/body.ts";
import { parseFile } from "../hcl/parse.ts";
import { decodeConfigSource } from "../hcl/source.ts";
import type { ModuleCall } from "./declarations.ts";
import { isIgnoredFile } from "./files.ts";
import { attemptEach } from "./problems.ts";
import { listFiles, readUserFile } from "./reader.ts";

const TEST_EXTENSION = /\.(tftest|tofutest)\.(hcl|json)$/;

/** The `module` block of a `run` block: a module to test instead of the root module. */
export interface TestModuleCall {
  /** What the module manifest lists it under. */
  readonly path: readonly string[];
  readonly call: ModuleCall;
}

/** The test files beside the root module and in the test folder. `a.tofutest.hcl` hides `a.tftest.hcl`. */
export function testFileNames(rootDir: string, testDirectory = "tests"): string[] {
  return [...new Set([".", path.posix.join(testDirectory, ".")])].flatMap((dir) => {
    const names = (listFiles(rootDir, dir) ?? []).filter((name) => TEST_EXTENSION.test(name) && !isIgnoredFile(name));
    const isHidden = (name: string): boolean => {
      const twin = name.replace(TEST_EXTENSION, ".tofutest.$2");
      return twin !== name && names.includes(twin);
    };
    return names.flatMap((name) => (isHidden(name) ? [] : [path.posix.join(dir, name)])).sort();
  });
}

/** Reads no more of the files than installing their modules takes. */
export function testModuleCalls(rootDir: string, fileNames: readonly string[], report: Report): TestModuleCall[] {
  return attemptEach(fileNames, report, (name) => {
    const body = parseFile(decodeConfigSource(name, readUserFile(rootDir, name)));
    const prefix = ["test", ...name.replace(/\.tftest\.hcl$/, "").split("/")];
    return body.partialContent({ blocks: { run: ["name"] } }, report).blocks.flatMap((run) => {
      const call = moduleCallOf(run, report);
      return call ? [{ path: [...prefix, call.name], call }] : [];
    });
  }).flat();
}

function moduleCallOf(run: Block, report: Report): ModuleCall | undefined {
  const [block] = run.body.partialContent({ blocks: { module: [] } }, report).blocks;
  if (!block) return undefined;
  const { attributes, rest } = block.body.partialContent(
    { attributes: ["source", "version"], required: ["source"] },
    report,
  );
  const source = attributes.get("source")?.expression;
  const version = attributes.get("version")?.expression;
  const [name = ""] = run.labels;
  return source && { name, source, version, body: rest, providers: [], dependsOn: [], range: block.range };
}
