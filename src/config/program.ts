import { OPENTOFU } from "../addresses/dialect.ts";
import type { ModuleConfig, Program } from "./declarations.ts";
import { allModules, type ModuleNode } from "./module-node.ts";

/** The file that makes a folder a program, for each kind of program. */
export const PROGRAM_FILES = { typescript: "main.tufa.ts", pulumi: "Pulumi.yaml" } as const;
export type ProgramKind = Program["kind"];

/** Reads what a program declares without running it. `dir` is relative to the root module. */
export type LoadProgram = (kind: ProgramKind, dir: string) => Promise<ModuleConfig>;

export function programKindOf(fileName: string): ProgramKind | undefined {
  const name = fileName.replace(/\.yml$/, ".yaml");
  return (Object.keys(PROGRAM_FILES) as ProgramKind[]).find((kind) => PROGRAM_FILES[kind] === name);
}

/** A module with nothing in it but the program. */
export function programModule(program: Program, file: string, dialect = OPENTOFU): ModuleConfig {
  return {
    program,
    files: [file],
    dialect,
    encryption: [],
    requiredProviders: new Map(),
    providerMetas: new Map(),
    providers: new Map(),
    variables: new Map(),
    locals: new Map(),
    outputs: new Map(),
    calls: new Map(),
    resources: new Map(),
    actions: new Map(),
    lists: new Map(),
    checks: new Map(),
    moved: [],
    removed: [],
    imports: [],
  };
}

/** Whether .tf files say no more than where and how state is kept, which a Pulumi program cannot say for itself. */
export function isStorageOnly(module: ModuleConfig): boolean {
  const { resources, calls, outputs, checks, providers, requiredProviders, moved, removed, imports } = module;
  const hasNone = [resources, calls, outputs, checks, providers, requiredProviders].every(({ size }) => size === 0);
  return hasNone && moved.length + removed.length + imports.length === 0;
}

/** The outermost program in a tree of modules. */
export function firstProgram(root: ModuleNode): Program | undefined {
  for (const { module } of allModules(root)) if (module.program) return module.program;
  return undefined;
}
