import { fail } from "../diagnostics/diagnostic.ts";
import { checkLimit, LIMITS } from "../diagnostics/limits.ts";
import { evaluate } from "../expressions/evaluate.ts";
import type { FunctionDefinition } from "../expressions/function.ts";
import type { Reference, Resolution, Scope } from "../expressions/scope.ts";
import { didYouMean } from "../support/suggest.ts";
import { stringValue, type Value } from "../values/value.ts";
import type { ModuleConfig, Variable } from "./declarations.ts";

/** What is known of a run before any provider starts or any state is read. */
export interface StaticSurroundings {
  readonly workspaceName: () => string;
  /** The value of `path.cwd`. */
  readonly originalDir: string;
  /** The value of `path.root`, where that is not `.`. */
  readonly rootDir?: string;
  readonly functions: () => ReadonlyMap<string, FunctionDefinition>;
}

/** Evaluates variables and locals when they are first needed, since most can be known only later. */
export class StaticScope implements Scope {
  private readonly known = new Map<string, Value>();
  private readonly pending = new Set<string>();

  constructor(
    private readonly module: ModuleConfig,
    private readonly dir: string,
    private readonly surroundings: StaticSurroundings,
    private readonly variableValue: (variable: Variable) => Value,
  ) {}

  function(name: string): FunctionDefinition | undefined {
    return this.surroundings.functions().get(name);
  }

  functionNames(): Iterable<string> {
    return this.surroundings.functions().keys();
  }

  lookup(reference: Reference): Resolution {
    const address = `${reference.root}.${reference.steps[0] ?? ""}`;
    const value = this.known.get(address) ?? this.computeOnce(address, reference);
    return { value, consumed: 1 };
  }

  private computeOnce(address: string, reference: Reference): Value {
    if (this.pending.has(address)) {
      fail(
        "Circular reference",
        `These depend on each other: ${[...this.pending, address].join(", ")}.`,
        reference.range,
      );
    }
    checkLimit(LIMITS.staticChain, this.pending.size + 1, reference.range);
    this.pending.add(address);
    try {
      const value = this.compute(address, reference);
      this.known.set(address, value);
      return value;
    } finally {
      this.pending.delete(address);
    }
  }

  private compute(address: string, reference: Reference): Value {
    const { module, surroundings } = this;
    switch (reference.root) {
      case "var": {
        const variable = find(module.variables, reference, "input variable");
        if (variable.isConst !== false) return this.variableValue(variable);
        const detail = `${address} is needed while the configuration loads, and its block says const = false.`;
        return fail("Variable is not constant", detail, reference.range);
      }
      case "local":
        return evaluate(find(module.locals, reference, "local value").expression, this);
      case "path": {
        const paths = {
          module: this.dir,
          root: surroundings.rootDir ?? ".",
          cwd: surroundings.originalDir.replaceAll("\\", "/"),
        };
        return stringValue(find(new Map(Object.entries(paths)), reference, "path"));
      }
    }
    if (address === "terraform.workspace" || address === "tofu.workspace")
      return stringValue(surroundings.workspaceName());
    const detail =
      `${address} is not known while the configuration loads. Module sources, backends, encryption, const variables ` +
      "and a provider's for_each can use only variables, path, terraform.workspace, and locals that are made of those.";
    fail("Dynamic value in static context", detail, reference.range);
  }
}

function find<T>(declared: ReadonlyMap<string, T>, { root, steps, range }: Reference, kind: string): T {
  const name = String(steps[0] ?? "");
  const found = declared.get(name);
  if (found !== undefined) return found;
  fail(`Reference to undeclared ${kind}`, `There is no ${root}.${name}.${didYouMean(name, declared.keys())}`, range);
}
