// Finds what one part of an expression's value was made from. It evaluates keys and conditions to follow only the way
// that the value took. Where it cannot tell the parts of a result apart, every operand counts.

import { flattenReads, NO_READS, type Reads } from "../../../engine/provenance/reads.ts";
import { UNPREDICTABLE_FUNCTIONS } from "../../../expressions/function.ts";
import { operands, referenceOf } from "../../../expressions/references.ts";
import type { CallNode, Expression, For, ObjectConstructor, TraversalStep } from "../../../hcl/ast.ts";
import { addToGroup } from "../../../support/groups.ts";
import { cached } from "../../../support/memoize.ts";
import { childAt, isMapping, isSequence } from "../../../values/value.ts";
import { EVERY, EXISTENCE, type Part } from "../../tree/derivation.ts";
import { type Binding, bind, elementsOf, type Site, stepOf, valueIn } from "./site.ts";

/** Which elements a collection has, and not what is in them. */
export const SHAPE: Part = [EVERY, EXISTENCE];

/** Each part of the result is the same part of an argument. */
const KEEPS_PARTS = new Set(["coalesce", "ephemeralasnull", "nonsensitive", "sensitive", "tomap"]);
/** Each element of the result is some element of an argument. */
const KEEPS_ELEMENTS = new Set(["coalescelist", "concat", "reverse", "slice", "tolist", "values"]);
const READS_OUTSIDE = /^(?:file|templatefile$|plantimestamp$)/;

/** The rounds of a `for` expression that its condition lets through. */
interface Loop {
  readonly rounds: readonly Site[];
  /** For an object, unless a key cannot be told. */
  readonly byKey?: ReadonlyMap<string, readonly Site[]>;
  /** What decides which rounds there are. */
  readonly selection: Reads;
}

export class ExpressionTracer {
  /** Every instance asks for its own part of the loop that is its `for_each`. */
  private readonly loops = new WeakMap<Site, Map<For, Loop>>();

  trace(node: Expression, part: Part, site: Site): Reads {
    switch (node.kind) {
      case "literal":
        return NO_READS;
      case "variable":
        return this.access(node.steps, part, site, (whole) => site.follow(referenceOf(node), whole));
      case "access":
        return this.access(node.steps, part, site, (whole) => this.trace(node.source, whole, site));
      case "wrapped":
      case "json":
        return this.each(operands(node), part, site);
      case "conditional": {
        const choice = valueIn(site.scope, node.condition);
        const both = [node.whenTrue, node.whenFalse];
        const taken =
          choice?.kind === "bool" && choice.marks === 0 ? [choice.value ? node.whenTrue : node.whenFalse] : both;
        return [this.trace(node.condition, [], site), this.each(taken, part, site)];
      }
      case "tuple": {
        const [step, ...rest] = part;
        return this.each(typeof step === "number" ? node.items.slice(step, step + 1) : node.items, rest, site);
      }
      case "object":
        return this.object(node, part, site);
      case "for":
        return this.loop(node, part, site);
      case "call":
        return this.call(node, part, site) ?? this.each(operands(node), [], site);
      default:
        return this.each(operands(node), [], site);
    }
  }

  private each(nodes: readonly Expression[], part: Part, site: Site): Reads {
    if (part[0] === EXISTENCE) return NO_READS;
    return nodes.map((node) => this.trace(node, part, site));
  }

  private access(steps: readonly TraversalStep[], part: Part, site: Site, source: (part: Part) => Reads): Reads {
    const keys: Reads[] = [];
    const prepend = (rest: Part, step: TraversalStep): Part => {
      if (step.kind === "attribute") return [step.name, ...rest];
      if (step.kind === "splat") {
        const [position = EVERY, ...inner] = rest;
        return [position, ...(inner[0] === EXISTENCE ? inner : step.each.reduceRight(prepend, inner))];
      }
      if (step.key.kind !== "literal") keys.push(this.trace(step.key, [], site));
      return [stepOf(valueIn(site.scope, step.key)), ...rest];
    };
    const reads = source(steps.reduceRight(prepend, part));
    return keys.length === 0 ? reads : [reads, keys];
  }

  private object({ items }: ObjectConstructor, [step, ...rest]: Part, site: Site): Reads {
    return items.flatMap(({ key, value }) => {
      const name = typeof step === "string" || typeof step === "number" ? stepOf(valueIn(site.scope, key)) : EVERY;
      const isWanted = name === EVERY || String(name) === String(step);
      return isWanted ? [this.trace(key, [], site), this.each([value], rest, site)] : [];
    });
  }

  private loop(node: For, [step, ...rest]: Part, site: Site): Reads {
    const loops = cached(this.loops, site, () => new Map());
    const loop = cached(loops, node, () => this.expand(node, site));
    const isOne = step !== undefined && typeof step !== "symbol" && loop.byKey;
    const chosen = isOne ? loop.byKey?.get(String(step)) : undefined;
    const inner = node.grouped ? [] : rest;
    if (!chosen)
      return [loop.selection, isOne ? [] : loop.rounds.map((round) => this.each([node.value], inner, round))];
    const values = chosen.map((round) => this.each([node.value], inner, round));
    // A key names its round whatever else is in the collection, but a position or a group depends on the others.
    return node.key && !node.grouped ? values : [loop.selection, values];
  }

  private expand(node: For, site: Site): Loop {
    const selection: Reads[] = [this.trace(node.collection, SHAPE, site)];
    const rounds: Site[] = [];
    const byKey = new Map<string, Site[]>();
    let areKeysKnown = true;
    const collection = valueIn(site.scope, node.collection);
    for (const { key, value, step } of elementsOf(collection)) {
      const element: Binding = { value, readsAt: (part) => this.trace(node.collection, [step, ...part], site) };
      const keyBinding = collection?.kind === "set" ? element : { value: key, readsAt: () => NO_READS };
      const round = bind(site, new Map([[node.keyName ?? node.valueName, keyBinding]]).set(node.valueName, element));
      for (const deciding of [node.condition, node.key]) if (deciding) selection.push(this.trace(deciding, [], round));
      const passes = node.condition && valueIn(round.scope, node.condition);
      if (passes?.kind === "bool" && passes.marks === 0 && !passes.value) continue;
      const name = node.key ? stepOf(valueIn(round.scope, node.key)) : rounds.length;
      const isCertain = !passes || (passes.kind === "bool" && passes.marks === 0);
      if (name === EVERY || !isCertain || (!node.key && step === EVERY)) areKeysKnown = false;
      else addToGroup(byKey, String(name), round);
      rounds.push(round);
    }
    return { rounds, byKey: areKeysKnown ? byKey : undefined, selection: flattenReads(selection) };
  }

  /** Undefined for a function whose result may depend on all of every argument. */
  private call(node: CallNode, part: Part, site: Site): Reads | undefined {
    const name = node.name.replace(/^core::/, "");
    const { args } = node;
    if (READS_OUTSIDE.test(name) || UNPREDICTABLE_FUNCTIONS.has(name)) {
      return [{ kind: "other", name: `${name}()` }, this.each(args, [], site)];
    }
    const [first, second] = args;
    if (!first || node.expandFinal) return undefined;
    if (KEEPS_PARTS.has(name)) return this.each(args, part, site);
    if (KEEPS_ELEMENTS.has(name)) return this.each(args, [EVERY, ...part.slice(1)], site);
    switch (name) {
      case "length":
      case "keys":
        return this.trace(first, SHAPE, site);
      case "one":
        return this.trace(first, [EVERY, ...part], site);
      case "try": {
        const succeeding = args.findIndex((arg) => valueIn(site.scope, arg));
        return this.each(succeeding === -1 ? args : args.slice(0, succeeding + 1), part, site);
      }
      case "merge": {
        const [step] = part;
        const holds = (arg: Expression): boolean => {
          const value = typeof step === "string" ? valueIn(site.scope, arg) : undefined;
          return value !== undefined && isMapping(value) && value.entries.has(String(step));
        };
        return this.each(args.slice(Math.max(args.findLastIndex(holds), 0)), part, site);
      }
      case "lookup":
      case "element":
        return second && this.pick(first, second, name === "lookup" ? args[2] : undefined, part, site);
      default:
        return undefined;
    }
  }

  private pick(from: Expression, key: Expression, fallback: Expression | undefined, part: Part, site: Site): Reads {
    const collection = valueIn(site.scope, from);
    const given = stepOf(valueIn(site.scope, key));
    const length = collection && isSequence(collection) ? collection.items.length : 0;
    const step = typeof given === "number" && length > 0 ? ((given % length) + length) % length : given;
    const isFound = step !== EVERY && collection !== undefined && childAt(collection, step) !== undefined;
    return [
      this.trace(from, [step, ...part], site),
      this.trace(key, [], site),
      step === given ? NO_READS : this.trace(from, SHAPE, site),
      fallback && !isFound ? this.trace(fallback, part, site) : NO_READS,
    ];
  }
}
