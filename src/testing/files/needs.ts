import path from "node:path";
import type { Dialect } from "../../addresses/dialect.ts";
import type { Declared, ModuleCall } from "../../config/declarations.ts";
import { filesInUse } from "../../config/files.ts";
import type { ModuleNode } from "../../config/module-node.ts";
import { listFiles, readUserFile } from "../../config/reader.ts";
import type { Report } from "../../diagnostics/diagnostic.ts";
import { attempt, attemptEach } from "../../diagnostics/problems.ts";
import type { Block, Body } from "../../hcl/body.ts";
import { parseFile } from "../../hcl/parse.ts";
import { decodeConfigSource } from "../../hcl/source.ts";

export const DEFAULT_TEST_DIRECTORY = "tests";

const TEST_EXTENSION = /\.(tftest|tofutest)\.(hcl|json)$/;

/** The `module` block of a `run` block: a module to test instead of the root module. */
export interface TestModuleCall {
  /** What the module manifest lists it under. */
  readonly path: readonly string[];
  readonly call: ModuleCall;
}

/** The test files beside the root module and in the test folder. */
export function testFileNames(rootDir: string, dialect: Dialect, testDirectory = DEFAULT_TEST_DIRECTORY): string[] {
  return [...new Set([".", path.posix.join(testDirectory, ".")])].flatMap((dir) => {
    const names = (listFiles(rootDir, dir) ?? []).filter((name) => TEST_EXTENSION.test(name));
    return filesInUse(names, dialect).map((name) => path.posix.join(dir, name));
  });
}

/** What must be installed for one test file to run. */
export interface TestFileNeeds {
  readonly file: string;
  readonly providers: readonly (Declared & { readonly source: string })[];
  /** The runs that name a module. */
  readonly runs: readonly { readonly name: string; readonly module: ModuleNode }[];
}

interface WrittenNeeds {
  readonly calls: readonly TestModuleCall[];
  /** The `provider` blocks, by their local names in the root module. */
  readonly providers: readonly (Declared & { readonly name: string })[];
}

/** Reads no more of a file than it takes to know what it needs. */
export function readTestNeeds(rootDir: string, file: string, report: Report): WrittenNeeds {
  const body = attempt(report, () => readTestBody(rootDir, file));
  const blocks = body?.partialContent({ blocks: { run: ["name"], provider: ["name"] } }, report).blocks ?? [];
  const ofType = (type: string): Block[] => blocks.filter((block) => block.type === type);
  return {
    calls: attemptEach(ofType("run"), report, (run) => {
      const [block] = run.body.partialContent({ blocks: { module: [] } }, report).blocks;
      return block && decodeTestModuleCall(run, block, report);
    }),
    providers: ofType("provider").map(({ labels: [name = ""], range }) => ({ name, range })),
  };
}

export function readTestBody(rootDir: string, name: string): Body {
  return parseFile(decodeConfigSource(name, readUserFile(rootDir, name)));
}

export function decodeTestModuleCall(run: Block, block: Block, report: Report): TestModuleCall | undefined {
  const schema = { attributes: ["source", "version"], required: ["source"] };
  const { attributes, rest } = block.body.partialContent(schema, report);
  rest.content({}, report);
  const source = attributes.get("source")?.expression;
  const version = attributes.get("version")?.expression;
  const [name = ""] = run.labels;
  return (
    source && {
      path: ["test", ...run.range.file.name.replace(/\.tftest\.hcl$/, "").split("/"), name],
      call: { name, source, version, body: rest, providers: [], dependsOn: [], range: block.range },
    }
  );
}
