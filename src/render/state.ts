import { formatInstance } from "../addresses/resource.ts";
import type { ResourceSchema } from "../providers/schema.ts";
import { decodeObject } from "../state/decode.ts";
import type { SchemaTable } from "../state/schema-table.ts";
import { isEmpty, type State, type StateObject, type StateOutput } from "../state/state.ts";
import { sortedMap } from "../values/order.ts";
import { blockHeader, type ListingOptions, listingLayout } from "./change.ts";
import { compareBlock } from "./diff/compare-blocks.ts";
import { compareValues } from "./diff/compare-values.ts";
import { declaredSensitive, pairOf } from "./diff/pair.ts";
import { type ListingLayout, printDiff } from "./diff/print.ts";
import type { ModuleGroup } from "./module-groups.ts";
import { objectsByModule, schemaOf } from "./stored-objects.ts";
import type { Style } from "./style.ts";

/** Every object and output, as `show` prints them. */
export function renderState(state: State, schemas: SchemaTable, style: Style, options: ListingOptions = {}): string {
  if (isEmpty(state)) return "The state file is empty. No resources are represented.\n";
  // As under OpenTofu, a module is set apart only from the objects of the modules that hold it.
  const renderModule = ({ items, children }: ModuleGroup<StateObject>, gap: string): string => {
    const own = items.map((object) => renderObject(object, schemaOf(object, schemas), style, options)).join("\n");
    return (own && gap + own) + children.map((child) => renderModule(child, own ? "\n\n" : gap)).join("");
  };
  const layout = stateLayout(style, options);
  const outputs = [...sortedMap(state.outputs)].map(([name, output]) => `${name} = ${outputText(output, layout)}\n`);
  const objects = renderModule(objectsByModule(state), "");
  return outputs.length === 0 ? objects : `${objects}\n\nOutputs:\n\n${outputs.join("")}`;
}

/** One object, as `state show` prints it. */
export function renderObject(
  object: StateObject,
  schema: ResourceSchema,
  style: Style,
  options: ListingOptions = {},
): string {
  const decoded = decodeObject(object, schema);
  const diff = compareBlock(pairOf(decoded, decoded), schema.block);
  const heading = `# ${formatInstance(object.address)}:${statusNote(object)}`;
  return `${heading}\n${blockHeader(object.address)} ${printDiff(diff, stateLayout(style, options))}\n`;
}

function statusNote({ deposed, tainted }: StateObject): string {
  if (deposed !== undefined) return ` (deposed object ${deposed})`;
  return tainted ? " (tainted)" : "";
}

function outputText({ value, sensitive }: StateOutput, layout: ListingLayout): string {
  const pair = declaredSensitive(pairOf(value, value), sensitive, sensitive);
  return printDiff(compareValues(pair, value.type), layout);
}

function stateLayout(style: Style, options: ListingOptions): ListingLayout {
  return { ...listingLayout(style, options), symbols: false, showUnchanged: true };
}
