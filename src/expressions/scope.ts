import { fail } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import type { TraversalStep } from "../hcl/ast.ts";
import { didYouMean } from "../support/suggest.ts";
import type { Path } from "../values/path.ts";
import type { Value } from "../values/value.ts";
import type { FunctionDefinition } from "./function.ts";

/** A name and the static steps after it: `aws_instance.web[0].id` has the steps `["web", 0, "id"]`. */
export interface Reference {
  readonly root: string;
  readonly steps: Path;
  /** The steps as written, which tell `.name` from `["name"]`. */
  readonly syntax: readonly TraversalStep[];
  /** The attribute that follows a computed key or a splat: `id` in `a.b[each.key].id`. */
  readonly member?: string;
  readonly range: Range;
}

export interface Resolution {
  /** The value of the root and of its first `consumed` steps. */
  readonly value: Value;
  readonly consumed: number;
}

/** What names mean in an expression. */
export interface Scope {
  /** Throws a TufaError when nothing of that name is declared. */
  lookup(reference: Reference): Resolution;
  /** Gets the name as written, with any `provider::name::` namespace but without `core::`. */
  function(name: string): FunctionDefinition | undefined;
  functionNames(): Iterable<string>;
  /** As the dialect has it. */
  readonly nullTestsKeepInnerMarks?: boolean;
}

export type Variables = ReadonlyMap<string, Value>;

/** A scope of fixed values. With no arguments it allows constants only. */
export function constantScope(
  variables: Variables = new Map(),
  functions: ReadonlyMap<string, FunctionDefinition> = new Map(),
): Scope {
  return {
    lookup({ root, range }) {
      const value = variables.get(root);
      if (value) return { value, consumed: 0 };
      if (variables.size === 0) fail("Variables not allowed", "Only a constant value can stand here.", range);
      return fail("Unknown variable", `Nothing here is named "${root}".${didYouMean(root, variables.keys())}`, range);
    },
    function: (name) => functions.get(name),
    functionNames: () => functions.keys(),
  };
}

/** Adds names to a scope, hiding any that it has already. */
export function childScope(parent: Scope, variables: Variables): Scope {
  return {
    lookup(reference) {
      const value = variables.get(reference.root);
      return value ? { value, consumed: 0 } : parent.lookup(reference);
    },
    function: (name) => parent.function(name),
    functionNames: () => parent.functionNames(),
    nullTestsKeepInnerMarks: parent.nullTestsKeepInnerMarks,
  };
}
