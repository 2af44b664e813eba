import { constantValue } from "../config/constant.ts";
import type { Variable } from "../config/declarations.ts";
import { listEntries, readUserFile } from "../config/reader.ts";
import type { GivenValue } from "../config/variables.ts";
import { type Diagnostic, error, fail, type Report, TufaError, warning } from "../diagnostics/diagnostic.ts";
import { attemptEach, collecting } from "../diagnostics/problems.ts";
import { formatPlace, secluded } from "../diagnostics/range.ts";
import { type Attribute, ignoreProblems } from "../hcl/body.ts";
import { parseExpression, parseFile, parseJsonFile } from "../hcl/parse.ts";
import { decodeConfigSource } from "../hcl/source.ts";
import { didYouMean } from "../support/suggest.ts";
import { compareStrings } from "../values/order.ts";
import { stringValue, type Value } from "../values/value.ts";
import type { Context } from "./context.ts";

/** One `-var`, one `-var-file`, or one value from a program. Later ones win. */
export type VariableInput =
  | { readonly kind: "assignment"; readonly text: string }
  | { readonly kind: "file"; readonly path: string }
  | { readonly kind: "value"; readonly name: string; readonly value: Value };

/** A value before it is read, which for text takes the variable's declaration. */
type Supplied =
  | { readonly kind: "environment" | "option" | "prompt"; readonly text: string }
  | { readonly kind: "file"; readonly attribute: Attribute }
  | { readonly kind: "value"; readonly value: Value };

/** As much of a declaration as it takes to read a value. */
type Wanted = Pick<Variable, "name" | "textIsLiteral"> & Partial<Pick<Variable, "sensitive" | "ephemeral" | "range">>;

const ENVIRONMENT_PREFIX = "TF_VAR_";

/** The values that the environment, the variable files and the options give to the root module's variables. */
export class RootVariables {
  private readonly supplied = new Map<string, Supplied>();

  constructor(
    private readonly context: Context,
    inputs: readonly VariableInput[],
  ) {
    for (const [name, text] of Object.entries(context.env)) {
      if (!name.startsWith(ENVIRONMENT_PREFIX) || text === undefined) continue;
      this.supplied.set(name.slice(ENVIRONMENT_PREFIX.length), { kind: "environment", text });
    }
    const all = [...automaticFiles(context.dir, "."), ...inputs];
    collecting(context.report, (report) => attemptEach(all, report, (input) => this.add(input, report)));
  }

  private add(input: VariableInput, report: Report): void {
    if (input.kind === "value") {
      this.supplied.set(input.name, input);
    } else if (input.kind === "file") {
      for (const attribute of readVariableFile(this.context, input.path, report)) {
        this.supplied.set(attribute.name, { kind: "file", attribute });
      }
    } else {
      const [, name, text] = /^([^=]*[^=\s])=(.*)$/s.exec(input.text) ?? [];
      if (name === undefined || text === undefined) {
        fail("Invalid -var option", "Write a name, an equals sign and a value, with no space between: -var 'size=3'.");
      }
      this.supplied.set(name, { kind: "option", text });
    }
  }

  has(variable: Variable): boolean {
    return this.supplied.has(variable.name);
  }

  /** Undefined if nothing sets the variable. */
  given(variable: Wanted): GivenValue | undefined {
    const supplied = this.supplied.get(variable.name);
    if (!supplied) return undefined;
    try {
      const given = read(supplied, variable);
      if (variable.sensitive || variable.ephemeral) this.context.session.secrets.add(given.value);
      return given;
    } catch (cause) {
      if (!(cause instanceof TufaError)) throw cause;
      if (!variable.sensitive && !variable.ephemeral) throw new TufaError(showingAssignment(cause, supplied));
      // The usual error would show the secret.
      const detail = `The value of var.${variable.name} from ${originOf(supplied, variable)} is not a constant expression.`;
      fail("Invalid value for input variable", detail, variable.range);
    }
  }

  /** Takes out what options give to names that are not declared. */
  takeUndeclared(declared: ReadonlyMap<string, Variable>): Map<string, Value> {
    const taken = new Map<string, Value>();
    for (const [name, supplied] of this.supplied) {
      if (declared.has(name)) continue;
      if (supplied.kind === "value") taken.set(name, supplied.value);
      if (supplied.kind === "option") taken.set(name, stringValue(supplied.text));
    }
    for (const name of taken.keys()) this.supplied.delete(name);
    return taken;
  }

  /** Leaves the variable unset if nobody is there to answer. */
  async ask(variable: Variable): Promise<void> {
    const deprecation = variable.deprecated && `This variable is deprecated: ${variable.deprecated}`;
    const description = [variable.description, deprecation].filter(Boolean).join("\n");
    const secret = variable.sensitive || variable.ephemeral;
    try {
      const text = await this.context.ask?.({ title: `var.${variable.name}`, description, secret });
      if (text !== undefined) this.supplied.set(variable.name, { kind: "prompt", text });
    } catch (cause) {
      if (!(cause instanceof TufaError) || this.context.signal.aborted) throw cause;
    }
  }

  /** Environments and files are shared between configurations, but an option is meant for this one. */
  checkDeclared(declared: ReadonlyMap<string, Variable>, report: Report): void {
    for (const [name, supplied] of this.supplied) {
      if (declared.has(name) || supplied.kind === "environment") continue;
      const summary = "Value for undeclared variable";
      const place = supplied.kind === "file" ? `, which ${supplied.attribute.range.file.name} sets` : "";
      const detail = `The root module declares no variable "${name}"${place}.${didYouMean(name, declared.keys())}`;
      report(supplied.kind === "file" ? warning(summary, detail) : error(summary, detail));
    }
  }
}

/** The variable files in a folder that load without being named, in the order in which they do. */
export function automaticFiles(baseDir: string, dir: string): VariableInput[] {
  // A folder of such a name, as Docker makes to mount a missing file, must be an error and not mean "use the defaults".
  const names = (listEntries(baseDir, dir) ?? []).map(({ name }) => name);
  const standard = ["terraform.tfvars", "terraform.tfvars.json"].filter((name) => names.includes(name));
  const automatic = names.filter((name) => /\.auto\.tfvars(\.json)?$/.test(name)).sort(compareStrings);
  return [...standard, ...automatic].map((name) => ({ kind: "file", path: dir === "." ? name : `${dir}/${name}` }));
}

function readVariableFile({ dir, session }: Context, name: string, report: Report): Iterable<Attribute> {
  const file = decodeConfigSource(
    name,
    session.file(dir, name, () => readUserFile(dir, name)),
    true,
  );
  // A pipe has no telling name.
  const isJson = !name.endsWith(".tfvars") && file.text.trimStart().startsWith("{");
  if (isJson) return parseJsonFile(file).attributes(report).values();
  const body = parseFile(file);
  const [declaration] = body.partialContent({ blocks: { variable: ["name"] } }, ignoreProblems).blocks;
  if (declaration) {
    const detail = `Declare the variable in a .tf file. Here, only give it a value: ${declaration.labels[0]} = ...`;
    fail("Variable declaration in .tfvars file", detail, declaration.typeRange);
  }
  return body.attributes(report).values();
}

/** A variable that is no secret can have its own part of a file shown. */
function showingAssignment({ diagnostics }: TufaError, supplied: Supplied): readonly Diagnostic[] {
  if (supplied.kind !== "file") return diagnostics;
  return diagnostics.map((each) => ({ ...each, range: each.range && secluded(each.range, supplied.attribute.range) }));
}

function originOf(supplied: Supplied, { name }: Wanted): string {
  if (supplied.kind === "file") return formatPlace(supplied.attribute.range);
  if (supplied.kind === "environment") return `the environment variable ${ENVIRONMENT_PREFIX}${name}`;
  return { option: "a -var option", prompt: "the prompt", value: "the calling program" }[supplied.kind];
}

function read(supplied: Supplied, variable: Wanted): GivenValue {
  if (supplied.kind === "file") {
    const { expression, range } = supplied.attribute;
    return { value: constantValue(expression), expression, range: expression.range, assignment: range };
  }
  const origin = originOf(supplied, variable);
  if (supplied.kind === "value") return { value: supplied.value, origin };
  if (variable.textIsLiteral) return { value: stringValue(supplied.text), origin };
  const expression = parseExpression({ name: `<value for var.${variable.name}>`, text: supplied.text });
  return { value: constantValue(expression), origin };
}

export function failUnset({ name, range }: Variable): never {
  const detail = `var.${name} has no default. Set it with -var, -var-file, a .tfvars file or ${ENVIRONMENT_PREFIX}${name}.`;
  fail("No value for required variable", detail, range);
}
