// What a reference names.

import { fail } from "../../../diagnostics/diagnostic.ts";
import type { Reference } from "../../../expressions/scope.ts";
import { cached } from "../../../support/memoize.ts";
import { didYouMean } from "../../../support/suggest.ts";
import type { GatherVertex, ModuleGraph, Vertex } from "./vertex.ts";

/** Roots that are given by where an expression stands, and name no declaration. */
export const CONTEXTUAL_ROOTS: ReadonlySet<string> = new Set(["count", "each", "self", "path", "terraform", "tofu"]);

const NOUNS: Readonly<Record<string, string>> = {
  var: "input variable",
  local: "local value",
  module: "module",
  ephemeral: "ephemeral resource",
};

/** The vertex that holds the value, and how many steps of the reference went into naming it. */
export function resolve(module: ModuleGraph, reference: Reference): { vertex: Vertex; consumed: number } {
  const { root, steps } = reference;
  const consumed = root === "data" || root === "ephemeral" || root === "resource" ? 2 : 1;
  requireNames(reference, consumed);
  const [first, second] = steps;
  const start = root === "resource" ? "" : `${root}.`;
  const prefix = consumed === 1 ? start : `${start}${first}.`;
  const name = String(consumed === 1 ? first : second);
  const vertex = module.vertices.get(prefix + name);
  if (!vertex) return undeclared(module, reference, prefix, name);
  return { vertex: vertex.kind === "gather" ? gatheringFor(vertex, prefix + name, reference) : vertex, consumed };
}

/** A reference to one output waits for that output alone. As in OpenTofu, that takes `.name`, after a key in brackets. */
function gatheringFor(whole: GatherVertex, local: string, { steps, syntax }: Reference): Vertex {
  const { count, forEach } = whole.call.declaration;
  const position = count || forEach ? 2 : 1;
  const output = steps[position];
  if (typeof output !== "string") return whole;
  if (whole.program) return programOutput(whole, `${local}.${output}`, output);
  const isPlain = syntax[position]?.kind === "attribute" && (position === 1 || syntax[1]?.kind !== "attribute");
  return (isPlain && whole.module.vertices.get(`${local}.${output}`)) || whole;
}

/** Which outputs a program has is not known, so each gets its vertex when it is first referred to. */
function programOutput(whole: GatherVertex, key: string, output: string): Vertex {
  const { vertices } = whole.module;
  return cached(vertices, key, () => ({
    ...whole,
    name: `${whole.name}.${output}`,
    isWhole: false,
    program: { output },
  }));
}

/** The steps that name something are written with dots, never as keys. */
export function requireNames({ root, syntax, range }: Reference, count: 1 | 2): void {
  if (syntax[0]?.kind === "attribute" && syntax[count - 1]?.kind === "attribute") return;
  const form = `${root}${count === 2 ? ".TYPE" : ""}.NAME`;
  fail("Invalid reference", `"${root}" is not a value by itself. A reference has the form ${form}.`, range);
}

function undeclared(module: ModuleGraph, { root, range }: Reference, prefix: string, name: string): never {
  const noun = Object.hasOwn(NOUNS, root) ? NOUNS[root] : "resource";
  const siblings = [...module.vertices.keys()].filter((key) => key.startsWith(prefix));
  const suggestion = module.vertices.has(`data.${prefix}${name}`)
    ? ` Did you mean data.${prefix}${name}?`
    : didYouMean(
        name,
        siblings.map((key) => key.slice(prefix.length)),
      );
  const where = module.entry ? module.entry.name : "the root module";
  return fail(`Reference to undeclared ${noun}`, `${prefix}${name} is not declared in ${where}.${suggestion}`, range);
}
