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
import { carry, type Follow, functionName, guessingIf, insideLoop, insideRepeated } from "./carried.ts";
import { CONTEXTUAL_ROOTS, resolve } from "./resolve.ts";
import type { GatherVertex, ModuleGraph, ResourceVertex, Vertex } from "./vertex.ts";

const mentionsSensitive = memoize((file: { readonly text: string }) => file.text.includes("sensitive"));

interface Flow {
  readonly vertex: Vertex;
  readonly part: Part;
  readonly isGuess: boolean;
}

export class SecretFlows {
  private readonly seen = new Map<Vertex, Map<string, Flow>>();
  /** A list and no recursion, since a chain of locals can be longer than the call stack. */
  private readonly pending: Flow[] = [];

  constructor(private readonly places: ForeseenPlaces) {}

  /** Sensitive variables, outputs and arguments, and calls of `sensitive`. */
  fromSinks(vertex: Vertex, providerConfig: BlockSchema | undefined): void {
    if (vertex.kind === "variable" || vertex.kind === "output") {
      if (vertex.declaration.sensitive || vertex.declaration.ephemeral)
        this.reach({ vertex, part: [], isGuess: false });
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
    if (vertex.kind === "variable" && vertex.module.node.module.program)
      this.reach({ vertex, part: [], isGuess: false });
    this.drain();
  }

  /** The outputs that the calling program makes sensitive. */
  fromCaller(module: ModuleGraph): void {
    const outputs = [...module.vertices.values()].filter((vertex) => vertex.kind === "output");
    for (const pattern of this.places.of(formatModuleNames(module.node.path)))
      this.reachOutputs(outputs, partOfPattern(pattern), true);
    this.drain();
  }

  /** The parts of a vertex's value that are taken to such a place, if any are. */
  from(vertex: Vertex): Iterable<Flow> | undefined {
    return this.seen.get(vertex)?.values();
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
    return insideRepeated("each", forEach, (reference, part, isGuess) => {
      const found = CONTEXTUAL_ROOTS.has(reference.root) ? undefined : unlessFailing(() => resolve(module, reference));
      if (found) this.reach({ vertex: found.vertex, part: part.slice(found.consumed), isGuess });
    });
  }

  private reach(flow: Flow): void {
    const seen = cached(this.seen, flow.vertex, () => new Map<string, Flow>());
    const key = formatPart(flow.part);
    const earlier = seen.get(key);
    if (earlier && (flow.isGuess || !earlier.isGuess)) return;
    seen.set(key, flow);
    this.pending.push(flow);
  }

  private drain(): void {
    for (let next = this.pending.pop(); next; next = this.pending.pop()) {
      const { vertex, part, isGuess } = next;
      if (vertex.kind === "gather") this.gather(vertex, part, isGuess);
      const inner = vertex.kind === "resource" ? this.resource(vertex, part) : part;
      const written = this.written(vertex);
      if (!written) continue;
      const follow = guessingIf(isGuess, written.follow);
      if ("expression" in written) carry(written.expression, inner, follow);
      else carryBlock(written.layout, inner, follow);
    }
  }

  /** Returns the part of its arguments that the provider copies there. */
  private resource({ name, declaration }: ResourceVertex, part: Part): Part {
    const { key, rest } = splitKey(shapeOf(declaration), part);
    this.places.add(key === EVERY ? name : name + formatKey(key), rest);
    return argumentBehind(declaration.type, rest);
  }

  private gather({ call, outputs, program, module }: GatherVertex, part: Part, isGuess: boolean): void {
    const { rest } = splitKey(shapeOf(call.declaration), part);
    if (program) this.places.add(formatModuleNames([...module.node.path, call.declaration.name]), rest);
    else this.reachOutputs(outputs, rest, isGuess);
  }

  private reachOutputs(outputs: GatherVertex["outputs"], [name, ...rest]: Part, isGuess: boolean): void {
    for (const output of outputs) {
      if (typeof name !== "string" || name === output.declaration.name)
        this.reach({ vertex: output, part: rest, isGuess });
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
