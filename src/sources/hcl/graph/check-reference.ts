// Mistakes in a reference that show without any value, and so are errors even inside `try`.
import type { IgnoredPath } from "../../../config/declarations.ts";
import { fail, type Report, warning } from "../../../diagnostics/diagnostic.ts";
import type { Range } from "../../../diagnostics/range.ts";
import type { Reference } from "../../../expressions/scope.ts";
import type { TraversalStep } from "../../../hcl/ast.ts";
import { type BlockSchema, blockType } from "../../../providers/schema.ts";
import { didYouMean } from "../../../support/suggest.ts";
import { type Path, type PathStep, typeAtStep } from "../../../values/path.ts";
import type { Type } from "../../../values/type.ts";
import { describeOne } from "../../../values/type-relations.ts";
import type { DeprecationLevel } from "../../tree/options.ts";
import { requireNames } from "./resolve.ts";
import type { ModuleGraph, ResourceVertex, Vertex, VertexLink } from "./vertex.ts";

export interface CheckContext {
  readonly report: Report;
  readonly deprecation: DeprecationLevel;
}

export function checkLink(
  from: Vertex | undefined,
  { vertex, rest }: VertexLink,
  reference: Reference,
  context: CheckContext,
): void {
  const { range } = reference;
  if (vertex.kind === "resource") {
    const owner = vertex.declaration.check;
    if (owner !== undefined && !(from?.kind === "check" && from.declaration.name === owner)) {
      fail("Reference to scoped resource", `${vertex.name} can be used only inside the check "${owner}".`, range);
    }
    const path = withoutKey(vertex, rest, reference);
    checkAttributePath(vertex, path, range);
    if (ignoresDeprecations(vertex.module)) return;
    const deprecated = deprecatedPart(vertex.schema.block, reference.member ? [...path, reference.member] : path);
    if (deprecated && warnsOfDeprecation(vertex.module, context)) {
      const detail = `The provider has deprecated "${deprecated.name}". ${deprecated.advice ?? ""}`.trim();
      context.report(warning("Deprecated attribute", detail, range));
    }
  } else if (vertex.kind === "gather" && !ignoresDeprecations(vertex.module)) {
    const output = vertex.outputs.find(({ declaration }) => !vertex.isWhole || declaration.name === reference.member);
    if (output?.declaration.deprecated !== undefined && warnsOfDeprecation(output.module, context)) {
      const detail = `${vertex.call.name}.${output.declaration.name} is deprecated: ${output.declaration.deprecated}`;
      context.report(warning("Value derived from a deprecated source", detail, range));
    }
  }
}

/** The first attribute or block along the path that is deprecated. */
function deprecatedPart(block: BlockSchema, [step, ...rest]: Path): { name: string; advice?: string } | undefined {
  const name = String(step);
  const attribute = block.attributes.get(name);
  const nested = attribute?.nested ?? block.blocks.get(name);
  const deprecated = [attribute, nested?.block].find((part) => part?.deprecated);
  if (deprecated) return { name, advice: deprecated.deprecation };
  const inner =
    nested &&
    deprecatedPart(nested.block, nested.nesting === "map" || typeof rest[0] === "number" ? rest.slice(1) : rest);
  return inner && { ...inner, name: `${name}.${inner.name}` };
}

function ignoresDeprecations({ node }: ModuleGraph): boolean {
  for (let caller = node.caller; caller; caller = caller.parent.caller)
    if (caller.call.ignoresNestedDeprecations) return true;
  return false;
}

export function warnsOfDeprecation({ node }: ModuleGraph, { deprecation }: CheckContext): boolean {
  if (deprecation !== "module:local") return deprecation === "module:all" || !node.caller;
  for (let caller = node.caller; caller; caller = caller.parent.caller)
    if (caller.source.kind !== "local") return false;
  return true;
}

const REPETITION_ATTRIBUTES: ReadonlyMap<string, readonly string[]> = new Map([
  ["count", ["index"]],
  ["each", ["key", "value"]],
]);

/** For a reference that names no declaration. */
export function checkContextual(reference: Reference): void {
  const { root, steps, range } = reference;
  if (root === "self") return;
  requireNames(reference, 1);
  const names = REPETITION_ATTRIBUTES.get(root);
  if (!names || names.includes(String(steps[0]))) return;
  fail(`Invalid "${root}" attribute`, `There is only ${names.map((name) => `${root}.${name}`).join(" and ")}.`, range);
}

/** `depends_on` names whole things. A module's output counts as one. */
export function checkDependency(link: VertexLink | undefined, reference: Reference): void {
  const { root, range } = reference;
  const summary = "Invalid depends_on reference";
  if (!link) {
    if (root === "self" || REPETITION_ATTRIBUTES.has(root)) fail(summary, `"${root}" cannot be waited for.`, range);
    return;
  }
  const { vertex, rest } = link;
  const hasInstances = vertex.kind === "resource" || vertex.kind === "gather";
  const keys = hasInstances && syntaxOf(rest, reference)[0]?.kind === "index" ? 1 : 0;
  if (rest.length <= keys + (vertex.kind === "gather" ? 1 : 0)) return;
  fail(summary, `depends_on names a whole object, not a part of one. Write ${vertex.name}.`, range);
}

/** How the last steps of a reference are written. */
function syntaxOf(rest: Path, { steps, syntax }: Reference): readonly TraversalStep[] {
  return syntax.slice(steps.length - rest.length, steps.length);
}

function withoutKey({ name, declaration }: ResourceVertex, rest: Path, reference: Reference): Path {
  const { range } = reference;
  const [first, second] = syntaxOf(rest, reference);
  if (!declaration.count && !declaration.forEach) {
    if (first?.kind !== "index") return rest;
    return fail("Unexpected resource instance key", `${name} has no count or for_each, so it takes no key.`, range);
  }
  if (first?.kind === "attribute") {
    const [argument, key] = declaration.count ? ["count", "count.index"] : ["for_each", "each.key"];
    const example = `${name}[${key}].${first.name}`;
    const detail = `${name} has ${argument}, so name one instance before an attribute, as in ${example}.`;
    fail("Missing resource instance key", detail, range);
  }
  if (second?.kind === "index") {
    fail("Invalid index operation", "A resource's attribute follows a dot, not brackets.", range);
  }
  return rest.slice(1);
}

export function checkIgnored(
  vertex: ResourceVertex,
  { path, endsInKey, range }: IgnoredPath,
  { report }: CheckContext,
): void {
  const { block } = vertex.schema;
  checkAttributePath(vertex, path, range);
  // A key of anything but a map stands for the whole, so this would hide every change to the block.
  if (endsInKey && leadsToBlock(block, path.slice(0, -1))) {
    fail("Invalid index operation", `A block's argument follows a dot, not brackets. Write .${path.at(-1)}.`, range);
  }
  const attribute = block.attributes.get(String(path[0]));
  if (attribute?.computed && !attribute.optional) {
    const detail = `Only the provider sets "${path[0]}", so there is no configured change to ignore.`;
    report(warning("Redundant ignore_changes element", detail, range));
  }
}

function leadsToBlock(block: BlockSchema, path: Path): boolean {
  const nested = block.blocks.get(String(path[0]));
  if (!nested) return path.length === 0;
  const steps = nested.nesting === "single" || nested.nesting === "group" ? 1 : 2;
  return path.length >= steps && leadsToBlock(nested.block, path.slice(steps));
}

/** Refuses a path that no value of the resource's schema has. */
function checkAttributePath({ schema }: ResourceVertex, path: Path, range: Range): void {
  let type: Type | undefined = blockType(schema.block);
  for (const step of path) {
    if (!type || type.kind === "dynamic") return;
    checkStep(type, step, range);
    type = typeAtStep(type, step);
  }
}

function checkStep(type: Type, step: PathStep, range: Range): void {
  if (type.kind === "map") return;
  if (type.kind === "object") {
    if (type.attributes.has(String(step))) return;
    const suggestion = didYouMean(String(step), type.attributes.keys());
    fail("Unsupported attribute", `This object has no argument, block or attribute "${step}".${suggestion}`, range);
  }
  const isIndexed = type.kind === "list" || type.kind === "tuple";
  if (isIndexed && !Number.isNaN(Number(step))) return;
  const remedy = isIndexed || type.kind === "set" ? " [*] or a for expression reaches each of its elements." : "";
  const [summary, part] =
    typeof step === "number" ? ["Invalid index", "element"] : ["Unsupported attribute", "attribute"];
  fail(summary, `This is ${describeOne(type)}, which has no ${part} ${JSON.stringify(step)}.${remedy}`, range);
}
