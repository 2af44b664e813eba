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
  type CheckContext,
  checkContextual,
  checkDependency,
  checkIgnored,
  checkLink,
  warnsOfDeprecation,
} from "./check-reference.ts";
import type { DeclareContext } from "./declare.ts";
import { providerFunction } from "./function-providers.ts";
import { CONTEXTUAL_ROOTS, resolve } from "./resolve.ts";
import type { ModuleGraph, ResourceVertex, VariableVertex, Vertex, VertexLink } from "./vertex.ts";
import { actionIn, allVertices } from "./vertex.ts";

export interface LinkContext extends DeclareContext, CheckContext {
  readonly provisioners: ReadonlyMap<string, Provisioner>;
}

type MaybeExpression = Expression | undefined;

export function referencesOf(expressions: readonly MaybeExpression[]): Reference[] {
  return expressions.flatMap((expression) => (expression ? references(expression) : []));
}

/** Undefined for a reference that names no declaration. */
export function linkOf(module: ModuleGraph, reference: Reference): VertexLink | undefined {
  if (CONTEXTUAL_ROOTS.has(reference.root)) return undefined;
  const { vertex, consumed } = resolve(module, reference);
  return { vertex, rest: reference.steps.slice(consumed) };
}

export function linksIn(module: ModuleGraph, expressions: readonly MaybeExpression[]): VertexLink[] {
  return referencesOf(expressions).flatMap((reference) => linkOf(module, reference) ?? []);
}

function inRules(rules: readonly CheckRule[]): Expression[] {
  return rules.flatMap((rule) => [rule.condition, rule.errorMessage]);
}

function inRepetition({ count, forEach, enabled }: Repetition): MaybeExpression[] {
  return [count, forEach, enabled];
}

export function linkVertex(vertex: Vertex, context: LinkContext): void {
  const add = (expressions: readonly MaybeExpression[]): void =>
    linkExpressions(vertex, vertex.module, expressions, context);
  switch (vertex.kind) {
    case "variable":
      linkVariable(vertex, context);
      break;
    case "local":
      add([vertex.declaration.expression]);
      break;
    case "output": {
      const { expression, preconditions, dependsOn } = vertex.declaration;
      add([expression, ...inRules(preconditions)]);
      addDependencies(vertex, dependsOn, context);
      break;
    }
    case "resource":
      linkResource(vertex, context);
      break;
    case "action": {
      const { declaration, schema } = vertex;
      linkUses(vertex, vertex.module, blockReferences(declaration.body, schema), context);
      add([...inRepetition(declaration), declaration.provider.key]);
      break;
    }
    case "trigger":
      linkTriggers(vertex, vertex.resource.declaration.actionTriggers, context);
      break;
    case "call": {
      const { declaration } = vertex;
      add([...inRepetition(declaration), ...declaration.providers.map(({ inParent }) => inParent.key)]);
      vertex.explicit.push(...addDependencies(vertex, declaration.dependsOn, context));
      break;
    }
    case "provider": {
      const schema = context.schema(context.request(vertex.module.node, vertex.source));
      const { declaration } = vertex;
      if (declaration && !declaration.scope)
        linkUses(vertex, vertex.module, blockReferences(declaration.body, schema.config), context);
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
  context: LinkContext,
): void {
  const calls = expressions.flatMap((expression) => (expression ? functionCalls(expression) : []));
  linkUses(from, module, { references: referencesOf(expressions), calls }, context);
}

/** A function that its provider's schema lacks may come with the configuration, and so depends on that. */
function linkUses(
  from: Vertex,
  module: ModuleGraph,
  uses: ReturnType<typeof blockReferences>,
  context: LinkContext,
): void {
  addLinks(from, module, uses.references, context);
  for (const call of uses.calls) {
    const called = providerFunction(module, call.name);
    const vertex = called?.configuration();
    if (!called || !vertex) continue;
    const schema = context.schema(context.request(vertex.module.node, vertex.source));
    if (!schema.function(called.name)) from.links.push({ vertex, rest: [] });
  }
}

function addLinks(from: Vertex, module: ModuleGraph, found: readonly Reference[], context: LinkContext): Vertex[] {
  const linked: Vertex[] = [];
  for (const reference of found) {
    context.attempt(() => {
      const link = linkOf(module, reference);
      if (!link) return checkContextual(reference);
      if (link.vertex === from) {
        const summary = from.kind === "resource" ? "Self-referential block" : "Self-referencing local value";
        fail(summary, `${from.name} cannot be worked out from itself.`, reference.range);
      }
      checkLink(from, link, reference, context);
      from.links.push(link);
      linked.push(link.vertex);
    });
  }
  return linked;
}

/** Returns those whose changes hold back a read. */
function addDependencies(from: Vertex, dependsOn: readonly Reference[], context: LinkContext): Vertex[] {
  const others: Reference[] = [];
  const moduleInstances: Reference[] = [];
  for (const reference of dependsOn) {
    context.attempt(() => {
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
  addLinks(from, from.module, moduleInstances, context);
  for (const { range, steps } of readsData(from) ? moduleInstances : []) {
    const detail = `With an instance key, data is read before the module's changes are made. To wait for them, write module.${steps[0]}.`;
    context.report(warning("depends_on does not delay reads", detail, range));
  }
  return addLinks(from, from.module, others, context);
}

function readsData(vertex: Vertex): boolean {
  const called = vertex.kind === "call" ? vertex.module.children.get(vertex.declaration.name) : undefined;
  return [vertex, ...(called ? allVertices(called) : [])].some(
    (each) => each.kind === "resource" && each.declaration.mode === "data",
  );
}

function linkVariable(vertex: VariableVertex, context: LinkContext): void {
  const { module, declaration, argument } = vertex;
  const isOther = ({ root, steps }: Reference): boolean => root !== "var" || steps[0] !== declaration.name;
  addLinks(vertex, module, referencesOf(inRules(declaration.validations)).filter(isOther), context);
  if (!argument || !module.entry) return;
  linkExpressions(vertex, module.entry.module, [argument], context);
  if (declaration.deprecated !== undefined && warnsOfDeprecation(module, context)) {
    const detail = `${vertex.name} is deprecated: ${declaration.deprecated}`;
    context.report(warning("Variable marked as deprecated by the module author", detail, argument.range));
  }
}

function linkResource(vertex: ResourceVertex, context: LinkContext): void {
  const { declaration, module } = vertex;
  const add = (expressions: readonly MaybeExpression[]): void => linkExpressions(vertex, module, expressions, context);
  linkUses(vertex, module, blockReferences(declaration.body, vertex.schema.block), context);
  add([...inRepetition(declaration), declaration.provider.key, declaration.preventDestroy]);
  add([...inRules(declaration.preconditions), ...inRules(declaration.postconditions)]);
  add(declaration.replaceTriggeredBy.map((trigger) => trigger.expression));
  // What runs before a change cannot refer to its result, but what runs after it can.
  const early = declaration.actionTriggers.filter(({ events }) => events.some(isBefore));
  linkTriggers(vertex, early, context);
  vertex.explicit.push(...addDependencies(vertex, declaration.dependsOn, context));
  for (const reference of provisionerReferences(declaration, context)) {
    const [name, key] = reference.steps;
    if (reference.root === declaration.type && name === declaration.name) vertex.ownKeys.push(key);
    else addLinks(vertex, module, [reference], context);
  }

  for (const ignored of declaration.ignoreChanges === "all" ? [] : declaration.ignoreChanges) {
    context.attempt(() => checkIgnored(vertex, ignored, context));
  }
}

function linkTriggers(from: Vertex, triggers: readonly ActionTrigger[], context: LinkContext): void {
  for (const { condition, actions } of triggers) {
    linkExpressions(from, from.module, [condition, ...actions.map(({ key }) => key)], context);
    for (const { action, range } of actions) {
      context.attempt(() => from.links.push({ vertex: actionIn(from.module, action, range), rest: [] }));
    }
  }
}

function provisionerReferences({ provisioners, connection }: Resource, context: LinkContext): Reference[] {
  const connections = [connection, ...provisioners.map((provisioner) => provisioner.connection)];
  return [
    ...connections.flatMap((block) => (block ? blockReferences(block.body, connectionSchema).references : [])),
    ...provisioners.flatMap(({ type, body }) => {
      const schema = context.provisioners.get(type)?.schema;
      return schema ? blockReferences(body, schema).references : [];
    }),
  ];
}
