import path from "node:path";
import type { Dialect } from "../../addresses/dialect.ts";
import type { ModuleConfig } from "../../config/declarations.ts";
import { PROGRAM_FILES } from "../../config/program.ts";
import { inlineCode } from "../../loader/inline.ts";
import { loadTypeScript } from "../../loader/load.ts";
import { TreeSource } from "../../sources/tree/source.ts";
import { typeScriptLanguage } from "../../sources/typescript/language.ts";
import { readProgram } from "../../sources/typescript/program.ts";
import type { Context } from "../context.ts";
import { folderDialect } from "../dialect.ts";
import * as api from "./authoring.ts";
import type { SourceKind } from "./source-kind.ts";
import { openTypeScriptProvider } from "./typescript-providers.ts";

async function read(context: Context, dir: string, dialect: Dialect): Promise<ModuleConfig> {
  const { dir: rootDir, inlineModule, onUserCode, session } = context;
  const file = path.posix.join(dir, PROGRAM_FILES.typescript);
  const code =
    inlineModule && dir === "." ? inlineCode(inlineModule, rootDir) : await loadTypeScript({ file, dir: rootDir, api });
  onUserCode?.(code);
  session.own(code.unawaited);
  return readProgram(file, code, dialect);
}

export const typeScriptKind: SourceKind = {
  load(context, dir) {
    const dialect = folderDialect(context);
    return context.session.program(context.dir, dir, () => read(context, dir, dialect), dialect);
  },
  openProvider: openTypeScriptProvider,
  source: ({ lateDeclarations }, options) =>
    new TreeSource(options, { typescript: typeScriptLanguage(lateDeclarations) }),
  finishInit: async (...given) => (await import("./program-types.ts")).writeProgramTypes(...given),
};
