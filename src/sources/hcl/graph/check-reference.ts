// Mistakes in a reference that show without any value, and so are errors even inside `try`.
import { fail, type Report, warning } from "../../../diagnostics/diagnostic.ts";
import { type Range, sourceText } from "../../../diagnostics/range.ts";
import { didYouMean } from "../../../diagnostics/suggest.ts";
import type { Reference } from "../../../expressions/scope.ts";
import { blockType } from "../../../providers/schema.ts";
import { type Path, typeAtStep } from "../../../values/path.ts";
import type { Type } from "../../../values/type.ts";
import type { DeprecationLevel } from "../options.ts";
import type { Link, ModuleGraph, ResourceVertex, Vertex } from "./vertex.ts";

export interface Reviewer {
  readonly report: Report;
  readonly deprecation: DeprecationLevel;
}

export function checkLink(
  from: Vertex | undefined,
  { vertex, rest }: Link,
  reference: Reference,
  reviewer: Reviewer,
): void {
  const { range } = reference;
  if (vertex.kind === "resource") {
    const owner = vertex.declaration.check;
    if (owner !== undefined && !(from?.kind === "check" && from.declaration.name === owner)) {
      fail("Reference to scoped resource", `${vertex.name} can be used only inside the check "${owner}".`, range);
    }
    const path = withoutKey(vertex, rest, range);
    checkAttributePath(vertex, path, range);
    if (vertex.schema.block.attributes.get(String(path[0]))?.deprecated) {
      reviewer.report(
        warning("Deprecated attribute", `The provider has deprecated the attribute "${path[0]}".`, range),
      );
    }
  } else if (vertex.kind === "gather") {
    const output = vertex.outputs.find(({ declaration }) => !vertex.isWhole || declaration.name === reference.member);
    if (output?.declaration.deprecated !== undefined && warnsOfDeprecation(output.module, reviewer)) {
      const detail = `${vertex.call.name}.${output.declaration.name} is deprecated: ${output.declaration.deprecated}`;
      reviewer.report(warning("Value derived from a deprecated source", detail, range));
    }
  }
}

export function warnsOfDeprecation({ node }: ModuleGraph, { deprecation }: Reviewer): boolean {
  if (deprecation !== "module:local") return deprecation === "module:all" || !node.caller;
  for (let caller = node.caller; caller; caller = caller.parent.caller)
    if (caller.source.kind !== "local") return false;
  return true;
}

function withoutKey({ name, declaration }: ResourceVertex, rest: Path, range: Range): Path {
  const [first] = rest;
  if (!declaration.count && !declaration.forEach) {
    if (typeof first !== "number") return rest;
    return fail("Unexpected resource instance key", `${name} has no count or for_each, so it takes no key.`, range);
  }
  if (typeof first === "string" && !sourceText(range).includes("[")) {
    const [argument, key] = declaration.count ? ["count", "count.index"] : ["for_each", "each.key"];
    const detail = `${name} has ${argument}, so name one instance before an attribute, as in ${name}[${key}].${first}.`;
    fail("Missing resource instance key", detail, range);
  }
  return rest.slice(1);
}

/** Refuses a path through an attribute that the resource's schema does not have. */
export function checkAttributePath({ schema }: ResourceVertex, path: Path, range: Range): void {
  let type: Type | undefined = blockType(schema.block);
  for (const step of path) {
    if (type?.kind === "object" && !type.attributes.has(String(step))) {
      const suggestion = didYouMean(String(step), type.attributes.keys());
      fail("Unsupported attribute", `This object has no argument, block or attribute "${step}".${suggestion}`, range);
    }
    type = type && typeAtStep(type, step);
  }
}
