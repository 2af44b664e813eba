import { addressOf, type Block, earlier, type Island, triggerOf } from "./model.ts";

export const labelOf = (island: Island, { id, revision }: Block): string => `${island.name}_${id}.${revision}`;

/** A list of the attribute over the block's instances. */
function each(block: Block, attribute: string): string {
  const address = addressOf(block);
  return block.repetition === undefined ? `[${address}.${attribute}]` : `[for o in ${address} : o.${attribute}]`;
}

function idsOf(block: Block): string {
  return block.kind === "thing" ? each(block, "id") : `flatten(${each(block, "ids")})`;
}

/** Only a lookup that names its things directly is sure to be read after they change. */
export function quotedLookup(blocks: readonly Block[], block: Block): Block | undefined {
  const lookup = earlier(blocks, block, block.link);
  return lookup?.kind === "lookup" && earlier(blocks, lookup, lookup.link)?.kind === "thing" ? lookup : undefined;
}

function argumentsOf(island: Island, blocks: readonly Block[], block: Block): string[] {
  const ids = (id: Block["link"]): string => {
    const other = earlier(blocks, block, id);
    if (other) return idsOf(other);
    return id === "input" && blocks === island.child ? "var.input" : "[]";
  };
  if (block.kind === "call") return [`source = "./${island.name}"`, `input = ${ids(block.link)}`];
  if (block.kind === "lookup") return [`of = ${ids(block.link)}`];
  const [quoted, trigger] = [quotedLookup(blocks, block), triggerOf(blocks, block)];
  return [
    `label = "${labelOf(island, block)}"`,
    `note = ${quoted ? `join(";", ${each(quoted, "labels")})` : '""'}`,
    `generation = ${block.generation}`,
    `links = ${ids(block.link)}`,
    `parents = ${ids(block.parent)}`,
    "lifecycle {",
    ...(block.createFirst ? ["create_before_destroy = true"] : []),
    ...(trigger ? [`replace_triggered_by = [${addressOf(trigger)}]`] : []),
    "}",
  ];
}

function blockText(island: Island, blocks: readonly Block[], block: Block): string {
  const { kind, name, repetition, movedFrom, importId } = block;
  const lines = [
    `${{ thing: 'resource "cloud_thing"', lookup: 'data "cloud_lookup"', call: "module" }[kind]} "${name}" {`,
  ];
  if (typeof repetition === "number") lines.push(`count = ${repetition}`);
  if (Array.isArray(repetition)) lines.push(`for_each = toset(${JSON.stringify(repetition)})`);
  const awaited = earlier(blocks, block, block.dependsOn);
  if (awaited) lines.push(`depends_on = [${addressOf(awaited)}]`);
  lines.push(...argumentsOf(island, blocks, block), "}");
  if (movedFrom) lines.push("moved {", `from = ${movedFrom}`, `to = ${addressOf(block)}`, "}");
  if (importId) lines.push("import {", `to = ${addressOf(block)}`, `id = "${importId}"`, "}");
  return `${lines.join("\n")}\n`;
}

/** The files, with the modules installed both for HCL and for a program. */
export function asHcl(islands: readonly Island[]): Record<string, string> {
  const files: Record<string, string> = {};
  const installed = [];
  for (const island of islands) {
    const { name, root, child } = island;
    const text = (blocks: Block[]): string => blocks.map((block) => blockText(island, blocks, block)).join("");
    files[`${name}.tf`] = text(root);
    files[`${name}/main.tf`] = `variable "input" {}\n${text(child)}output "ids" { value = ${idsOf(child.at(-1))} }\n`;
    const keys = [name, ...root.filter(({ kind }) => kind === "call").map((call) => call.name)];
    installed.push(...keys.map((key) => ({ Key: key, Source: `./${name}`, Dir: name })));
  }
  return { ...files, ".terraform/modules/modules.json": JSON.stringify({ Modules: installed }) };
}
