// Finds, without evaluating anything, which parts of what an expression refers to would give its value away.

import { operands, referenceOf } from "../../../expressions/references.ts";
import type { Reference } from "../../../expressions/scope.ts";
import type { CallNode, Expression, For, TraversalStep } from "../../../hcl/ast.ts";
import { staticStep } from "../../../hcl/static.ts";
import { textOf } from "../../../secrets/texts.ts";
import { EVERY, type Part } from "../../tree/derivation.ts";

/**
 * Is told of each reference, with all the steps that follow its root. It is a guess if it lies behind a function that
 * may just as well make it a piece of its result, or drop it.
 */
export type Follow = (reference: Reference, part: Part, isGuess: boolean) => void;

/** Each part of the result can be the same part of an argument. */
const KEEPS_PARTS = new Set(
  "coalesce ephemeralasnull merge nonsensitive sensitive tomap tonumber tostring try".split(" "),
);
/** Each element of the result is some element of an argument. */
const KEEPS_ELEMENTS = new Set(
  "coalescelist compact concat distinct reverse setunion slice sort tolist toset values".split(" "),
);
/** The result can be read off the first argument. */
const REWRITES_TEXT = new Set([
  ..."chomp lower replace substr trim trimprefix trimspace trimsuffix upper".split(" "),
  ..."base64decode base64encode jsondecode urlencode yamldecode".split(" "),
]);
/** The result is never an argument: it is a digest, a measure, a document around them, or a file that they name. */
const KEEPS_NOTHING = new Set([
  ..."base64sha256 base64sha512 bcrypt md5 sha1 sha256 sha512 uuidv5".split(" "),
  ..."alltrue anytrue can contains endswith index issensitive length startswith strcontains".split(" "),
  ..."file filebase64 jsonencode yamlencode".split(" "),
]);
const FORMAT_VERB = /%[^a-zA-Z%]*[a-zA-Z]/;

export function carry(node: Expression, part: Part, follow: Follow): void {
  const [step, ...rest] = part;
  const each = (nodes: readonly Expression[], inner: Part): void => {
    for (const operand of nodes) carry(operand, inner, follow);
  };
  switch (node.kind) {
    case "variable":
      follow(referenceOf(node), node.steps.reduceRight(prepend, part), false);
      break;
    case "access":
      each([node.source], node.steps.reduceRight(prepend, part));
      break;
    case "wrapped":
    case "json":
      each(operands(node), part);
      break;
    case "template": {
      // A secret is recognised without the white space around it, such as a heredoc adds.
      const filled = node.parts.filter((piece) => literalText(piece)?.trim() !== "");
      if (filled.length === 1) each(filled, part);
      break;
    }
    case "conditional":
      each([node.whenTrue, node.whenFalse], part);
      break;
    case "tuple":
      if (typeof step === "number") each(node.items.slice(step, step + 1), rest);
      else if (typeof step !== "string") each(node.items, rest);
      break;
    case "object":
      for (const { key, value } of node.items) {
        const name = literalText(key);
        if (name === undefined || step === undefined || step === EVERY || name === String(step)) each([value], rest);
      }
      break;
    case "for":
      carry(node.value, node.grouped ? rest.slice(1) : rest, insideLoop(node, follow));
      break;
    case "call":
      carryThrough(node, part, follow);
      break;
  }
}

export function insideLoop({ keyName, valueName, collection }: For, outer: Follow): Follow {
  return (reference, part, isGuess) => {
    if (reference.root === valueName) carry(collection, [EVERY, ...part], guessingIf(isGuess, outer));
    else if (reference.root !== keyName) outer(reference, part, isGuess);
  };
}

/** Inside a block that `for_each` repeats, where `name` has a key and a value. */
export function insideRepeated(name: string, forEach: Expression | undefined, outer: Follow): Follow {
  if (!forEach) return outer;
  const isSet = forEach.kind === "call" && functionName(forEach) === "toset";
  return (reference, part, isGuess) => {
    if (reference.root !== name) outer(reference, part, isGuess);
    else if (part[0] !== "key" || isSet) carry(forEach, [EVERY, ...part.slice(1)], guessingIf(isGuess, outer));
  };
}

export function guessingIf(isGuess: boolean, follow: Follow): Follow {
  return isGuess ? (reference, part) => follow(reference, part, true) : follow;
}

export function functionName({ name }: CallNode): string {
  return name.replace(/^core::/, "");
}

function carryThrough(node: CallNode, part: Part, follow: Follow): void {
  const name = functionName(node);
  const { args, expandFinal } = node;
  const ofElement: Part = [EVERY, ...part.slice(1)];
  const from = (position: number, inner: Part): void => {
    const arg = args[position];
    if (arg) carry(arg, expandFinal && arg === args.at(-1) ? [EVERY, ...inner] : inner, follow);
  };
  const fromAll = (inner: Part): void => {
    for (const position of args.keys()) from(position, inner);
  };
  const guess = (): void => {
    for (const arg of args) carry(arg, [], guessingIf(true, follow));
  };
  if (KEEPS_PARTS.has(name)) fromAll(part);
  else if (KEEPS_ELEMENTS.has(name)) fromAll(ofElement);
  else if (name === "one" || name === "element") from(0, [EVERY, ...part]);
  else if (REWRITES_TEXT.has(name)) from(0, []);
  else if (name === "split" || name === "regex") from(1, []);
  else if (name === "zipmap") from(1, ofElement);
  else if (name === "flatten") {
    for (const lists of [[], [EVERY], [EVERY, EVERY]] as const) from(0, [...lists, ...ofElement]);
  } else if (name === "lookup") {
    from(0, [literalText(args[1]) ?? EVERY, ...part]);
    from(2, part);
  } else if (name === "format" || name === "formatlist") {
    // As in a template, a value with other text around it is only a piece of the result.
    const pattern = literalText(args[0]);
    if (pattern === undefined) guess();
    else if (!pattern.replace(FORMAT_VERB, "").trim()) fromAll([]);
  } else if (!KEEPS_NOTHING.has(name)) guess();
}

function prepend(rest: Part, step: TraversalStep): Part {
  if (step.kind !== "splat") return [staticStep(step) ?? EVERY, ...rest];
  const [position = EVERY, ...inner] = rest;
  return [position, ...step.each.reduceRight(prepend, inner)];
}

function literalText(node: Expression | undefined): string | undefined {
  return node?.kind === "literal" ? textOf(node.value) : undefined;
}
