import type { Report } from "../diagnostics/diagnostic.ts";
import { attempt } from "../diagnostics/problems.ts";
import { evaluate } from "../expressions/evaluate.ts";
import { allModules, type ModuleNode } from "./module-node.ts";
import { warnOfIgnoredAttributes } from "./variables.ts";

/** Checks that each call sets the required variables of its module, no others than it has, and constants where due. */
export function checkModuleArguments(root: ModuleNode, report: Report): void {
  for (const { caller, module } of allModules(root)) {
    // A program's arguments are checked as it runs.
    if (!caller || caller.parent.module.program) continue;
    const variables = [...module.variables.values()];
    const required = variables.filter((variable) => variable.default === undefined).map(({ name }) => name);
    const { attributes } = caller.call.body.content({ attributes: [...module.variables.keys()], required }, report);
    for (const { name, constraint, isConst } of variables) {
      const expression = attributes.get(name)?.expression;
      if (expression) warnOfIgnoredAttributes(expression, constraint.type, report);
      if (expression && isConst) attempt(report, () => evaluate(expression, caller.parent.staticScope));
    }
  }
}
