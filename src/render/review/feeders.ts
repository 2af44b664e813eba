import { formatConfigResource, formatLocalResource, type InstanceAddress } from "../../addresses/resource.ts";
import { argumentReferences } from "../../config/block-references.ts";
import { type ModuleNode, moduleAt, type Repetition } from "../../config/declarations.ts";
import type { ResourceChange } from "../../engine/plan.ts";
import { type Reference, references } from "../../expressions/references.ts";
import type { Expression } from "../../hcl/ast.ts";
import { ignoreProblems } from "../../hcl/body.ts";

/** By `formatConfigResource`, the attributes that are read. Undefined stands for a reference that does not say which. */
export type Reads = ReadonlyMap<string, ReadonlySet<string | undefined>>;

export function moduleOf(config: ModuleNode | undefined, { module }: InstanceAddress): ModuleNode | undefined {
  const names = module.map(({ name }) => name);
  return config && moduleAt(config, names);
}

/** Finds the resources that an argument reads, directly or by way of locals, variables, outputs and `each`. */
export class Feeders {
  private readonly known = new Map<string, Reads | undefined>();

  constructor(private readonly config: ModuleNode | undefined) {}

  /** Undefined where the configuration does not tell, as when the value comes from a program. */
  of({ address, schema }: ResourceChange, argument: string): Reads | undefined {
    const key = `${formatConfigResource(address)} ${argument}`;
    if (this.known.has(key)) return this.known.get(key);
    const node = moduleOf(this.config, address);
    const resource = node?.module.resources.get(formatLocalResource(address));
    const found = node && resource && trace(argumentReferences(resource.body, schema.block, argument), node, resource);
    this.known.set(key, found);
    return found;
  }
}

/** An expression, where it stands, and the block that gives `each` its meaning there. */
interface Lead {
  readonly expression: Expression | undefined;
  readonly node: ModuleNode;
  readonly block?: Repetition;
}

function trace(start: readonly Reference[], node: ModuleNode, block: Repetition): Reads | undefined {
  const reads = new Map<string, Set<string | undefined>>();
  const seen = new Set<Expression>();
  const pending: [Reference, ModuleNode, Repetition?][] = start.map((reference) => [reference, node, block]);
  for (const [reference, within, repeated] of pending) {
    const [resource, attribute] = resourceRead(reference, within) ?? [];
    if (resource) reads.set(resource, (reads.get(resource) ?? new Set<string | undefined>()).add(attribute));
    const leads = leadsOf(reference, within, repeated);
    if (!leads) return undefined;
    for (const { expression, ...place } of leads) {
      if (!expression || seen.has(expression)) continue;
      seen.add(expression);
      for (const next of references(expression)) pending.push([next, place.node, place.block]);
    }
  }
  return reads;
}

function resourceRead(
  reference: Reference,
  { module, path }: ModuleNode,
): [resource: string, attribute?: string] | undefined {
  const { root, steps } = reference;
  const length = root === "data" || root === "resource" ? 2 : 1;
  const local = [root, ...steps.slice(0, length)].join(".").replace(/^resource\./, "");
  if (!module.resources.has(local)) return undefined;
  const resource = [...path.map((name) => `module.${name}`), local].join(".");
  return [resource, memberAfter(reference, length)];
}

/** The attribute or output that is read, after the steps that name a declaration and any key. */
function memberAfter({ syntax, member }: Reference, length: number): string | undefined {
  const step = syntax.slice(length, length + 2).find(({ kind }) => kind === "attribute");
  return step?.kind === "attribute" ? step.name : member;
}

/** Undefined if the reference leads into a program. */
function leadsOf(reference: Reference, node: ModuleNode, block: Repetition | undefined): Lead[] | undefined {
  const name = String(reference.steps[0]);
  switch (reference.root) {
    case "local":
      return [{ expression: node.module.locals.get(name)?.expression, node }];
    case "each":
      return [{ expression: block?.forEach, node }];
    case "var": {
      if (!node.caller) return [];
      const { call, parent } = node.caller;
      if (parent.module.program) return undefined;
      return [{ expression: call.body.attributes(ignoreProblems).get(name)?.expression, node: parent, block: call }];
    }
    case "module": {
      const child = node.children.get(name);
      if (!child || child.module.program) return undefined;
      const { outputs } = child.module;
      const named = outputs.get(memberAfter(reference, 1) ?? "");
      return (named ? [named] : [...outputs.values()]).map(({ expression }) => ({ expression, node: child }));
    }
    default:
      return [];
  }
}
