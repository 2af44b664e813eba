import path from "node:path";
import type { ModuleConfig } from "../../config/declarations.ts";
import { PROGRAM_FILES } from "../../config/program.ts";
import { inlineCode } from "../../loader/inline.ts";
import { loadTypeScript } from "../../loader/load.ts";
import { readProgram } from "../../sources/typescript/program.ts";
import { ProgramSource } from "../../sources/typescript/source.ts";
import type { Context } from "../context.ts";
import * as api from "./authoring.ts";
import type { SourceKind } from "./source-kinds.ts";

/** A command loads its configuration more than once, and the user's file should run only once. */
const loaded = new WeakMap<Context, Map<string, Promise<ModuleConfig>>>();

async function read({ dir: rootDir, inlineModule, onUserCode }: Context, dir: string): Promise<ModuleConfig> {
  const file = path.posix.join(dir, PROGRAM_FILES.typescript);
  const code =
    inlineModule && dir === "." ? inlineCode(inlineModule, rootDir) : await loadTypeScript({ file, dir: rootDir, api });
  onUserCode?.(code);
  return readProgram(file, code);
}

export const typeScriptKind: SourceKind = {
  load(context, dir) {
    const modules = loaded.get(context) ?? new Map<string, Promise<ModuleConfig>>();
    const module = modules.get(dir) ?? read(context, dir);
    loaded.set(context, modules.set(dir, module));
    return module;
  },
  source: (_, options) => new ProgramSource(options),
  finishInit: async (context, root) => (await import("./program-types.ts")).writeProgramTypes(context, root),
};
