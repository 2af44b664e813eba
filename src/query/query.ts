// `tufa query`: finds existing objects with the `list` blocks of the root module's query files.
import { type ListBlock, providerKey } from "../config/declarations.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import { StateHost } from "../engine/state-host.ts";
import type { ListedObject } from "../providers/provider.ts";
import { generateConfig, generateImport } from "../render/generated-config.ts";
import { acceptableBlock } from "../sources/hcl/generated-block.ts";
import { HclRun } from "../sources/hcl/hcl-run.ts";
import type { ModuleInstance } from "../sources/hcl/run/module-instance.ts";
import { impliedFromJsonText } from "../values/json.ts";
import type { Value } from "../values/value.ts";
import type { Context } from "../workspace/context.ts";
import { generatedFile } from "../workspace/plans/generate-config.ts";
import { openProject, withProjectState } from "../workspace/project.ts";
import type { VariableInput } from "../workspace/variables.ts";
import { Lister, type Listing } from "./lister.ts";

export interface QueryOptions {
  readonly variables?: readonly VariableInput[];
  /** A new file for a resource block and an import block for each object. */
  readonly generateConfigOut?: string;
}

export interface FoundObject extends ListedObject {
  readonly generated?: { readonly resource: string; readonly import: string };
}

export interface QueryResult extends Pick<Listing, "address" | "config"> {
  readonly type: string;
  readonly objects: readonly FoundObject[];
}

/** Reads the state, for providers that are configured from it, and changes nothing. */
export async function query(context: Context, { variables, generateConfigOut }: QueryOptions): Promise<QueryResult[]> {
  const writeGenerated = generateConfigOut ? generatedFile(context, generateConfigOut) : undefined;
  const project = await openProject(context, { variables, unset: "ask", withQueries: true });
  const blocks = project.config.root.module.lists;
  if (blocks.size === 0)
    fail("No list blocks", "A query needs a list block, in a file whose name ends in .tfquery.hcl.");
  const host = new StateHost(project.runtime, await withProjectState(context, project, {}, ({ state }) => state));
  const run = project.source.open?.(host);
  if (!(run instanceof HclRun)) fail("Unsupported command", "A query needs a root module in HCL.");
  const listing = run.root().then((root) => findObjects(root, blocks, writeGenerated !== undefined));
  const results = await host.failures.guard(listing).catch(() => []);
  host.failures.throwIfAny();
  const generated = results.flatMap(({ objects }) => objects.flatMap((object) => object.generated ?? []));
  writeGenerated?.(generated.flatMap((each) => [each.resource, each.import]));
  return results;
}

async function findObjects(
  root: ModuleInstance,
  blocks: ReadonlyMap<string, ListBlock>,
  generates: boolean,
): Promise<QueryResult[]> {
  const results: QueryResult[] = [];
  const listings = await new Lister(root, blocks, generates).all();
  for (const listing of listings) {
    const { address, config, block } = listing;
    const position = listings.filter((other) => other.block === block).indexOf(listing);
    const stem = block.count || block.forEach ? `${block.name}_${position}` : block.name;
    const objects = listing.objects.map(async (object, index) =>
      generates ? { ...object, generated: await generate(root, listing, object, `${stem}_${index}`) } : object,
    );
    results.push({ address, config, type: block.type, objects: await Promise.all(objects) });
  }
  return results;
}

async function generate(
  root: ModuleInstance,
  { block, schema, provider }: Listing,
  { value, identity }: ListedObject,
  name: string,
): Promise<FoundObject["generated"]> {
  const address = { module: [], mode: "managed", type: block.type, name, key: undefined } as const;
  const reference = providerKey(block.provider);
  const write = (object: Value): string => generateConfig(address, reference, object, schema);
  const { text } = await acceptableBlock(value, write, { address, schema, provider, functions: root.scope });
  return { resource: text, import: generateImport(address, reference, impliedFromJsonText(identity.json)) };
}
