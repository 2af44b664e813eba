import type { Matcher, RE2JS } from "re2js";
import { checkLimit, LIMITS } from "../../diagnostics/limits.ts";
import { cached } from "../../support/memoize.ts";
import { dynamicType, listType, objectType, stringType, type Type, tupleType } from "../../values/type.ts";
import { listValue, nullValue, objectValue, stringValue, tupleValue, type Value } from "../../values/value.ts";
import { declare, elementOf, type FunctionTable, param, reject } from "./declare.ts";
import { library } from "./libraries.ts";
import { replaceText } from "./strings.ts";
import { TextBuilder } from "./text-builder.ts";

const CACHED_PATTERNS = 1000;
const GROUP_REFERENCE = /\$(?:\$|([\p{L}\p{Nd}_]+)|\{([\p{L}\p{Nd}_]+)\})/gu;

interface Pattern {
  readonly expression: RE2JS;
  /** The numbers of the named groups. */
  readonly names: ReadonlyMap<string, number>;
}

function compile(source: string, argument: number): Pattern {
  const { RE2JS, RE2JSSyntaxException } = library("re2js");
  try {
    const expression = RE2JS.compile(source);
    return { expression, names: new Map(Object.entries(expression.namedGroups())) };
  } catch (cause) {
    if (!(cause instanceof RE2JSSyntaxException)) throw cause;
    if (cause.getDescription().startsWith("duplicate capture group")) {
      reject(`OpenTofu and Terraform allow two groups named "${cause.getPattern()}", and Tufa does not`, argument);
    }
    return reject(`this is no valid RE2 pattern: ${cause.getDescription()}: ${cause.getPattern()}`, argument);
  }
}

/** Every match from left to right, except an empty one that touches the match before it. */
function* matchesIn(text: string, { expression }: Pattern): Generator<Matcher> {
  const matcher = expression.matcher(text);
  let previousEnd = -1;
  let from = 0;
  while (from <= text.length && matcher.find(from)) {
    const end = matcher.end();
    const isEmpty = matcher.start() === end;
    if (!isEmpty || end !== previousEnd) yield matcher;
    previousEnd = end;
    const nextWidth = (text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1;
    from = isEmpty ? end + nextWidth : end;
  }
}

function matchType({ expression, names }: Pattern): Type {
  const count = expression.groupCount();
  if (count === 0) return stringType;
  if (names.size === 0) return tupleType(new Array<Type>(count).fill(stringType));
  if (names.size < count) reject("the groups of a pattern must be all named or all unnamed", 0);
  return objectType(Array.from(names.keys(), (name) => [name, stringType]));
}

function matchValue(match: Matcher, { names }: Pattern): Value {
  const group = (number: number) => {
    const text = match.group(number);
    return text === null ? nullValue(stringType) : stringValue(text);
  };
  if (names.size > 0) return objectValue(Array.from(names, ([name, number]) => [name, group(number)]));
  const count = match.groupCount();
  return count === 0 ? group(0) : tupleValue(Array.from({ length: count }, (_, index) => group(index + 1)));
}

/** The literal pieces of a replacement, and the numbers of the groups between them. */
function parseReplacement(replacement: string, { expression, names }: Pattern): (string | number)[] {
  const parts: (string | number)[] = [];
  let end = 0;
  for (const reference of replacement.matchAll(GROUP_REFERENCE)) {
    parts.push(replacement.slice(end, reference.index));
    end = reference.index + reference[0].length;
    const name = reference[1] ?? reference[2];
    if (name === undefined) {
      parts.push("$");
      continue;
    }
    const number = /^(0|[1-9]\d*)$/.test(name) ? Number(name) : names.get(name);
    if (number !== undefined && number <= expression.groupCount()) parts.push(number);
  }
  return [...parts, replacement.slice(end)];
}

function replaceMatches(text: string, pattern: Pattern, replacement: string): string {
  const parts = parseReplacement(replacement, pattern);
  const output = new TextBuilder();
  let end = 0;
  for (const match of matchesIn(text, pattern)) {
    output.add(text.slice(end, match.start()));
    for (const part of parts) output.add(typeof part === "string" ? part : (match.group(part) ?? ""));
    end = match.end();
  }
  return output.text + text.slice(end);
}

export function patternFunctions(): FunctionTable {
  const cache = new Map<string, Pattern>();
  const compiled = (source: string, argument = 0): Pattern => {
    if (cache.size > CACHED_PATTERNS) cache.clear();
    return cached(cache, source, () => compile(source, argument));
  };
  const typeFor = (source: Value) => (source.kind === "string" ? matchType(compiled(source.value)) : dynamicType);

  return {
    regex: declare({
      description:
        "Returns the first match of an RE2 pattern: its text, a tuple of its groups, or an object of its named groups. No match is an error.",
      parameters: [param.string("pattern"), param.string("string")],
      returns: ([source]) => typeFor(source),
      call([source, text]) {
        const pattern = compiled(source);
        const [first] = matchesIn(text, pattern);
        return first ? matchValue(first, pattern) : reject("the pattern matches no part of the string");
      },
    }),
    regexall: declare({
      description: "Lists every match of an RE2 pattern, each in the form that `regex` gives.",
      parameters: [param.string("pattern"), param.string("string")],
      returns: ([source]) => listType(typeFor(source)),
      call([source, text], type) {
        const pattern = compiled(source);
        const items: Value[] = [];
        for (const match of matchesIn(text, pattern)) {
          checkLimit(LIMITS.elements, items.push(matchValue(match, pattern)) * (1 + match.groupCount()));
        }
        return listValue(elementOf(type), items);
      },
    }),
    replace: declare({
      description:
        "Replaces every occurrence of a string. One between slashes is an RE2 pattern, whose groups the replacement can use as `$1` or `$name`.",
      parameters: [param.string("str"), param.string("substr"), param.string("replace")],
      returns: stringType,
      call([text, part, replacement]) {
        const isPattern = part.length > 1 && part.startsWith("/") && part.endsWith("/");
        if (!isPattern) return replaceText(text, part, replacement);
        return replaceMatches(text, compiled(part.slice(1, -1), 1), replacement);
      },
    }),
  };
}
