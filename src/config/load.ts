import path from "node:path";
import type { Dialect } from "../addresses/dialect.ts";
import { formatModuleNames } from "../addresses/resource.ts";
import {
  type Diagnostic,
  error,
  fail,
  hasErrors,
  type Report,
  throwOrReport,
  warning,
} from "../diagnostics/diagnostic.ts";
import { checkLimit, LIMITS } from "../diagnostics/limits.ts";
import { attempt, reportFailure } from "../diagnostics/problems.ts";
import { evaluate } from "../expressions/evaluate.ts";
import { ignoreProblems } from "../hcl/body.ts";
import { onceEach } from "../support/memoize.ts";
import type { Value } from "../values/value.ts";
import type { ModuleCall, ModuleConfig, Variable } from "./declarations.ts";
import { decodeModule } from "./module.ts";
import type { Caller, ModuleNode } from "./module-node.ts";
import { evaluateSource } from "./module-source.ts";
import { isStorageOnly, type LoadProgram, programKindOf } from "./program.ts";
import { checkProviders } from "./provider-checks.ts";
import type { ReadFolder } from "./reader.ts";
import { StaticScope, type StaticSurroundings } from "./static-scope.ts";
import { prepareVariable } from "./variables.ts";

export interface ModuleRequest extends Omit<Caller, "version"> {
  readonly path: readonly string[];
  /** Where the module is, if its source is a local path. */
  readonly localDir?: string;
}

/** Says where a called module is, relative to the root. Asked for every call: parents first, siblings at once. */
export type LocateModule = (request: ModuleRequest) => Promise<{ readonly dir: string; readonly version?: string }>;

export interface TreeOptions {
  /** The folder of the tree's top module, if that is not the root folder. */
  readonly dir?: string;
  readonly locate: LocateModule;
  readonly surroundings: StaticSurroundings;
  /** The prepared value of one of the top module's variables. Asked only for those that loading needs. */
  readonly variableValue: (variable: Variable) => Value;
}

/** The loading of one tree. */
interface Walk extends TreeOptions {
  readonly report: Report;
  /** How many module calls it has met. */
  calls: number;
}

type Node = ModuleNode & { readonly children: Map<string, ModuleNode> };

/** Loads modules and trees of them, and reads each folder once. Errors are thrown, all together. */
export class ConfigLoader {
  /** Undefined if there is no such folder. */
  private readonly folder = onceEach((dir) => this.decode(dir));

  constructor(
    private readonly dialect: Dialect,
    private readonly read: ReadFolder,
    private readonly report: Report,
    private readonly loadProgram: LoadProgram,
  ) {}

  private async decode(dir: string): Promise<ModuleConfig | undefined> {
    const files = this.read(dir);
    const [kind] = files?.flatMap(({ name }) => programKindOf(path.posix.basename(name)) ?? []) ?? [];
    if (!files || !kind) return files && decodeModule(files, this.dialect, this.report);
    const others = files.filter(({ name }) => !programKindOf(path.posix.basename(name)));
    const storage =
      kind === "pulumi" && others.length === files.length - 1 && decodeModule(others, this.dialect, this.report);
    if (storage && isStorageOnly(storage)) {
      const { program, files: own } = await this.loadProgram(kind, dir);
      return { ...storage, program, files: [...own, ...storage.files] };
    }
    if (files.length > 1) {
      const detail = `A module is either .tf files or one program, and this one has ${files.map(({ name }) => name).join(", ")}. Move one kind to a folder of its own.`;
      fail("Module has two languages", detail);
    }
    return this.loadProgram(kind, dir);
  }

  async module(dir = "."): Promise<ModuleConfig> {
    const missing = dir === "." ? "The root module's folder does not exist." : `There is no folder ${dir}.`;
    return (await this.folder(dir)) ?? fail("Failed to read module directory", missing);
  }

  /** The top module, without what it calls. */
  async top({ dir = ".", surroundings, variableValue }: Omit<TreeOptions, "locate">): Promise<Node> {
    const module = await this.module(dir);
    const staticScope = new StaticScope(module, dir, surroundings, variableValue);
    return { path: [], dir, module, children: new Map(), staticScope };
  }

  async tree(options: TreeOptions): Promise<ModuleNode> {
    const root = await this.top(options);
    // A folder's errors come once for each call of it, as the same objects.
    const problems = new Set<Diagnostic>();
    const report: Report = (problem) => problems.add(problem);
    await this.addChildren(root, { ...options, report, calls: 0 });
    if (!hasErrors([...problems])) checkProviders(root, report);
    throwOrReport([...problems], this.report);
    return root;
  }

  private async addChildren(parent: Node, walk: Walk): Promise<void> {
    // The limit is reported once, by the call that passes it.
    if (walk.calls > LIMITS.moduleCalls.max) return;
    const calls = [...parent.module.calls.values()];
    walk.calls += calls.length;
    attempt(walk.report, () => checkLimit(LIMITS.moduleCalls, walk.calls, calls[0]?.range));
    const outcomes = await Promise.allSettled(calls.map((call) => this.child(parent, call, walk)));
    for (const outcome of outcomes) {
      if (outcome.status === "rejected") reportFailure(outcome.reason, walk.report);
      else parent.children.set(outcome.value.path.at(-1) ?? "", outcome.value);
    }
  }

  private async child(parent: ModuleNode, call: ModuleCall, walk: Walk): Promise<ModuleNode> {
    const names = [...parent.path, call.name];
    const caller = { parent, call, ...evaluateSource(call, parent) };
    checkRecursion(caller);
    checkWithinPackage(caller);
    const localDir = caller.source.kind === "local" ? joinDirs(parent.dir, caller.source.path) : undefined;
    const { dir, version } = await walk.locate({ ...caller, path: names, localDir });
    const module = await this.folder(dir);
    if (!module && localDir === undefined) {
      fail("Module not installed", `Its folder, ${dir}, is gone. Run "tufa init" to install it again.`, call.range);
    }
    if (!module) fail("Unreadable module directory", `There is no folder ${dir}. Check the source.`, call.range);
    checkChild(module, walk.report);
    const staticScope = new StaticScope(module, dir, walk.surroundings, (variable) =>
      argumentValue(caller, names, variable),
    );
    const node = { path: names, dir, module, caller: { ...caller, version }, children: new Map(), staticScope };
    await this.addChildren(node, walk);
    return node;
  }
}

function joinDirs(parent: string, relative: string): string {
  return path.posix.join(parent, relative).replace(/(?<=.)\/$/, "");
}

function checkRecursion({ parent, call, sourceText }: Caller): void {
  for (let outer = parent.caller; outer; outer = outer.parent.caller) {
    if (outer.call !== call || outer.sourceText !== sourceText) continue;
    fail(
      "Recursive module call",
      `${formatModuleNames(parent.path)} leads back to this call, without end.`,
      call.range,
    );
  }
  checkLimit(LIMITS.moduleDepth, parent.path.length + 1, call.range);
}

/** What lies beside an installed package is whatever else was installed, and never what its author meant. */
function checkWithinPackage(caller: Caller): void {
  const steps: string[] = [];
  let outer: Caller | undefined = caller;
  for (; outer?.source.kind === "local"; outer = outer.parent.caller) steps.unshift(outer.source.path);
  if (!outer || path.posix.join(outer.source.subdir, ...steps).split("/")[0] !== "..") return;
  const detail =
    `${caller.sourceText} leads out of the package that module "${outer.call.name}" was installed from. ` +
    'To make a wider folder the package, name it in that source, with "//" before the path within it.';
  fail("Local module path escapes module package", detail, caller.call.source.range);
}

function checkChild(module: ModuleConfig, report: Report): void {
  const store = module.backend;
  if (store)
    report(warning("Backend configuration ignored", "Only the root module says where state is kept.", store.range));
  for (const { range } of module.imports) {
    report(error("Invalid import configuration", "Import blocks belong in the root module.", range));
  }
}

function argumentValue({ parent, call }: Caller, names: readonly string[], variable: Variable): Value {
  if (parent.module.program) {
    const detail = `var.${variable.name} is needed before anything runs, and a program gives its arguments only as it runs.`;
    fail("Variable is not static", detail, variable.range);
  }
  const expression = call.body.attributes(ignoreProblems).get(variable.name)?.expression;
  const given = expression && { value: evaluate(expression, parent.staticScope), expression };
  return prepareVariable(variable, given, `${formatModuleNames(names)}.var.${variable.name}`);
}
