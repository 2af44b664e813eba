import { normalizeProviderPart } from "../../addresses/provider-source.ts";
import { error, fail, type Report, warning } from "../../diagnostics/diagnostic.ts";
import { attemptEach } from "../../diagnostics/problems.ts";
import { type Range, sourceText, spanning } from "../../diagnostics/range.ts";
import { type Reference, references } from "../../expressions/references.ts";
import type { Expression, VariableNode } from "../../hcl/ast.ts";
import type { Block } from "../../hcl/body.ts";
import { readWholeExpression } from "../../hcl/expression-parser.ts";
import { literalText, nativeForm, staticList, staticStep } from "../../hcl/static.ts";
import type { CheckRule, ProviderReference, Repetition } from "../declarations.ts";
import { BlockReader } from "./block-reader.ts";

/** The expression that a reference or keyword stands for. Long ago these were written in quotes. */
export function unquoted(expression: Expression, report: Report): Expression {
  const text = literalText(expression);
  if (text === undefined) return asReference(nativeForm(expression));
  if (sourceText(expression.range).startsWith('"')) {
    report(warning("Quoted references are deprecated", "Remove the quotes around this.", expression.range));
  }
  return asReference(readWholeExpression({ text, range: () => expression.range }));
}

/** Where only a reference can stand, `null` is a name like any other: that of a much used provider. */
function asReference(expression: Expression): Expression {
  const root = expression.kind === "access" ? expression.source : expression;
  if (root.kind !== "literal" || root.value.kind !== "null") return expression;
  const steps = expression.kind === "access" ? expression.steps : [];
  return { kind: "variable", name: "null", steps, range: expression.range };
}

/** A name followed by nothing but attributes and literal keys. */
export function staticReference(expression: Expression): VariableNode {
  if (expression.kind === "variable" && expression.steps.every((step) => staticStep(step) !== undefined)) {
    return expression;
  }
  const detail = "A plain reference is required here: names and constant keys, with no calls, operators or splats.";
  fail("Invalid expression", detail, expression.range);
}

export function decodeDependsOn(reader: BlockReader): readonly Reference[] {
  const { report } = reader;
  const items = reader.read("depends_on", staticList) ?? [];
  return attemptEach(items, report, (item) => references(staticReference(unquoted(item, report)))).flat();
}

export function decodeRepetition(reader: BlockReader, lifecycle: BlockReader | undefined): Repetition {
  const count = reader.attribute("count");
  const forEach = reader.attribute("for_each");
  const enabled = lifecycle?.attribute("enabled");
  const given = [count, enabled, forEach].filter((attribute) => attribute !== undefined);
  const [first, second] = given.map(({ nameRange }) => nameRange).sort((a, b) => a.start - b.start);
  if (first && second) {
    const names = given.map(({ name }) => `"${name}"`).join(" and ");
    const range = first.file === second.file ? spanning(first, second) : first;
    reader.report(error(`Invalid combination of ${names}`, "Each says how many instances there are. Keep one.", range));
  }
  return { count: count?.expression, forEach: forEach?.expression, enabled: enabled?.expression };
}

export function checkProviderName(name: string, range: Range): void {
  const normal = normalizeProviderPart(name);
  if (normal === name) return;
  const advice = normal ? `Write it as "${normal}".` : "It may have only letters, digits and single inner dashes.";
  fail("Invalid provider local name", `"${name}" cannot name a provider. ${advice}`, range);
}

export function decodeProviderReference(written: Expression, report: Report): ProviderReference {
  const expression = unquoted(written, report);
  const { range } = written;
  const [alias, key, extra] = expression.kind === "variable" ? expression.steps : [];
  if (
    expression.kind !== "variable" ||
    extra ||
    (alias && alias.kind !== "attribute") ||
    (key && key.kind !== "index")
  ) {
    fail("Invalid provider configuration reference", "Write NAME, NAME.ALIAS or NAME.ALIAS[KEY].", range);
  }
  checkProviderName(expression.name, range);
  return { name: expression.name, alias: alias?.name, key: key?.key, range };
}

const RULE_ARGUMENTS = ["condition", "error_message"];

export function decodeRules(blocks: readonly Block[], report: Report): CheckRule[] {
  return attemptEach(blocks, report, (block) => {
    const reader = BlockReader.whole(block, { attributes: RULE_ARGUMENTS, required: RULE_ARGUMENTS }, report);
    const condition = reader.expression("condition");
    const errorMessage = reader.expression("error_message");
    if (condition && references(condition).length === 0) {
      const detail = "This condition refers to nothing, so its result never changes and it checks nothing.";
      fail(`Invalid ${block.type} expression`, detail, condition.range);
    }
    return condition && errorMessage && { condition, errorMessage, range: block.range };
  });
}

/** Gives the fully qualified source for a provider's local name. */
export type SourceOf = (localName: string, range?: Range) => string;

/** A resource type belongs to the provider that is named before its first underscore. */
export function impliedProvider(type: string, range: Range): ProviderReference {
  return { name: type.split("_")[0] ?? type, range };
}
