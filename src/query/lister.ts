import { displayProviderSource } from "../addresses/provider-source.ts";
import { formatKey, type InstanceKey } from "../addresses/resource.ts";
import { blockReferences, rangeOfPath } from "../config/block-references.ts";
import type { ListBlock } from "../config/declarations.ts";
import { decodeBlock } from "../config/decode-block.ts";
import { fail, throwOrReport } from "../diagnostics/diagnostic.ts";
import { located } from "../engine/locate.ts";
import type { Reference, Scope } from "../expressions/scope.ts";
import type { ListedObject, Provider } from "../providers/provider.ts";
import type { BlockSchema } from "../providers/schema.ts";
import { markSensitive } from "../providers/schema-values.ts";
import { linkOf, referencesOf } from "../sources/hcl/graph/link.ts";
import { bindProvider } from "../sources/hcl/graph/providers.ts";
import { countOf, flagOf } from "../sources/hcl/repetition.ts";
import { expand } from "../sources/hcl/run/expand.ts";
import { aggregate } from "../sources/hcl/run/expansion.ts";
import type { ModuleInstance } from "../sources/hcl/run/module-instance.ts";
import { boundProvider } from "../sources/hcl/run/provider-goals.ts";
import { didYouMean } from "../support/suggest.ts";
import { impliedFromJsonText } from "../values/json.ts";
import { unmarkDeep } from "../values/marks.ts";
import { dynamicType } from "../values/type.ts";
import { objectValue, stringValue, tupleValue, type Value } from "../values/value.ts";

/** As in Terraform. */
const DEFAULT_LIMIT = 100;

/** What one instance of a list block found. */
export interface Listing {
  readonly block: ListBlock;
  /** `list.aws_iam_role.all["x"]` */
  readonly address: string;
  readonly config: Value;
  /** With their sensitive marks. */
  readonly objects: readonly ListedObject[];
  /** Of the objects. */
  readonly schema: BlockSchema;
  readonly provider: Provider;
}

interface BlockResult {
  readonly listings: readonly Listing[];
  /** What `list.TYPE.NAME` means to other list blocks. */
  readonly value: Value;
}

/** Runs list blocks in the root module. Each runs once, after those that it refers to. */
export class Lister {
  private readonly results = new Map<ListBlock, BlockResult>();

  /** `blocks` are by `TYPE.NAME`. With `needsObjects`, every list is asked for attributes. */
  constructor(
    private readonly root: ModuleInstance,
    private readonly blocks: ReadonlyMap<string, ListBlock>,
    private readonly needsObjects: boolean,
  ) {}

  async all(): Promise<Listing[]> {
    const listings: Listing[] = [];
    for (const block of this.blocks.values()) listings.push(...(await this.run(block, [])).listings);
    return listings;
  }

  private async run(block: ListBlock, waiting: readonly ListBlock[]): Promise<BlockResult> {
    if (waiting.includes(block)) fail("Cycle", `list.${block.type}.${block.name} needs its own results.`, block.range);
    const result = this.results.get(block) ?? (await this.compute(block, [...waiting, block]));
    this.results.set(block, result);
    return result;
  }

  private async compute(block: ListBlock, waiting: readonly ListBlock[]): Promise<BlockResult> {
    const { root } = this;
    const { host, graph } = root.evaluation;
    const { providerSource: source } = block;
    const binding = { ...bindProvider(root.graph, source, block.provider), request: graph.request([], source) };
    const schemas = await host.schema(binding.request);
    const [configSchema, schema] = [schemas.list?.(block.type)?.block, schemas.resource("managed", block.type)?.block];
    if (!configSchema || !schema) {
      fail(
        "Invalid list resource",
        `The provider ${displayProviderSource(source)} cannot list ${block.type}.`,
        block.range,
      );
    }
    const { body, count, forEach, limit, includeResource } = block;
    const own = referencesOf([count, forEach, limit, includeResource, block.provider.key]);
    const scope = await this.scopeFor([...blockReferences(body, configSchema).references, ...own], waiting);
    const expansion = await expand(root, block, undefined, scope);
    if (!expansion.isKnown) fail("Invalid list block", "Its count or for_each must be known.", block.range);

    const listings = new Map<InstanceKey, Listing>();
    for (const [key, inner] of expansion.scopes) {
      const config = await root.evaluation.functions.withAnswers(() => decodeBlock(body, configSchema, inner));
      const provider = await host.configure(await boundProvider(root, binding, inner));
      const request = { block, address: `list.${block.type}.${block.name}${formatKey(key)}`, config, schema, provider };
      listings.set(key, { ...request, objects: await this.list(request, inner) });
    }
    const values = new Map([...listings].map(([key, listing]) => [key, listingValue(listing)]));
    return { listings: [...listings.values()], value: aggregate(expansion, values, dynamicType) };
  }

  private async list(
    { block, address, config, schema, provider }: Omit<Listing, "objects">,
    scope: Scope,
  ): Promise<ListedObject[]> {
    const { root } = this;
    const { type, body, range, limit: most, includeResource: included } = block;
    const limit = most ? countOf(await root.evaluate(most, scope), most.range, "limit") : DEFAULT_LIMIT;
    const isIncluded = included
      ? flagOf("include_resource", await root.evaluate(included, scope), included.range)
      : false;
    if (config.hasUnknown || limit === undefined || isIncluded === undefined || !provider.list) {
      fail("Invalid list block", `${address} needs a value that is not known without an apply.`, range);
    }
    const withObjects = isIncluded || this.needsObjects;
    const { diagnostics, objects } = await provider.list({ type, config: unmarkDeep(config), limit, withObjects });
    const placed = located(diagnostics, address, (path) => (path.length > 0 ? rangeOfPath(body, path) : range));
    throwOrReport(placed, root.evaluation.host.report);
    return objects.map((object) => ({ ...object, value: markSensitive(object.value, schema) }));
  }

  /** The root module's scope and the other lists, once all that the references name has been worked out. */
  private async scopeFor(references: readonly Reference[], waiting: readonly ListBlock[]): Promise<Scope> {
    const { root } = this;
    await root.follow(references.flatMap((each) => (each.root === "list" ? [] : (linkOf(root.graph, each) ?? []))));
    for (const each of references) if (each.root === "list") await this.run(this.named(each), waiting);
    const lookup: Scope["lookup"] = (reference) => {
      const value = reference.root === "list" ? this.results.get(this.named(reference))?.value : undefined;
      return value ? { value, consumed: 2 } : root.scope.lookup(reference);
    };
    return { ...root.scope, lookup };
  }

  private named({ steps, range }: Reference): ListBlock {
    const name = steps.slice(0, 2).join(".");
    const detail = `There is no list.${name}.${didYouMean(name, this.blocks.keys())}`;
    return this.blocks.get(name) ?? fail("Reference to undeclared list", detail, range);
  }
}

function listingValue({ objects }: Listing): Value {
  const data = objects.map(({ displayName, identity, value }) =>
    objectValue([
      ["display_name", stringValue(displayName)],
      ["identity", impliedFromJsonText(identity.json)],
      ["state", value],
    ]),
  );
  return objectValue([["data", tupleValue(data)]]);
}
