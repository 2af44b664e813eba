// For the console and for tests: a program's declarations by their addresses, and its outputs as `output.NAME`.

import { formatLocalResource, formatModule, type InstanceKey, type ModulePath } from "../../../addresses/resource.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import { createFunctions, surroundings } from "../../../expressions/functions/index.ts";
import type { Reference, Resolution, Scope } from "../../../expressions/scope.ts";
import { addToGroup, groupBy } from "../../../support/groups.ts";
import { didYouMean } from "../../../support/suggest.ts";
import { objectValue, tupleValue, unknownValue, type Value } from "../../../values/value.ts";
import type { ModuleRun } from "../../tree/module.ts";
import type { DeclarationScope } from "./declarations.ts";
import type { ProgramInstance } from "./program-instance.ts";

const STATIC_ROOTS: ReadonlySet<string> = new Set(["path", "terraform", "tofu"]);

interface Inspected extends Pick<ModuleRun, "output"> {
  readonly instance: ProgramInstance;
  runsToEnd(): Promise<boolean>;
}

export async function outsideScope(run: Inspected, wanted: readonly Reference[]): Promise<Scope> {
  const { dir, env } = run.instance.phase.tree.options;
  const functions = createFunctions({ ...surroundings(dir, env), pure: false });
  const values = new Map<string, Resolution>();
  for (const reference of wanted) values.set(nameOf(reference), await resolve(run, reference));
  return {
    lookup: (reference) => values.get(nameOf(reference)) ?? run.instance.invocation.node.staticScope.lookup(reference),
    function: (name) => (name.startsWith("provider::") ? refuseProviderFunction(name) : functions.get(name)),
    functionNames: () => functions.keys(),
  };
}

function refuseProviderFunction(name: string): never {
  const detail = `Where the root module is a program, only the program can call ${name}. Return the result as an output.`;
  return fail("Unsupported function call", detail);
}

/** The root, and the steps that it takes to name a declaration. */
function partsOf({ root, steps }: Reference): string[] {
  return [root, ...steps.slice(0, root === "data" || root === "ephemeral" ? 2 : 1).map(String)];
}

function nameOf(reference: Reference): string {
  return partsOf(reference).join(".");
}

async function resolve(run: Inspected, reference: Reference): Promise<Resolution> {
  const { node } = run.instance.invocation;
  if (STATIC_ROOTS.has(reference.root)) return node.staticScope.lookup(reference);
  const consumed = partsOf(reference).length - 1;
  const variable = reference.root === "var" ? node.module.variables.get(String(reference.steps[0])) : undefined;
  const value = variable ? (await run.instance.variables.get(variable)).value : await declaredValue(run, reference);
  return { value, consumed };
}

async function declaredValue(run: Inspected, reference: Reference): Promise<Value> {
  if (!(await run.runsToEnd())) return unknownValue();
  if (reference.root === "output") return (await run.output(String(reference.steps[0]), reference.range)).value;
  const name = nameOf(reference);
  const declared = membersOf(run.instance, run.instance.declarations.root);
  const wanted = declared.filter((each) => each.name === name);
  if (wanted.length === 0) {
    const advice = didYouMean(name, new Set(declared.map((each) => each.name)));
    fail(
      "Reference to undeclared object",
      `${run.instance.program.file} declares no ${name}.${advice}`,
      reference.range,
    );
  }
  return valueOfAll(run.instance, wanted);
}

interface Member {
  readonly name: string;
  readonly key: InstanceKey;
  value(): Promise<Value>;
}

function membersOf(instance: ProgramInstance, scope: DeclarationScope): Member[] {
  const { origins, components } = instance.declarations;
  const here = formatModule(scope.path);
  const memberAt = (path: ModulePath, value: Member["value"]): Member[] => {
    const step = path.at(-1);
    return step && formatModule(path.slice(0, -1)) === here
      ? [{ name: `module.${step.name}`, key: step.key, value }]
      : [];
  };
  const declared = [...origins].flatMap(([origin, each]): Member[] => {
    const value = async (): Promise<Value> => (await instance.resolver.resolve(origin)).value;
    if (!("address" in each)) return memberAt(each.path, value);
    const { address } = each;
    return address.module === scope.path ? [{ name: formatLocalResource(address), key: address.key, value }] : [];
  });
  return [
    ...declared,
    ...components.flatMap((each) => memberAt(each.path, () => componentValue(instance, each.scope))),
  ];
}

/** A component has no outputs, and shows what it declares instead: `module.web.aws_s3_bucket.logs`. */
async function componentValue(instance: ProgramInstance, scope: DeclarationScope): Promise<Value> {
  const byName = groupBy(membersOf(instance, scope), (member) => member.name);
  const resolving = [...byName].map(async ([name, members]) => ({
    steps: name.split("."),
    value: await valueOfAll(instance, members),
  }));
  return nested(await instance.phase.host.failures.all(resolving));
}

function nested(entries: readonly { readonly steps: readonly string[]; readonly value: Value }[]): Value {
  const groups = new Map<string, (typeof entries)[number][]>();
  for (const { steps, value } of entries) {
    const [first, ...rest] = steps;
    if (first === undefined) return value;
    addToGroup(groups, first, { steps: rest, value });
  }
  return objectValue([...groups].map(([name, group]) => [name, nested(group)]));
}

async function valueOfAll(instance: ProgramInstance, members: readonly Member[]): Promise<Value> {
  const resolving = members.map(async ({ key, value }) => [key, await value()] as const);
  return together(new Map(await instance.phase.host.failures.all(resolving)));
}

/** Numbers make a tuple, as `count` does, unless they leave gaps. */
function together(instances: ReadonlyMap<InstanceKey, Value>): Value {
  const counted = [...instances.keys()].flatMap((_, index) => instances.get(index) ?? []);
  if (counted.length === instances.size) return tupleValue(counted);
  return instances.get(undefined) ?? objectValue([...instances].map(([key, value]) => [String(key), value]));
}
