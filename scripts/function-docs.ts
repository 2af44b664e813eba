// Writes the tables of docs/functions.md from the functions' declarations: `npm run docs:functions`.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { FunctionDefinition, Parameter } from "../src/expressions/function.ts";
import type { FunctionTable } from "../src/expressions/functions/declare.ts";
import { functionTopics } from "../src/expressions/functions/index.ts";
import { DESCRIBING, generalResultType } from "../src/expressions/functions/signatures.ts";
import { tfvarsFunctions } from "../src/providers/builtin/tfvars.ts";
import { sortedMap } from "../src/values/order.ts";
import type { Type } from "../src/values/type.ts";
import { isCollectionType } from "../src/values/type-relations.ts";

export const PAGE = new URL("../docs/functions.md", import.meta.url);
const MARKER = "<!-- The rest of this page is written by `npm run docs:functions`. -->\n";

function formatType(type: Type): string {
  if (type.kind === "dynamic") return "any";
  return isCollectionType(type) ? `${type.kind}(${formatType(type.element)})` : type.kind;
}

function parameterText({ name, type, allowNull }: Parameter): string {
  return `${name}: ${formatType(type)}${allowNull ? "?" : ""}`;
}

function row(name: string, definition: FunctionDefinition): string {
  const { parameters, variadic, returns, description } = definition;
  const listed = [...parameters.map(parameterText), ...(variadic ? [`...${parameterText(variadic)}`] : [])];
  const result = typeof returns === "function" ? generalResultType(definition) : returns;
  return `| \`${name}(${listed.join(", ")})\` | \`${formatType(result)}\` | ${description} |\n`;
}

function section(heading: string, table: FunctionTable, namespace = ""): string {
  const rows = [...sortedMap(Object.entries(table))].map(([name, definition]) => row(namespace + name, definition));
  return `\n## ${heading}\n\n| function | result | what it does |\n| --- | --- | --- |\n${rows.join("")}`;
}

/** The page with its introduction kept and its tables written anew. */
export function currentPage(): string {
  const [introduction] = readFileSync(PAGE, "utf8").split(MARKER);
  const topics = Object.entries(functionTopics(DESCRIBING, new Map())).map(([name, table]) => section(name, table));
  const provided = section("The built-in provider", tfvarsFunctions, "provider::terraform::");
  return introduction + MARKER + topics.join("") + provided;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(PAGE, currentPage());
