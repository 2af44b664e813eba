import { isDeepStrictEqual } from "node:util";
import { formatModule, withinModule } from "../../../addresses/resource.ts";
import type { Variable } from "../../../config/declarations.ts";
import { prepareVariable } from "../../../config/variables.ts";
import { fail, warning } from "../../../diagnostics/diagnostic.ts";
import type { Range } from "../../../diagnostics/range.ts";
import { APPLYING, BUILDING, PLANNING } from "../../../engine/purpose.ts";
import { toPlain } from "../../../values/plain.ts";
import { children, unknownValue, type Value } from "../../../values/value.ts";
import { type Dependencies, type Invocation, joinDependencies, type Traced } from "../../tree/module.ts";
import type { ModuleTree } from "../../tree/module-tree.ts";
import { describe } from "../describe.ts";
import { type DataSnapshot, type Origin, type Owner, outputOf, snapshot } from "../output.ts";
import type { TypeScriptProgram } from "../program.ts";
import { deferModule } from "./deferral.ts";

export interface Inputs {
  readonly vars: object;
  /** Behind the plain variables. Nothing traces where those go, so everything in the module depends on these. */
  readonly dependencies: Dependencies;
}

/** The variables of one instance of a program. */
export class ProgramVariables {
  /** What is behind the variables, when one of them keeps the program from running. */
  behindUnknown: Dependencies = [];
  /** Of the variables that the program has as Outputs. */
  readonly names = new Map<Origin, string>();
  private readonly values = new WeakMap<object, Value>();

  constructor(
    private readonly tree: ModuleTree,
    private readonly invocation: Invocation,
    private readonly program: TypeScriptProgram,
    private readonly owner: Owner,
  ) {}

  /** Undefined when a plain one is unknown, and the phase can do without running the module. */
  async read(): Promise<Inputs | undefined> {
    const { invocation, program, tree } = this;
    const declared = [...invocation.node.module.variables.values()];
    const isLazy = ({ name }: Variable): boolean => program.lazyVariables.has(name);
    const reading = declared
      .filter((variable) => !isLazy(variable))
      .map(async (variable) => ({ variable, ...(await this.get(variable)) }));
    const plain = await tree.host.failures.all(reading);
    const dependencies = joinDependencies(plain.map((each) => each.dependencies));
    for (const { variable, value, range } of plain) {
      if (value.hasUnknown || tree.host.deferrals.covers({ module: invocation.path }))
        return this.goWithout(variable, range, dependencies);
      if (value.deepMarks === 0) continue;
      fail(
        "Sensitive value for a plain variable",
        `Declare ${this.nameOf(variable)} with sensitive: true or deferred: true, so that it stays hidden.`,
        range,
      );
    }
    const entries = [
      ...plain.map(({ variable, value }) => [variable.name, this.remember(toPlain(value), value)]),
      ...declared.filter(isLazy).map((variable) => [variable.name, outputOf(this.origin(variable))]),
    ];
    return { vars: Object.freeze(Object.fromEntries(entries)), dependencies };
  }

  /** JavaScript cannot tell a list from a set or a tuple, so what is passed on from a variable unchanged gets its type back. */
  snapshot(data: unknown): DataSnapshot {
    return snapshot(data, (object) => {
      const value = this.values.get(object);
      if (!value || !isDeepStrictEqual(toPlain(value), object)) return undefined;
      return constantOrigin(value);
    });
  }

  private remember(data: unknown, value: Value): unknown {
    if (typeof data !== "object" || data === null) return data;
    this.values.set(data, value);
    for (const [step, child] of children(value)) this.remember(Reflect.get(data, step), child);
    return data;
  }

  private origin(variable: Variable): Origin {
    const { owner } = this;
    const label = (): string => `var.${variable.name}`;
    const origin: Origin = { kind: "origin", site: new Error(), owner, label, get: () => this.get(variable) };
    this.names.set(origin, variable.name);
    owner.watch(origin);
    return origin;
  }

  async get(variable: Variable): Promise<Traced & { range: Range }> {
    const { purpose } = this.tree.host;
    const input = await this.invocation.input(variable.name);
    const isOpen = !input && !variable.default && !PLANNING.has(purpose) && !APPLYING.has(purpose);
    const value = prepareVariable(variable, isOpen ? { value: unknownValue() } : input, this.nameOf(variable));
    if (variable.sensitive || variable.ephemeral) this.tree.options.secrets?.add(value);
    return { value, dependencies: input?.dependencies ?? [], range: input?.range ?? variable.range };
  }

  private goWithout(variable: Variable, range: Range, dependencies: Dependencies): undefined {
    const { tree, invocation, program } = this;
    const name = this.nameOf(variable);
    this.behindUnknown = dependencies;
    if (BUILDING.has(tree.host.purpose) && !tree.selector.followsExcluded(dependencies)) {
      const deferred = deferModule(tree.host, invocation, dependencies, name, false);
      const detail = `${name} is not known until the apply, and ${program.file} needs it to run. Declare it with deferred: true, which makes it an Output, or apply in rounds with -allow-deferral.`;
      this.behindUnknown = deferred ?? fail("Unknown value for a plain variable", detail, range);
    }
    if (invocation.path.length === 0) {
      tree.host.report(
        warning("Program was not run", `It needs ${name}. Set that with -var or a variable file.`, range),
      );
    }
    return undefined;
  }

  private nameOf({ name }: Variable): string {
    return withinModule(formatModule(this.invocation.path), `var.${name}`);
  }
}

function constantOrigin(value: Value): Origin {
  const label = (): string => describe(toPlain(value));
  return { kind: "origin", site: new Error(), parts: [], label, get: async () => ({ value, dependencies: [] }) };
}
