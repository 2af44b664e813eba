// The second pass over a configuration: each reference becomes a link.

import { isBefore } from "../../../addresses/action.ts";
import { blockReferences } from "../../../config/block-references.ts";
import type { ActionTrigger, CheckRule, Repetition, Resource } from "../../../config/declarations.ts";
import { fail, warning } from "../../../diagnostics/diagnostic.ts";
import { functionCalls, references } from "../../../expressions/references.ts";
import type { Reference } from "../../../expressions/scope.ts";
import type { Expression } from "../../../hcl/ast.ts";
import { connectionSchema, type Provisioner } from "../../../provisioners/provisioner.ts";
import {
  checkContextual,
  checkDependency,
  checkIgnored,
  checkLink,
  type Reviewer,
  warnsOfDeprecation,
} from "./check-reference.ts";
import type { Declarer } from "./declare.ts";
import { providerFunction } from "./function-providers.ts";
import { CONTEXTUAL_ROOTS, resolve } from "./resolve.ts";
import type { Link, ModuleGraph, ResourceVertex, VariableVertex, Vertex } from "./vertex.ts";
import { actionIn, allVertices } from "./vertex.ts";

export interface Linker extends Declarer, Reviewer {
  readonly provisioners: ReadonlyMap<string, Provisioner>;
}

type MaybeExpression = Expression | undefined;

export function referencesOf(expressions: readonly MaybeExpression[]): Reference[] {
  return expressions.flatMap((expression) => (expression ? references(expression) : []));
}

/** Undefined for a reference that names no declaration. */
export function linkOf(module: ModuleGraph, reference: Reference): Link | undefined {
  if (CONTEXTUAL_ROOTS.has(reference.root)) return undefined;
  const { vertex, consumed } = resolve(module, reference);
  return { vertex, rest: reference.steps.slice(consumed) };
}

export function linksIn(module: ModuleGraph, expressions: readonly MaybeExpression[]): Link[] {
  return referencesOf(expressions).flatMap((reference) => linkOf(module, reference) ?? []);
}

function inRules(rules: readonly CheckRule[]): Expression[] {
  return rules.flatMap((rule) => [rule.condition, rule.errorMessage]);
}

function inRepetition({ count, forEach, enabled }: Repetition): MaybeExpression[] {
  return [count, forEach, enabled];
}

export function linkVertex(vertex: Vertex, linker: Linker): void {
  const add = (expressions: readonly MaybeExpression[]): void =>
    linkExpressions(vertex, vertex.module, expressions, linker);
  switch (vertex.kind) {
    case "variable":
      linkVariable(vertex, linker);
      break;
    case "local":
      add([vertex.declaration.expression]);
      break;
    case "output": {
      const { expression, preconditions, dependsOn } = vertex.declaration;
      add([expression, ...inRules(preconditions)]);
      addDependencies(vertex, dependsOn, linker);
      break;
    }
    case "resource":
      linkResource(vertex, linker);
      break;
    case "action": {
      const { declaration, schema } = vertex;
      linkUses(vertex, vertex.module, blockReferences(declaration.body, schema), linker);
      add([...inRepetition(declaration), declaration.provider.key]);
      break;
    }
    case "trigger":
      linkTriggers(vertex, vertex.resource.declaration.actionTriggers, linker);
      break;
    case "call": {
      const { declaration } = vertex;
      add([...inRepetition(declaration), ...declaration.providers.map(({ inParent }) => inParent.key)]);
      vertex.explicit.push(...addDependencies(vertex, declaration.dependsOn, linker));
      break;
    }
    case "provider": {
      const schema = linker.schema(linker.request(vertex.module.node, vertex.source));
      const { declaration } = vertex;
      if (declaration && !declaration.scope)
        linkUses(vertex, vertex.module, blockReferences(declaration.body, schema.config), linker);
      break;
    }
    case "check": {
      const { asserts, data } = vertex.declaration;
      const own = data === undefined ? undefined : vertex.module.vertices.get(data);
      if (own) vertex.links.push({ vertex: own, rest: [] });
      add(inRules(asserts));
      break;
    }
    case "import": {
      const { id, forEach, to } = vertex.declaration;
      add([id, forEach, to.key, ...to.module.map((step) => step.key)]);
      break;
    }
  }
}

function linkExpressions(
  from: Vertex,
  module: ModuleGraph,
  expressions: readonly MaybeExpression[],
  linker: Linker,
): void {
  const calls = expressions.flatMap((expression) => (expression ? functionCalls(expression) : []));
  linkUses(from, module, { references: referencesOf(expressions), calls }, linker);
}

/** A function that its provider's schema lacks may come with the configuration, and so depends on that. */
function linkUses(from: Vertex, module: ModuleGraph, uses: ReturnType<typeof blockReferences>, linker: Linker): void {
  addLinks(from, module, uses.references, linker);
  for (const call of uses.calls) {
    const called = providerFunction(module, call.name);
    const vertex = called?.configuration();
    if (!called || !vertex) continue;
    const schema = linker.schema(linker.request(vertex.module.node, vertex.source));
    if (!schema.function(called.name)) from.links.push({ vertex, rest: [] });
  }
}

function addLinks(from: Vertex, module: ModuleGraph, found: readonly Reference[], linker: Linker): Vertex[] {
  const linked: Vertex[] = [];
  for (const reference of found) {
    linker.attempt(() => {
      const link = linkOf(module, reference);
      if (!link) return checkContextual(reference);
      if (link.vertex === from) {
        const summary = from.kind === "resource" ? "Self-referential block" : "Self-referencing local value";
        fail(summary, `${from.name} cannot be worked out from itself.`, reference.range);
      }
      checkLink(from, link, reference, linker);
      from.links.push(link);
      linked.push(link.vertex);
    });
  }
  return linked;
}

/** Returns those whose changes hold back a read. */
function addDependencies(from: Vertex, dependsOn: readonly Reference[], linker: Linker): Vertex[] {
  const others: Reference[] = [];
  const moduleInstances: Reference[] = [];
  for (const reference of dependsOn) {
    linker.attempt(() => {
      const link = linkOf(from.module, reference);
      checkDependency(link, reference);
      // A resource that lists itself waits for nothing.
      if (link?.vertex === from) return;
      const isInstance =
        link?.vertex.kind === "gather" &&
        link.vertex.isWhole &&
        link.rest.length === 1 &&
        reference.syntax[1]?.kind === "index";
      (isInstance ? moduleInstances : others).push(reference);
    });
  }
  // OpenTofu holds no read back for these, and to do so would replace more than it does.
  addLinks(from, from.module, moduleInstances, linker);
  for (const { range, steps } of readsData(from) ? moduleInstances : []) {
    const detail = `With an instance key, data is read before the module's changes are made. To wait for them, write module.${steps[0]}.`;
    linker.report(warning("depends_on does not delay reads", detail, range));
  }
  return addLinks(from, from.module, others, linker);
}

function readsData(vertex: Vertex): boolean {
  const called = vertex.kind === "call" ? vertex.module.children.get(vertex.declaration.name) : undefined;
  return [vertex, ...(called ? allVertices(called) : [])].some(
    (each) => each.kind === "resource" && each.declaration.mode === "data",
  );
}

function linkVariable(vertex: VariableVertex, linker: Linker): void {
  const { module, declaration, argument } = vertex;
  const isOther = ({ root, steps }: Reference): boolean => root !== "var" || steps[0] !== declaration.name;
  addLinks(vertex, module, referencesOf(inRules(declaration.validations)).filter(isOther), linker);
  if (!argument || !module.entry) return;
  linkExpressions(vertex, module.entry.module, [argument], linker);
  if (declaration.deprecated !== undefined && warnsOfDeprecation(module, linker)) {
    const detail = `${vertex.name} is deprecated: ${declaration.deprecated}`;
    linker.report(warning("Variable marked as deprecated by the module author", detail, argument.range));
  }
}

function linkResource(vertex: ResourceVertex, linker: Linker): void {
  const { declaration, module } = vertex;
  const add = (expressions: readonly MaybeExpression[]): void => linkExpressions(vertex, module, expressions, linker);
  linkUses(vertex, module, blockReferences(declaration.body, vertex.schema.block), linker);
  add([...inRepetition(declaration), declaration.provider.key, declaration.preventDestroy]);
  add([...inRules(declaration.preconditions), ...inRules(declaration.postconditions)]);
  add(declaration.replaceTriggeredBy.map((trigger) => trigger.expression));
  // What runs before a change cannot refer to its result, but what runs after it can.
  const early = declaration.actionTriggers.filter(({ events }) => events.some(isBefore));
  linkTriggers(vertex, early, linker);
  vertex.explicit.push(...addDependencies(vertex, declaration.dependsOn, linker));
  for (const reference of provisionerReferences(declaration, linker)) {
    const [name, key] = reference.steps;
    if (reference.root === declaration.type && name === declaration.name) vertex.ownKeys.push(key);
    else addLinks(vertex, module, [reference], linker);
  }

  for (const ignored of declaration.ignoreChanges === "all" ? [] : declaration.ignoreChanges) {
    linker.attempt(() => checkIgnored(vertex, ignored, linker));
  }
}

function linkTriggers(from: Vertex, triggers: readonly ActionTrigger[], linker: Linker): void {
  for (const { condition, actions } of triggers) {
    linkExpressions(from, from.module, [condition, ...actions.map(({ key }) => key)], linker);
    for (const { action, range } of actions) {
      linker.attempt(() => from.links.push({ vertex: actionIn(from.module, action, range), rest: [] }));
    }
  }
}

function provisionerReferences({ provisioners, connection }: Resource, linker: Linker): Reference[] {
  const connections = [connection, ...provisioners.map((provisioner) => provisioner.connection)];
  return [
    ...connections.flatMap((block) => (block ? blockReferences(block.body, connectionSchema).references : [])),
    ...provisioners.flatMap(({ type, body }) => {
      const schema = linker.provisioners.get(type)?.schema;
      return schema ? blockReferences(body, schema).references : [];
    }),
  ];
}
