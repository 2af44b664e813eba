// Follows what is sensitive in a configuration back to the resources that it comes from.

import { formatKey, formatModuleNames } from "../../../addresses/resource.ts";
import { type BlockLayout, layoutOf } from "../../../config/block-layout.ts";
import { unlessFailing } from "../../../diagnostics/causes.ts";
import { operands } from "../../../expressions/references.ts";
import type { Expression } from "../../../hcl/ast.ts";
import type { BlockSchema } from "../../../providers/schema.ts";
import type { ForeseenPlaces } from "../../../secrets/foreseen.ts";
import { cached, memoize } from "../../../support/memoize.ts";
import {
  argumentBehind,
  EVERY,
  formatPart,
  type Part,
  partOfPattern,
  sensitiveParts,
  splitKey,
} from "../../tree/derivation.ts";
import { shapeOf } from "../../tree/shape.ts";
import { carry, type Follow, functionName, insideLoop, insideRepeated } from "./carried.ts";
import { CONTEXTUAL_ROOTS, resolve } from "./resolve.ts";
import type { GatherVertex, ModuleGraph, ResourceVertex, Vertex } from "./vertex.ts";

const mentionsSensitive = memoize((file: { readonly text: string }) => file.text.includes("sensitive"));

export class SecretFlows {
  private readonly seen = new Map<Vertex, Map<string, Part>>();
  /** A list and no recursion, since a chain of locals can be longer than the call stack. */
  private readonly pending: (readonly [Vertex, Part])[] = [];

  constructor(private readonly places: ForeseenPlaces) {}

  /** Sensitive variables, outputs and arguments, and calls of `sensitive`. */
  fromSinks(vertex: Vertex, providerConfig: BlockSchema | undefined): void {
    if (vertex.kind === "variable" || vertex.kind === "output") {
      if (vertex.declaration.sensitive || vertex.declaration.ephemeral) this.reach(vertex, []);
    }
    const written = this.written(vertex, providerConfig);
    if (written && "expression" in written) scan(written.expression, written.follow);
    else if (written) {
      scanBlock(written.layout, written.follow);
      for (const part of sensitiveParts(written.block)) carryBlock(written.layout, part, written.follow);
    }
    const forEach = vertex.kind === "resource" || vertex.kind === "call" ? vertex.declaration.forEach : undefined;
    if (forEach) scan(forEach, this.followIn(vertex.module));
    this.drain();
  }

  /** What HCL passes to a program. */
  fromHandover(vertex: Vertex): void {
    if (vertex.kind === "variable" && vertex.module.node.module.program) this.reach(vertex, []);
    this.drain();
  }

  /** The outputs that the calling program makes sensitive. */
  fromCaller(module: ModuleGraph): void {
    const outputs = [...module.vertices.values()].filter((vertex) => vertex.kind === "output");
    for (const pattern of this.places.of(formatModuleNames(module.node.path)))
      this.reachOutputs(outputs, partOfPattern(pattern));
    this.drain();
  }

  /** The parts of a vertex's value that are taken to such a place. */
  partsOf(vertex: Vertex): Part[] | undefined {
    const parts = this.seen.get(vertex);
    return parts && [...parts.values()];
  }

  /** What gives a vertex its value, and where the names in that lead. */
  private written(vertex: Vertex, providerConfig?: BlockSchema): Written | undefined {
    const { module } = vertex;
    if (vertex.kind === "local" || vertex.kind === "output") {
      return { expression: vertex.declaration.expression, follow: this.followIn(module) };
    }
    if (vertex.kind === "variable" && vertex.argument && module.entry) {
      const { declaration, module: caller } = module.entry;
      return { expression: vertex.argument, follow: this.followIn(caller, declaration.forEach) };
    }
    if (vertex.kind !== "resource" && vertex.kind !== "action" && vertex.kind !== "provider") return undefined;
    const block =
      vertex.kind === "resource" ? vertex.schema.block : "schema" in vertex ? vertex.schema : providerConfig;
    if (!block || !vertex.declaration) return undefined;
    const { body, forEach } = vertex.declaration;
    return { block, layout: layoutOf(body, block).layout, follow: this.followIn(module, forEach) };
  }

  private followIn(module: ModuleGraph, forEach?: Expression): Follow {
    return insideRepeated("each", forEach, (reference, part) => {
      const found = CONTEXTUAL_ROOTS.has(reference.root) ? undefined : unlessFailing(() => resolve(module, reference));
      if (found) this.reach(found.vertex, part.slice(found.consumed));
    });
  }

  private reach(vertex: Vertex, part: Part): void {
    const seen = cached(this.seen, vertex, () => new Map());
    const key = formatPart(part);
    if (!seen.has(key)) this.pending.push([vertex, part]);
    seen.set(key, part);
  }

  private drain(): void {
    for (let next = this.pending.pop(); next; next = this.pending.pop()) {
      const [vertex, part] = next;
      if (vertex.kind === "gather") this.gather(vertex, part);
      const inner = vertex.kind === "resource" ? this.resource(vertex, part) : part;
      const written = this.written(vertex);
      if (written && "expression" in written) carry(written.expression, inner, written.follow);
      else if (written) carryBlock(written.layout, inner, written.follow);
    }
  }

  /** Returns the part of its arguments that the provider copies there. */
  private resource({ name, declaration }: ResourceVertex, part: Part): Part {
    const { key, rest } = splitKey(shapeOf(declaration), part);
    this.places.add(key === EVERY ? name : name + formatKey(key), rest);
    return argumentBehind(declaration.type, rest);
  }

  private gather({ call, outputs, program, module }: GatherVertex, part: Part): void {
    const { rest } = splitKey(shapeOf(call.declaration), part);
    if (program) this.places.add(formatModuleNames([...module.node.path, call.declaration.name]), rest);
    else this.reachOutputs(outputs, rest);
  }

  private reachOutputs(outputs: GatherVertex["outputs"], [name, ...rest]: Part): void {
    for (const output of outputs) {
      if (typeof name !== "string" || name === output.declaration.name) this.reach(output, rest);
    }
  }
}

type Written = { readonly follow: Follow } & (
  | { readonly expression: Expression }
  | { readonly layout: BlockLayout; readonly block: BlockSchema }
);

/** Every block of a kind counts, whichever of them the part lies in. */
function carryBlock(layout: BlockLayout, [name, ...rest]: Part, follow: Follow): void {
  const isWanted = (member: { readonly name: string }): boolean => typeof name !== "string" || member.name === name;
  for (const { expression } of layout.attributes.filter(isWanted)) carry(expression, rest, follow);
  for (const { nested, blocks } of layout.groups.filter(isWanted)) {
    const inner = nested.nesting === "single" || nested.nesting === "group" ? rest : rest.slice(1);
    for (const { layout: block, dynamic } of blocks)
      carryBlock(block, inner, dynamic ? insideRepeated(dynamic.iterator, dynamic.forEach, follow) : follow);
  }
}

function scanBlock({ attributes, groups }: BlockLayout, follow: Follow): void {
  for (const { expression } of attributes) scan(expression, follow);
  for (const { layout, dynamic } of groups.flatMap(({ blocks }) => blocks)) {
    if (dynamic) scan(dynamic.forEach, follow);
    scanBlock(layout, dynamic ? insideRepeated(dynamic.iterator, dynamic.forEach, follow) : follow);
  }
}

/** Follows the argument of each call of `sensitive` in it. */
function scan(node: Expression, follow: Follow): void {
  if (!mentionsSensitive(node.range.file)) return;
  if (node.kind === "call" && functionName(node) === "sensitive") carry(node, [], follow);
  for (const operand of operands(node)) scan(operand, follow);
  if (node.kind === "for") scan(node.value, insideLoop(node, follow));
}
