import { error, TufaError } from "./diagnostic.ts";
import type { Range } from "./range.ts";

export interface Limit {
  /** Completes "The limit on ... is". */
  readonly subject: string;
  readonly max: number;
}

/** Each is far above real use, and is listed in docs/limits.md. */
export const LIMITS = {
  fileSize: { subject: "the size in bytes of a configuration, variable or template file", max: 64 * 1024 * 1024 },
  nesting: { subject: "the nesting depth of blocks, brackets, conditions and templates", max: 256 },
  moduleDepth: { subject: "the nesting depth of module calls", max: 100 },
  moduleCalls: { subject: "the module calls in a configuration, at all depths", max: 20_000 },
  staticChain: { subject: "a chain of local values that is evaluated while loading", max: 200 },
  exponent: { subject: "a number's decimal exponent", max: 100_000 },
  elements: { subject: "the elements that one function call or expression may build", max: 2_000_000 },
  stringLength: { subject: "the characters in one string", max: 100_000_000 },
  loopText: { subject: "the characters that the loops of one expression may build", max: 400_000_000 },
  valueSize: { subject: "the elements in one value, at all depths", max: 10_000_000 },
  valueDepth: { subject: "the nesting depth of a value", max: 512 },
  // State and plans write the type of the deepest value, which takes two levels of JSON for each of its own.
  jsonDepth: { subject: "the nesting depth of JSON data", max: 1_200 },
  instances: { subject: "the instances of all resources and module calls together", max: 150_000 },
  templateDepth: { subject: "templates rendered inside one another", max: 128 },
  templateRunaways: { subject: "endless recursions in the branches that one template does not take", max: 1_000 },
} as const satisfies Record<string, Limit>;

/** Not an error of the language: `try` and `can` let it through, since OpenTofu might have found a value. */
export class LimitError extends TufaError {
  constructor(
    readonly limit: Limit,
    range?: Range,
  ) {
    const detail = `The limit on ${limit.subject} is ${limit.max.toLocaleString("en-US")}, and this goes past it.`;
    super([error("Limit exceeded", detail, range)]);
  }
}

/** Call this before building, with the amount that is about to be built. */
export function checkLimit(limit: Limit, amount: number, range?: Range): void {
  if (amount > limit.max) throw new LimitError(limit, range);
}
