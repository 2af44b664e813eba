import type { LineCounter, ParsedNode, Scalar, YAMLMap } from "yaml";
import { convert } from "../../../values/convert.ts";
import { stringType } from "../../../values/type.ts";
import { nullValue, objectValue, tupleValue, type Value } from "../../../values/value.ts";
import { reject } from "../declare.ts";
import { library } from "../libraries.ts";
import { readScalar } from "./scalars.ts";
import { tightenYaml } from "./tighten.ts";

const TAG_PREFIX = "tag:yaml.org,2002:";
const SCALAR_TAGS = ["str", "bool", "int", "float", "null", "timestamp", "binary"];
const OPTIONS = { schema: "failsafe", resolveKnownTags: false, merge: false, uniqueKeys: false, prettyErrors: false };
const HARMLESS = "Comments must be separated";

function parse(text: string) {
  const yaml = library("yaml");
  const lineCounter = new yaml.LineCounter();
  const [document, second] = yaml.parseAllDocuments(text, { ...OPTIONS, lineCounter });
  if (!document) reject("there is no YAML document in this text", 0);
  const problem = document.errors.find(({ message }) => !message.startsWith(HARMLESS));
  return { document, second, problem, lineCounter };
}

export function decodeYaml(text: string): Value {
  const asGiven = parse(text);
  const { document, second, problem, lineCounter } = asGiven.problem ? parse(tightenYaml(text)) : asGiven;
  const reader = new Reader(lineCounter);
  if (problem) reader.fail(problem.pos[0], `the YAML is not valid: ${problem.message}`);
  if (second) reader.fail(second.range[0], "a second document starts, and only one is allowed");
  const { explicit, version } = document.directives.yaml;
  if (explicit && version !== "1.1") reject("a %YAML directive must name version 1.1", 0);
  return reader.read(document.contents);
}

class Reader {
  private readonly yaml = library("yaml");
  /** An anchor has no value while its own node is being read. */
  private readonly anchors = new Map<string, Value | undefined>();

  constructor(private readonly lines: LineCounter) {}

  fail(offset: number, reason: string): never {
    const { line, col } = this.lines.linePos(offset);
    return reject(`at line ${line}, column ${col}, ${reason}`, 0);
  }

  read(node: ParsedNode | null): Value {
    if (node === null) return nullValue();
    if (this.yaml.isAlias(node)) {
      return this.anchors.get(node.source) ?? this.fail(node.range[0], `no anchor "${node.source}" is complete`);
    }
    if (node.anchor) this.anchors.set(node.anchor, undefined);
    const value = this.content(node);
    if (node.anchor) this.anchors.set(node.anchor, value);
    return value;
  }

  private content(node: Exclude<ParsedNode, { source: string; resolve: unknown }>): Value {
    if (this.yaml.isScalar(node)) return this.scalar(node);
    if (this.yaml.isMap(node)) return this.mapping(node);
    this.tagOf(node, ["seq"]);
    return tupleValue(node.items.map((item) => this.read(item)));
  }

  private tagOf({ tag, range }: ParsedNode, allowed: readonly string[]): string | undefined {
    if (tag === undefined) return undefined;
    return allowed.find((name) => tag === TAG_PREFIX + name) ?? this.fail(range[0], `the tag ${tag} is not supported`);
  }

  private scalar(node: Scalar.Parsed): Value {
    const tag = this.tagOf(node, SCALAR_TAGS);
    const value = readScalar(node.source, tag, node.type?.startsWith("QUOTE") ?? false);
    if (!value) this.fail(node.range[0], "the value is not one that its tag, or the language, allows");
    return node.type?.startsWith("BLOCK") && tag === undefined ? convert(value, stringType) : value;
  }

  private mapping(node: YAMLMap.Parsed): Value {
    this.tagOf(node, ["map"]);
    const entries = new Map<string, Value>();
    for (const { key, value: valueNode } of node.items) {
      const offset = key?.range?.[0] ?? node.range[0];
      const name = this.yaml.isScalar(key) ? convert(this.scalar(key), stringType) : undefined;
      if (name?.kind !== "string") this.fail(offset, "a key must be a string, number or bool");
      const value = this.read(valueNode);
      if (name.value !== "<<" || key.tag !== undefined) entries.set(name.value, value);
      else this.merge(value, entries, offset);
    }
    return objectValue(entries);
  }

  /** As in OpenTofu, and against YAML's own rule, a later mention of a key wins over an earlier one. */
  private merge(value: Value, entries: Map<string, Value>, offset: number): void {
    for (const mapping of value.kind === "tuple" ? value.items : [value]) {
      if (mapping.kind !== "object") this.fail(offset, "only a mapping or a list of mappings can be merged");
      for (const [name, item] of mapping.entries) entries.set(name, item);
    }
  }
}
