import path from "node:path";
import type { Report } from "../diagnostics/diagnostic.ts";
import type { Block } from "../hcl/body.ts";
import { parseFile } from "../hcl/parse.ts";
import { decodeConfigSource } from "../hcl/source.ts";
import type { Declared, ModuleCall } from "./declarations.ts";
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

/** What must be installed for the tests to run. */
export interface TestNeeds {
  readonly calls: readonly TestModuleCall[];
  /** The `provider` blocks, by their local names in the root module. */
  readonly providers: readonly (Declared & { readonly name: string })[];
}

/** Reads no more of the files than it takes to know that. */
export function readTestNeeds(rootDir: string, fileNames: readonly string[], report: Report): TestNeeds {
  const blocks = attemptEach(fileNames, report, (name) => {
    const body = parseFile(decodeConfigSource(name, readUserFile(rootDir, name)));
    return body.partialContent({ blocks: { run: ["name"], provider: ["name"] } }, report).blocks;
  }).flat();
  const ofType = (type: string): Block[] => blocks.filter((block) => block.type === type);
  return {
    calls: attemptEach(ofType("run"), report, (run) => {
      const call = moduleCallOf(run, report);
      return (
        call && { path: ["test", ...run.range.file.name.replace(/\.tftest\.hcl$/, "").split("/"), call.name], call }
      );
    }),
    providers: ofType("provider").map(({ labels: [name = ""], range }) => ({ name, range })),
  };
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
