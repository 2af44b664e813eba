import { checkLimit, LIMITS } from "../../diagnostics/limits.ts";
import { countGraphemes, graphemes } from "../../support/graphemes.ts";
import { Mismatch, tryConvert } from "../../values/convert.ts";
import { toJson } from "../../values/json.ts";
import { quoteJson } from "../../values/json-text.ts";
import { isInfinite, isInteger, isNegative, type Num, toBigInt } from "../../values/number.ts";
import { formatFloat } from "../../values/number-text.ts";
import { boolType, numberType, stringType, type Type } from "../../values/type.ts";
import { describeOne } from "../../values/type-relations.ts";
import type { Value } from "../../values/value.ts";
import { reject } from "./declare.ts";
import { repeated, TextBuilder } from "./text-builder.ts";

const DIRECTIVE = /%(?:%|([-+# 0]*)([1-9]\d*)?(?:\.(\d*))?(?:\[([1-9]\d*)\])?([a-zA-Z]))/y;

const RADIXES: Readonly<Record<string, readonly [radix: number, prefix: string]>> = {
  b: [2, "0b"],
  o: [8, "0"],
  d: [10, ""],
  x: [16, "0x"],
  X: [16, "0X"],
};

interface Directive {
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
  readonly verb: string;
  /** Counted from 1, which is also its place among the function's arguments. */
  readonly argument: number;
}

/** Fills in a format string. The values must be wholly known, and the last of them must be used. */
export function printf(format: string, values: readonly Value[]): string {
  const output = new TextBuilder();
  let argument = 0;
  let highest = 0;
  let end = 0;
  for (let start = format.indexOf("%"); start >= 0; start = format.indexOf("%", end)) {
    output.add(format.slice(end, start));
    DIRECTIVE.lastIndex = start;
    const match = DIRECTIVE.exec(format) ?? reject(`the "%" at offset ${start} starts no valid directive`, 0);
    const [whole, flags = "", width = "0", places, index, verb] = match;
    end = start + whole.length;
    if (verb === undefined) {
      output.add("%");
      continue;
    }
    argument = index === undefined ? argument + 1 : Number(index);
    highest = Math.max(highest, argument);
    const value = values[argument - 1] ?? reject(`there is no argument for the directive at offset ${start}`, 0);
    const precision = places === undefined ? undefined : Number(places);
    output.add(render(value, { flags, width: Number(width), precision, verb, argument }));
  }
  if (highest < values.length) reject("the format does not use this argument", highest + 1);
  return output.text + format.slice(end);
}

function operandType(verb: string): Type {
  if ("sq".includes(verb)) return stringType;
  if ("bodxXeEfgG".includes(verb)) return numberType;
  return verb === "t" ? boolType : reject("a directive ends in a letter that is not one of vtsqbodxXeEfgG", 0);
}

function render(given: Value, directive: Directive): string {
  const { verb, argument } = directive;
  if (verb === "v") return padText(naturalForm(given, directive), directive);
  const type = operandType(verb);
  const value = tryConvert(given, type);
  if (!(value instanceof Mismatch)) {
    if (value.kind === "string") return renderString(value.value, directive);
    if (value.kind === "bool") return String(value.value);
    if (value.kind === "number") return (verb in RADIXES ? renderInteger : renderFloat)(value.value, directive);
  }
  return reject(`its directive requires ${describeOne(type)} that is not null`, argument);
}

function naturalForm(value: Value, { flags }: Directive): string {
  if (value.kind === "string" && !flags.includes("#")) return value.value;
  if (value.kind === "number" && !flags.includes("#")) return formatFloat(value.value, "g");
  return value.kind === "null" ? "null" : toJson(value);
}

function renderString(text: string, directive: Directive): string {
  const { precision, verb } = directive;
  const cut = precision ? graphemes(text).slice(0, precision).join("") : text;
  return padText(verb === "q" ? quoteJson(cut) : cut, directive);
}

function padText(text: string, { flags, width }: Directive): string {
  if (width === 0) return text;
  const padding = repeated(flags.includes("0") ? "0" : " ", width - countGraphemes(text));
  return flags.includes("-") ? text + padding : padding + text;
}

function padNumber(lead: string, digits: string, { flags, width }: Directive, withZeros: boolean): string {
  const padding = repeated(withZeros ? "0" : " ", width - lead.length - digits.length);
  if (withZeros) return lead + padding + digits;
  return flags.includes("-") ? lead + digits + padding : padding + lead + digits;
}

function positiveSign(flags: string): string {
  if (flags.includes("+")) return "+";
  return flags.includes(" ") ? " " : "";
}

function renderInteger(number: Num, directive: Directive): string {
  const { flags, precision, verb, argument } = directive;
  if (!isInteger(number)) reject("its directive requires a whole number", argument);
  const [radix, prefix] = RADIXES[verb] ?? [10, ""];
  const integer = typeof number === "number" ? number : toBigInt(number);
  const digits = (integer < 0 ? -integer : integer).toString(radix);
  if (digits === "0" && precision === 0) return "";
  const lead = (integer < 0 ? "-" : positiveSign(flags)) + (flags.includes("#") ? prefix : "");
  const body = repeated("0", (precision ?? 0) - digits.length) + (verb === "X" ? digits.toUpperCase() : digits);
  return padNumber(lead, body, directive, flags.includes("0") && !flags.includes("-") && precision === undefined);
}

function renderFloat(number: Num, directive: Directive): string {
  const { flags, precision, verb } = directive;
  if (isInfinite(number)) {
    const sign = flags.includes(" ") ? " " : "+";
    return padNumber(isNegative(number) ? "-" : sign, "Inf", directive, false);
  }
  checkLimit(LIMITS.stringLength, precision ?? 0);
  const text = "gG".includes(verb)
    ? formatFloat(number, "g", precision)
    : formatFloat(number, verb === "f" ? "f" : "e", precision ?? 6);
  const digits = ("EG".includes(verb) ? text.toUpperCase() : text).replace("-", isNegative(number) ? "" : "-");
  return padNumber(isNegative(number) ? "-" : positiveSign(flags), digits, directive, flags.includes("0"));
}
