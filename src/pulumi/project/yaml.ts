import { parseDocument } from "yaml";
import { readUserFile } from "../../config/reader.ts";
import { fail, messageOf } from "../../diagnostics/diagnostic.ts";
import { decodeFile } from "../../support/text.ts";
import { type Bag, isBag, type Property } from "../properties/properties.ts";

export interface YamlFile {
  readonly typed: Bag;
  /** The same with every scalar as it was written, so that `1.10` and `007` keep their zeros. */
  readonly written: Bag;
}

export function readYaml(dir: string, name: string): YamlFile {
  const text = decodeFile(readUserFile(dir, name));
  const refuse = (problem: string): never => fail("Invalid Pulumi file", `${name} ${problem}.`);
  const parse = (schema: "core" | "failsafe"): Bag => {
    // A pretty error quotes the line, which may hold a secret.
    const document = parseDocument(text, { schema, merge: true, prettyErrors: false });
    const [problem] = document.errors;
    if (problem)
      refuse(`is not valid YAML at line ${text.slice(0, problem.pos[0]).split("\n").length}: ${problem.message}`);
    let content: Property;
    try {
      content = document.toJS() || {};
    } catch (cause) {
      return refuse(`is not valid YAML: ${messageOf(cause)}`);
    }
    return isBag(content) ? content : refuse("must hold a mapping");
  };
  return { typed: parse("core"), written: parse("failsafe") };
}

/** A scalar is taken as it was written, and a structure with its types. */
export function asWritten(typed: Property | undefined, written: Property | undefined): Property {
  return (typeof written === "string" ? written : typed) ?? "";
}
