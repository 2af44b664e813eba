// Schemas and variables as the text of TypeScript types.
import type { ResourceMode } from "../../../addresses/resource.ts";
import type { ModuleConfig } from "../../../config/declarations.ts";
import type { FunctionDefinition, Parameter } from "../../../expressions/function.ts";
import type {
  AttributeSchema,
  BlockSchema,
  Documented,
  FunctionSchema,
  NestedSchema,
  ProviderSchema,
} from "../../../providers/schema.ts";
import type { Type } from "../../../values/type.ts";
import { isOffered, LATE_FUNCTIONS } from "../offered-functions.ts";

/** What a program gives, or what it gets. */
type View = "args" | "attributes";

/** What the generated file itself means by these. */
const TAKEN_NAMES: ReadonlySet<string> = new Set(["Array", "Provider"]);

export function member(
  name: string,
  type: string,
  isOptional = false,
  { description, deprecated }: Documented = {},
): string {
  const words = [description?.trim().replaceAll("*/", "*\\/"), deprecated && "@deprecated"].filter(Boolean).join(" ");
  return `${words && `/** ${words} */\n`}${JSON.stringify(name)}${isOptional ? "?" : ""}: ${type};\n`;
}

function typeText(type: Type, view: View): string {
  switch (type.kind) {
    case "string":
      return "string";
    case "bool":
      return "boolean";
    case "number":
      return view === "args" ? "number | bigint" : "number";
    case "dynamic":
      return "any";
    case "list":
    case "set":
      return `Array<${typeText(type.element, view)}>`;
    case "map":
      return `{ [key: string]: ${typeText(type.element, view)} }`;
    case "tuple":
      return `[${type.elements.map((element) => typeText(element, view)).join(", ")}]`;
    case "object":
      return `{\n${[...type.attributes].map(([name, each]) => field(name, typeText(each, view), view === "args" && type.optional?.has(name) === true)).join("")}}`;
  }
}

/** An argument that may be left out may also be null. */
function field(name: string, type: string, isOptional: boolean, documented?: Documented): string {
  return member(name, isOptional ? `${type} | null` : type, isOptional, documented);
}

function pascalCase(name: string): string {
  const words = name.split(/[^a-z\d]+/i).map((word) => word.charAt(0).toUpperCase() + word.slice(1));
  return words.join("").replace(/^(?=\d)/, "_");
}

/** Each block is an interface, named after its resource type: `AwsS3BucketArgs`, `AwsS3BucketVersioning`. */
class BlockTypes {
  private readonly membersByName = new Map<string, string>();
  /** Some resource types repeat a block thousands of times, so within one each distinct block is written once. */
  private readonly names = new Map<string, string>();
  private owner = "";

  get declarations(): string {
    return [...this.membersByName].map(([name, members]) => `export interface ${name} {\n${members}}\n`).join("");
  }

  of(owner: string, block: BlockSchema, view: View): string {
    this.owner = owner;
    this.names.clear();
    return this.block("", block, view);
  }

  private block(label: string, block: BlockSchema, view: View): string {
    const attributes = [...block.attributes].map(([name, attribute]) => this.attribute(name, attribute, view));
    const blocks = [...block.blocks].map(([name, nested]) => {
      const type = this.nested(name, nested, view, true);
      if (view === "args") return field(name, type, !nested.minItems, nested.block);
      return member(name, nested.nesting === "single" ? `${type} | null` : type, false, nested.block);
    });
    // An empty interface would accept any argument.
    const members = [...attributes, ...blocks].join("") || "[name: string]: never;\n";
    const known = this.names.get(members);
    if (known) return known;
    const [stem, suffix] = [pascalCase(`${this.owner}_${label}`), view === "args" ? "Args" : ""];
    let name = stem + suffix;
    for (let count = 2; this.membersByName.has(name) || TAKEN_NAMES.has(name); count++) name = stem + count + suffix;
    this.names.set(members, name);
    this.membersByName.set(name, members);
    return name;
  }

  private attribute(name: string, attribute: AttributeSchema, view: View): string {
    const { required, optional, computed, nested } = attribute;
    if (view === "args" && !required && !optional) return "";
    const type = nested ? this.nested(name, nested, view, false) : typeText(attribute.type, view);
    if (view === "args") return field(name, type, !required, attribute);
    return member(name, required || computed ? type : `${type} | null`, false, attribute);
  }

  private nested(name: string, { nesting, block }: NestedSchema, view: View, isBlock: boolean): string {
    const element = this.block(name, block, view);
    if (nesting === "single" || nesting === "group") return element;
    if (nesting === "map") return `{ [key: string]: ${element} }`;
    // Many providers hold a block to one item by a rule that their schema does not show.
    return view === "args" && isBlock ? `${element} | ${element}[]` : `${element}[]`;
  }
}

function functionText({ parameters, variadic, returnType }: FunctionSchema): string {
  const args = parameters.map(({ type, allowNull }) => typeText(type, "args") + (allowNull ? " | null" : ""));
  if (variadic) args.push(`...Array<${typeText(variadic.type, "args")}>`);
  return `{ args: [${args.join(", ")}]; returns: ${typeText(returnType, "attributes")} }`;
}

/** A declaration file that exports `Provider`. */
export function providerTypes(schema: ProviderSchema): string {
  const blocks = new BlockTypes();
  const table = (mode: ResourceMode): string[] =>
    schema.resourceTypes(mode).flatMap((type) => {
      const block = schema.resource(mode, type)?.block;
      const owner = mode === "managed" ? type : `${mode}_${type}`;
      return block
        ? member(
            type,
            `{ args: ${blocks.of(owner, block, "args")}; attributes: ${blocks.of(owner, block, "attributes")} }`,
            false,
            block,
          )
        : [];
    });
  const functions = schema.functionNames().flatMap((name) => {
    const found = schema.function(name);
    return found ? member(name, functionText(found), false, { description: found.summary || found.description }) : [];
  });
  const tables = { resources: table("managed"), data: table("data"), ephemeral: table("ephemeral"), functions };
  const members = Object.entries(tables).map(([name, entries]) => member(name, `{\n${entries.join("")}}`));
  const config = member("config", blocks.of("config", schema.config, "args"));
  return `export interface Provider {\n${config}${members.join("")}}\n${blocks.declarations}export {};\n`;
}

/** The members of `TufaFunctions`. `Input` and `Output` must be in scope. */
export function functionTypes(functions: ReadonlyMap<string, FunctionDefinition>): string {
  const lines = [...functions].flatMap(([name, definition]) => {
    if (!isOffered(definition)) return [];
    const { parameters, variadic, returns, description } = definition;
    const result = typeof returns === "function" ? "any" : typeText(returns, "attributes");
    const signature = (write: (type: Type) => string): string => {
      const typeOf = ({ type, allowNull }: Parameter): string => write(type) + (allowNull ? " | null" : "");
      const fixed = parameters.map((parameter) => `${parameterName(parameter)}: ${typeOf(parameter)}`);
      return `(${[...fixed, ...(variadic ? [`...more: Array<${typeOf(variadic)}>`] : [])].join(", ")})`;
    };
    const overloads = [`${signature((type) => `Input<${typeText(type, "args")}>`)}: Output<${result}>`];
    if (!LATE_FUNCTIONS.has(name)) overloads.unshift(`${signature(plainText)}: ${result}`);
    return member(name, `{ ${overloads.join("; ")} }`, false, { description });
  });
  return lines.join("");
}

function parameterName({ name }: Parameter): string {
  // Some, such as "default", are words of JavaScript.
  return `${name.replaceAll(/\W/g, "_")}_`;
}

/** With `any` in it, an Output would pass for a plain argument. */
function plainText(type: Type): string {
  return typeText(type, "args")
    .replaceAll(/\bany\b/g, "Data")
    .replaceAll("Array<", "ReadonlyArray<");
}

/** `programType` is the type of a program's default export. Without it, the module is HCL. */
export function moduleTypes({ variables, outputs }: ModuleConfig, programType: string | undefined): string {
  const args = [...variables.values()].map(({ name, constraint, description, deprecated, ...variable }) =>
    field(name, typeText(constraint.type, "args"), variable.default !== undefined, {
      description,
      deprecated: deprecated !== undefined,
    }),
  );
  const attributes = [...outputs.values()].map(({ name, constraint, description, deprecated }) =>
    member(name, constraint ? typeText(constraint.type, "attributes") : "any", false, {
      description,
      deprecated: deprecated !== undefined,
    }),
  );
  const returned = programType ? `TufaOutputs<${programType}>` : `{\n${attributes.join("")}}`;
  return `{ args: {\n${args.join("") || "[name: string]: never;\n"}}; attributes: ${returned} }`;
}
