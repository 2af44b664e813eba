// Schemas and variables as the text of TypeScript types.
import type { ModuleConfig } from "../../../config/declarations.ts";
import type {
  AttributeSchema,
  BlockSchema,
  Documented,
  FunctionSchema,
  NestedSchema,
  ProviderSchema,
} from "../../../providers/schema.ts";
import type { Type } from "../../../values/type.ts";

/** What a program gives, or what it gets. */
type View = "args" | "attributes";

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

/** Large providers repeat the same blocks many times over, so each distinct one is written once, under a name. */
class BlockTypes {
  private readonly names = new Map<string, string>();

  get declarations(): string {
    return [...this.names].map(([members, name]) => `interface ${name} {\n${members}}\n`).join("");
  }

  of(block: BlockSchema, view: View): string {
    const attributes = [...block.attributes].map(([name, attribute]) => this.attribute(name, attribute, view));
    const blocks = [...block.blocks].map(([name, nested]) => {
      const type = this.nested(nested, view, true);
      if (view === "args") return field(name, type, !nested.minItems, nested.block);
      return member(name, nested.nesting === "single" ? `${type} | null` : type, false, nested.block);
    });
    // An empty interface would accept any argument.
    const members = [...attributes, ...blocks].join("") || "[name: string]: never;\n";
    const name = this.names.get(members) ?? `Block${this.names.size}`;
    this.names.set(members, name);
    return name;
  }

  private attribute(name: string, attribute: AttributeSchema, view: View): string {
    const { required, optional, computed, nested } = attribute;
    if (view === "args" && !required && !optional) return "";
    const type = nested ? this.nested(nested, view, false) : typeText(attribute.type, view);
    if (view === "args") return field(name, type, !required, attribute);
    return member(name, required || computed ? type : `${type} | null`, false, attribute);
  }

  private nested({ nesting, block }: NestedSchema, view: View, isBlock: boolean): string {
    const element = this.of(block, view);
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
  const table = (mode: "managed" | "data"): string[] =>
    schema.resourceTypes(mode).flatMap((type) => {
      const block = schema.resource(mode, type)?.block;
      return block
        ? member(
            type,
            `{ args: ${blocks.of(block, "args")}; attributes: ${blocks.of(block, "attributes")} }`,
            false,
            block,
          )
        : [];
    });
  const functions = schema.functionNames().flatMap((name) => {
    const found = schema.function(name);
    return found ? member(name, functionText(found), false, { description: found.summary || found.description }) : [];
  });
  const tables = { resources: table("managed"), data: table("data"), functions };
  const members = Object.entries(tables).map(([name, entries]) => member(name, `{\n${entries.join("")}}`));
  const config = member("config", blocks.of(schema.config, "args"));
  return `export interface Provider {\n${config}${members.join("")}}\n${blocks.declarations}export {};\n`;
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
