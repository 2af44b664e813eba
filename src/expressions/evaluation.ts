import { type Diagnostic, error, TufaError } from "../diagnostics/diagnostic.ts";
import { LimitError } from "../diagnostics/limits.ts";
import type { Range } from "../diagnostics/range.ts";
import type { CallNode, Expression } from "../hcl/ast.ts";
import { unknownValue, type Value } from "../values/value.ts";
import type { FunctionDefinition } from "./function.ts";
import type { Reference, Resolution, Scope } from "./scope.ts";

/** An error, with what it takes to show the values behind it should nothing catch it. */
export interface Problem {
  readonly diagnostic: Diagnostic;
  readonly expression: Expression;
  readonly frame: Frame;
  /** A sentence to add to the detail. It is worked out late, since most misses are inside a `try`. */
  readonly suggest?: () => string;
}

/**
 * One evaluation of one expression. An error is recorded rather than thrown, and its place gets an unknown value:
 * that finds several errors in a run, makes `try` cheap, and lets a branch that is not taken still lend its type.
 */
export interface Evaluation {
  /** Errors of the language. Conditionals, `&&`, `||`, `try` and `can` take back those that do not count. */
  readonly problems: Problem[];
  /** Errors that nothing can take back, such as a name that is not declared. */
  readonly fatal: Diagnostic[];
  /** What `for` expressions have produced so far. */
  readonly built: { elements: number; characters: number };
  value(expression: Expression, frame: Frame): Value;
}

export interface LoopVariables {
  readonly keyName: string | undefined;
  readonly key: Value;
  readonly valueName: string;
  readonly value: Value;
}

/** Where in an evaluation we are: the scope, and the variables of the `for` expressions around this place. */
export class Frame {
  /** Of the calls in loops further in that use none of those loops' variables. */
  results: Map<CallNode, Value> | undefined = undefined;

  constructor(
    readonly run: Evaluation,
    readonly scope: Scope,
    private readonly parent?: Frame,
    private readonly variables?: LoopVariables,
    /** Inside a loop over a sensitive or ephemeral collection, whose elements are secrets that carry no mark. */
    readonly isSecret = false,
  ) {}

  value(expression: Expression): Value {
    return this.run.value(expression, this);
  }

  enter(variables: LoopVariables, isSecret: boolean): Frame {
    return new Frame(this.run, this.scope, this, variables, this.isSecret || isSecret);
  }

  loopVariable(name: string): Value | undefined {
    const { variables } = this;
    if (variables?.valueName === name) return variables.value;
    return variables?.keyName === name ? variables.key : this.parent?.loopVariable(name);
  }

  get isInLoop(): boolean {
    return this.parent !== undefined;
  }

  /** The nearest frame that declares one of the names, or else the outermost. */
  innermostDeclaring(names: readonly string[]): Frame {
    const { parent, variables } = this;
    if (!parent || !variables) return this;
    const { valueName, keyName } = variables;
    const declares = names.includes(valueName) || (keyName !== undefined && names.includes(keyName));
    return declares ? this : parent.innermostDeclaring(names);
  }

  /** Records an error about an expression, and gives the value to go on with. */
  fail(expression: Expression, summary: string, detail: string, range: Range = expression.range): Value {
    return this.report(expression, error(summary, detail, range));
  }

  report(expression: Expression, diagnostic: Diagnostic, suggest?: () => string): Value {
    this.run.problems.push({ diagnostic, expression, frame: this, suggest });
    return unknownValue();
  }

  /** A point in the list of problems, to compare with or to go back to. */
  get checkpoint(): number {
    return this.run.problems.length;
  }

  failedSince(checkpoint: number): boolean {
    return this.run.problems.length > checkpoint;
  }

  /** Removes and returns the problems recorded after a checkpoint. */
  takeBack(checkpoint: number): Problem[] {
    return this.run.problems.splice(checkpoint);
  }

  lookup(reference: Reference): Resolution | undefined {
    return this.ask(() => this.scope.lookup(reference));
  }

  function(name: string): FunctionDefinition | undefined {
    return this.ask(() => this.scope.function(name));
  }

  private ask<T>(question: () => T): T | undefined {
    try {
      return question();
    } catch (cause) {
      if (!(cause instanceof TufaError) || cause instanceof LimitError) throw cause;
      this.run.fatal.push(...cause.diagnostics);
      return undefined;
    }
  }
}
