import type { LateDeclarations } from "../../loader/late-declarations.ts";
import type { LanguageFactory } from "../tree/module-tree.ts";
import { CalledModules } from "./called-modules.ts";
import { isTypeScriptProgram } from "./program.ts";
import { ProgramPhase } from "./run/phase.ts";
import { ProgramInstance } from "./run/program-instance.ts";
import { ProgramRun } from "./run/program-run.ts";

export function typeScriptLanguage(lateDeclarations: LateDeclarations | undefined): LanguageFactory {
  const names = new CalledModules();
  return (tree) => {
    const phase = new ProgramPhase(tree, names, lateDeclarations);
    return {
      invoke(invocation) {
        const { program } = invocation.node.module;
        if (!isTypeScriptProgram(program)) throw new Error("The module is not a TypeScript program.");
        return new ProgramRun(new ProgramInstance(phase, invocation, program));
      },
      finish: () => phase.leftovers.finish(),
      requireFinished: () => phase.leftovers.requireNone(),
    };
  };
}
