import type { Variable } from "../../config/declarations.ts";
import type { ModuleNode } from "../../config/module-node.ts";
import { type GivenValue, prepareVariable } from "../../config/variables.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { attemptEach, collecting } from "../../diagnostics/problems.ts";
import { evaluate } from "../../expressions/evaluate.ts";
import type { Reference, Scope } from "../../expressions/scope.ts";
import { applyDefaults } from "../../expressions/type-constraint.ts";
import { ignoreProblems } from "../../hcl/body.ts";
import { didYouMean } from "../../support/suggest.ts";
import { mark, unmarkDeep } from "../../values/marks.ts";
import { SENSITIVE, type Value } from "../../values/value.ts";
import type { RootVariables } from "../../workspace/variables.ts";
import type { TestFile, TestRun, TestSettings } from "../files/declarations.ts";

const STATIC_ROOTS: ReadonlySet<string> = new Set(["local", "path", "terraform", "tofu"]);

export interface VariableSources {
  readonly subject: ModuleNode;
  readonly file: TestFile;
  readonly run: TestRun;
  /** From the environment, variable files and options. */
  readonly outside: RootVariables;
  /** An object of outputs for each earlier run. */
  readonly outputs: ReadonlyMap<string, Value>;
}

/** The variables of one run. Each is evaluated when first needed, since a file's may refer to a run still to come. */
export class RunVariables {
  /** What `var` and `run` mean in assertions and provider blocks. */
  readonly scope: Scope;
  private readonly evaluated = new Map<TestSettings, Map<string, GivenValue>>();

  constructor(private readonly sources: VariableSources) {
    this.scope = this.scopeWith(
      (name) => this.asserted(name),
      (value) => value,
    );
  }

  /** For the variables that the module under test declares. */
  inputs(): Map<string, GivenValue> {
    const declared = this.sources.subject.module.variables.values();
    for (const name of this.sources.file.declared.keys()) this.outside(name);
    const entries = collecting(ignoreProblems, (report) =>
      attemptEach(declared, report, ({ name, range, default: fallback }) => {
        const given = this.given(name);
        if (given || fallback) return given && ([name, given] as const);
        const detail = `var.${name} has no default. Set it in a variables block of the test, or with -var or -var-file.`;
        return fail("No value for required variable", detail, range);
      }),
    );
    return new Map(entries);
  }

  private asserted(name: string): Value | undefined {
    const [given, declared] = [this.given(name), this.declared(name)];
    if (!given || !declared) return given?.value ?? declared?.default;
    return this.sources.subject.module.dialect.convertsTestVariables ? prepareVariable(declared, given) : given.value;
  }

  private declared(name: string): Variable | undefined {
    return this.sources.subject.module.variables.get(name);
  }

  private given(name: string): GivenValue | undefined {
    const { run, file } = this.sources;
    return this.written(run, name) ?? this.written(file, name) ?? this.outside(name);
  }

  /** A `variable` block of the test file gives such a value its type and its default. */
  private outside(name: string): GivenValue | undefined {
    const { file, outside } = this.sources;
    const own = file.declared.get(name);
    if (!own) return outside.given(this.declared(name) ?? { name, textIsLiteral: true });
    return { value: unmarkDeep(prepareVariable(own, outside.given(own))), origin: "a variable block of the test file" };
  }

  private written(block: TestSettings, name: string): GivenValue | undefined {
    const expression = block.variables.get(name);
    if (!expression) return undefined;
    const known = this.evaluated.get(block) ?? new Map<string, GivenValue>();
    const { range } = expression;
    const given = known.get(name) ?? { value: evaluate(expression, this.blockScope(block)), expression, range };
    if (given.value.hasUnknown) {
      fail(
        "Unknown variable value",
        `The value for var.${name} comes from a run that planned it and did not apply it.`,
        range,
      );
    }
    this.evaluated.set(block, known.set(name, given));
    return given;
  }

  /** Values reach a module as if they were typed in: only its own declarations make them sensitive. */
  private blockScope(block: TestSettings): Scope {
    const { file, subject } = this.sources;
    const fromFile = (name: string): Value | undefined =>
      block === file ? undefined : this.written(file, name)?.value;
    const fromElsewhere = (name: string): Value | undefined =>
      this.outside(name)?.value ?? this.declared(name)?.default;
    const isFileFirst = subject.module.dialect.testVariablesPrefer === "file";
    const [first, second] = isFileFirst ? [fromFile, fromElsewhere] : [fromElsewhere, fromFile];
    return this.scopeWith((name) => first(name) ?? second(name), unmarkDeep);
  }

  private scopeWith(variable: (name: string) => Value | undefined, finish: (value: Value) => Value): Scope {
    const { subject, file, outputs } = this.sources;
    const { staticScope } = subject;
    const find = ({ root, steps, range }: Reference): Value => {
      const name = String(steps[0] ?? "");
      if (root === "run") {
        const detail = `No earlier run in this file is named "${name}".${didYouMean(name, outputs.keys())}`;
        return outputs.get(name) ?? fail("Reference to unavailable run block", detail, range);
      }
      if (root !== "var") fail("Invalid reference", "Here, a test can refer to var.NAME and run.NAME.OUTPUT.", range);
      const value =
        variable(name) ?? fail("Reference to undeclared input variable", `var.${name} has no value here.`, range);
      const declared = this.declared(name);
      const isSecret = [declared, file.declared.get(name)].some((each) => each?.sensitive || each?.ephemeral);
      return mark(declared ? applyDefaults(value, declared.constraint) : value, isSecret ? SENSITIVE : 0);
    };
    return {
      lookup: (reference) =>
        STATIC_ROOTS.has(reference.root)
          ? staticScope.lookup(reference)
          : { value: finish(find(reference)), consumed: 1 },
      function: (name) => staticScope.function(name),
      functionNames: () => staticScope.functionNames(),
    };
  }
}
