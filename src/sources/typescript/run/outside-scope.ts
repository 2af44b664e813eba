// For the console and for tests: a program's declarations by their addresses, and its outputs as `output.NAME`.

import { formatLocalResource, type InstanceKey } from "../../../addresses/resource.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import { createFunctions, surroundings } from "../../../expressions/functions/index.ts";
import type { Reference, Resolved, Scope } from "../../../expressions/scope.ts";
import { didYouMean } from "../../../support/suggest.ts";
import { objectValue, tupleValue, unknownValue, type Value } from "../../../values/value.ts";
import type { ModuleRun } from "../../tree/module.ts";
import type { DeclaredCall, DeclaredResource } from "./declarations.ts";
import type { ProgramInstance } from "./program-instance.ts";

const STATIC_ROOTS: ReadonlySet<string> = new Set(["path", "terraform", "tofu"]);

interface Inspected extends Pick<ModuleRun, "output"> {
  readonly instance: ProgramInstance;
  declare(): Promise<boolean>;
}

export async function outsideScope(run: Inspected, wanted: readonly Reference[]): Promise<Scope> {
  const { dir, env } = run.instance.phase.tree.options;
  const functions = createFunctions({ ...surroundings(dir, env), pure: false });
  const values = new Map<string, Resolved>();
  for (const reference of wanted) values.set(nameOf(reference), await resolve(run, reference));
  return {
    lookup: (reference) => values.get(nameOf(reference)) ?? run.instance.invocation.node.staticScope.lookup(reference),
    function: (name) => functions.get(name),
    functionNames: () => functions.keys(),
  };
}

/** The root, and the steps that it takes to name a declaration. */
function partsOf({ root, steps }: Reference): string[] {
  return [root, ...steps.slice(0, root === "data" ? 2 : 1).map(String)];
}

function nameOf(reference: Reference): string {
  return partsOf(reference).join(".");
}

async function resolve(run: Inspected, reference: Reference): Promise<Resolved> {
  const { node } = run.instance.invocation;
  if (STATIC_ROOTS.has(reference.root)) return node.staticScope.lookup(reference);
  const consumed = partsOf(reference).length - 1;
  const variable = reference.root === "var" ? node.module.variables.get(String(reference.steps[0])) : undefined;
  const value = variable ? (await run.instance.variables.get(variable)).value : await declaredValue(run, reference);
  return { value, consumed };
}

async function declaredValue(run: Inspected, reference: Reference): Promise<Value> {
  if (!(await run.declare())) return unknownValue();
  if (reference.root === "output") return (await run.output(String(reference.steps[0]), reference.range)).value;
  const name = nameOf(reference);
  const declared = [...run.instance.declarations.origins].map(([origin, each]) => ({ origin, ...identify(each) }));
  const wanted = declared.filter((each) => each.name === name);
  if (wanted.length === 0) {
    const advice = didYouMean(name, new Set(declared.map((each) => each.name)));
    fail(
      "Reference to undeclared object",
      `${run.instance.program.file} declares no ${name}.${advice}`,
      reference.range,
    );
  }
  const resolving = wanted.map(
    async ({ key, origin }) => [key, (await run.instance.resolver.resolve(origin)).value] as const,
  );
  return together(new Map(await run.instance.phase.host.failures.all(resolving)));
}

function identify(declared: DeclaredResource | DeclaredCall): { name: string; key: InstanceKey } {
  if ("address" in declared) return { name: formatLocalResource(declared.address), key: declared.address.key };
  const step = declared.path.at(-1);
  return { name: `module.${step?.name}`, key: step?.key };
}

/** Numbers make a tuple, as `count` does, unless they leave gaps. */
function together(instances: ReadonlyMap<InstanceKey, Value>): Value {
  const counted = [...instances.keys()].flatMap((_, index) => instances.get(index) ?? []);
  if (counted.length === instances.size) return tupleValue(counted);
  return instances.get(undefined) ?? objectValue([...instances].map(([key, value]) => [String(key), value]));
}
