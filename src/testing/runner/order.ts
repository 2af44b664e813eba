// Which runs of a file wait for which.
import { references } from "../../expressions/references.ts";
import type { Expression } from "../../hcl/ast.ts";
import { type Body, ignoreProblems } from "../../hcl/body.ts";
import { NativeBody } from "../../hcl/native-body.ts";
import type { TestFile, TestRun } from "../files/declarations.ts";

/**
 * The earlier runs that must end before this one begins. That is all of them, unless both are parallel, have different
 * states, and this one cannot refer to the other.
 */
export function prerequisitesOf(run: TestRun, file: TestFile, stateKeyOf: (run: TestRun) => string): TestRun[] {
  const earlier = file.runs.slice(0, file.runs.indexOf(run));
  if (!run.isParallel) return earlier;
  const named = referredRuns(run, file);
  return earlier.filter((other) => !other.isParallel || stateKeyOf(other) === stateKeyOf(run) || named.has(other.name));
}

function referredRuns(run: TestRun, file: TestFile): Set<unknown> {
  const expressions = [
    ...file.variables.values(),
    ...run.variables.values(),
    ...run.asserts.flatMap(({ condition, errorMessage }) => [condition, errorMessage]),
    ...[...file.providers.values()].flatMap(({ body, forEach }) => [
      ...expressionsIn(body),
      ...(forEach ? [forEach] : []),
    ]),
  ];
  return new Set(expressions.flatMap(references).flatMap(({ root, steps }) => (root === "run" ? [steps[0]] : [])));
}

function expressionsIn(body: Body): Expression[] {
  const inner = body instanceof NativeBody ? body.blocks.flatMap((block) => expressionsIn(block.body)) : [];
  return [...[...body.attributes(ignoreProblems).values()].map(({ expression }) => expression), ...inner];
}
