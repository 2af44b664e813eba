import { formatInstance } from "../../addresses/resource.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { isReplace } from "../../engine/actions.ts";
import { actionOf } from "../../engine/outcome.ts";
import { BUILDING } from "../../engine/purpose.ts";
import { admits } from "../../engine/selection.ts";
import type { Host, Outcome, ProviderGoal } from "../../engine/source.ts";
import type { Decoded } from "../../providers/rpc/protobuf.ts";
import { sortStrings } from "../../values/order.ts";
import { refuseFeature } from "../project/project.ts";
import { attributesOf, attributesValue } from "../provider/attributes.ts";
import { Objection } from "../provider/plugin.ts";
import { type Bag, hasSecret, UNKNOWN, withSecrets } from "../provider/properties.ts";
import { pluginOf } from "../provider/provider.ts";
import { formatUrn, type Urn } from "../provider/urn.ts";
import { addressOf, lineageUnder, PROVIDER_TYPE_PREFIX, STACK_TYPE } from "./addresses.ts";
import { type Aliased, aliasesOf } from "./aliases.ts";
import { type AssetPlaces, withHashes } from "./assets.ts";
import { type INVOKE, type READ_RESOURCE, type REGISTER_RESOURCE, type Registration, SKIPPED } from "./messages.ts";
import { optionsFor, refuseUnsupportedOptions } from "./options.ts";
import { type Providers, packageOf, type StackName } from "./providers.ts";

const BUILTIN_PACKAGE = "pulumi";
const GET_RESOURCE = "pulumi:pulumi:getResource";
/** Providers are not stored by themselves, so they need no ID of their own. */
const PROVIDER_ID = "provider";

type Registered = Decoded<typeof REGISTER_RESOURCE.response>;

/** A resource of any kind that the program has declared. Only a custom one is known to the engine. */
interface Entry extends Aliased {
  /** The managed resources behind it, transitively, and once it has been answered, itself if it is one. */
  dependencies: readonly string[];
  readonly protect?: boolean;
  readonly retain?: boolean;
  /** References to the providers for its children, by package. */
  readonly providers: ReadonlyMap<string | undefined, string | undefined>;
  id?: string;
  outputs: Bag;
  deletesFirst?: boolean;
}

/** The resources of one run of a program. */
export class Deployment {
  /** Undefined until the program has given them. */
  stackOutputs: Bag | undefined;
  private readonly entries = new Map<string, Entry>();
  /** The URN at each address. */
  private readonly managed = new Map<string, string>();
  /** Those that the selection leaves out, and that do not exist. */
  private readonly unmade = new Set<string>();
  private managesSecrets = false;

  constructor(
    private readonly host: Host,
    private readonly stack: StackName,
    private readonly providers: Providers,
    private readonly places: AssetPlaces,
  ) {}

  /** Whether the state is to hold a secret input or output. */
  get holdsSecrets(): boolean {
    return this.managesSecrets || hasSecret(this.stackOutputs ?? {});
  }

  async register(request: Registration): Promise<Registered> {
    const entry = this.declare(request);
    const urn = formatUrn(entry.urn);
    refuseUnsupportedOptions(request, urn);
    if (!request.custom) return { urn, outputs: {} };

    const inputs = await withHashes(request.inputs ?? {}, this.places);
    if (!entry.urn.type.startsWith(PROVIDER_TYPE_PREFIX)) return this.manage(entry, request, inputs);
    this.providers.addExplicit(entry.urn, request, inputs, entry.dependencies);
    entry.id = PROVIDER_ID;
    entry.outputs = inputs;
    return { urn, id: PROVIDER_ID, outputs: inputs };
  }

  registerOutputs(urn: string, outputs: Bag): void {
    const entry = this.entry(urn);
    if (entry.urn.type === STACK_TYPE) this.stackOutputs = outputs;
    if (entry.id === undefined) entry.outputs = outputs;
  }

  async read(request: Decoded<typeof READ_RESOURCE.request>): Promise<Registered> {
    const entry = this.declare(request);
    const urn = formatUrn(entry.urn);
    const provider = this.providerOf(entry, request);
    entry.id = request.id;
    if (entry.id !== UNKNOWN) {
      const state = await withHashes(request.inputs ?? {}, this.places);
      const outputs = await (await pluginOf(this.host, provider)).get(urn, entry.id ?? "", state);
      entry.outputs = withSecrets(outputs, request.secretOutputs ?? []);
    }
    return { urn, outputs: entry.outputs };
  }

  /** A plugin's objection is returned, since the program may want to catch it. */
  async invoke(request: Decoded<typeof INVOKE.request>): Promise<Bag | Objection> {
    const { token = "", args = {} } = request;
    if (token === GET_RESOURCE) {
      const { urn, id = "", outputs } = this.entry(String(args.urn));
      return { urn: formatUrn(urn), id: id === UNKNOWN ? "" : id, state: outputs };
    }
    if (packageOf(token) === BUILTIN_PACKAGE) refuseFeature(token, "the program");
    const plugin = await pluginOf(this.host, this.providers.choose(token, request));
    return plugin.invoke(token, await withHashes(args, this.places)).catch(objectionIn);
  }

  private declare(request: Registration): Entry {
    const { type = "", name = "" } = request;
    const parent = request.parent ? this.entry(request.parent) : undefined;
    const urn: Urn = { ...this.stack, parents: lineageUnder(parent?.urn), type, name };
    const text = formatUrn(urn);
    if (this.entries.has(text))
      fail("Duplicate resource", `The program declares ${text} twice. Give each its own name.`);
    const used = (request.dependencies ?? []).map((each) => this.entries.get(each));
    const entry: Entry = {
      urn,
      aliases: aliasesOf(urn, request, parent),
      dependencies: union([parent, ...used].map((each) => each?.dependencies ?? [])),
      protect: request.protect ?? parent?.protect,
      retain: request.retainOnDelete ?? parent?.retain,
      providers: new Map([
        ...(parent?.providers ?? []),
        ...(request.providers ?? []).map(({ key, value }) => [key, value] as const),
      ]),
      outputs: {},
    };
    this.entries.set(text, entry);
    return entry;
  }

  private async manage(entry: Entry, request: Registration, inputs: Bag): Promise<Registered> {
    const { host } = this;
    const urn = formatUrn(entry.urn);
    const address = addressOf(entry.urn);
    const name = this.reserve(formatInstance(address), urn);
    const provider = this.providerOf(entry, request);
    const skipped = !admits(host.selection, address);
    if (!skipped) this.refuseUnmade(name, entry.dependencies);

    const given = optionsFor(urn, request, inputs);
    const deleteBeforeReplace = this.losesAnInput(request) || given.deleteBeforeReplace;
    const { protect, retain } = entry;
    const outcome = await host.register({
      address,
      provider,
      options: {
        pulumi: {
          ...given,
          deleteBeforeReplace,
          isPreview: host.purpose !== "apply",
          plannedAt: host.timestamp,
        },
      },
      config: async () => attributesValue({ inputs, protect, retain }),
      dependencies: entry.dependencies,
      skipped,
      previous: entry.aliases.map(addressOf),
      preventDestroy: protect,
      protection: "protect",
      importId: request.importId || undefined,
      verify: async (result) => refuseReplacingImport(name, request, result),
    });

    const { id, outputs } = attributesOf(outcome.value);
    this.managesSecrets ||= hasSecret([inputs, outputs]) || Boolean(request.secretOutputs?.length);
    if (skipped && id === UNKNOWN) this.unmade.add(name);
    entry.dependencies = [...entry.dependencies, name];
    entry.deletesFirst = actionOf(outcome) === "delete-then-create";
    entry.id = id;
    // In an apply, the SDK lets an input stand for an output that is missing. In a preview it would be unknown.
    entry.outputs = actionOf(outcome) === "no-op" && id !== UNKNOWN ? { ...inputs, ...outputs } : outputs;
    return {
      urn,
      id: id === UNKNOWN ? "" : id,
      outputs: entry.outputs,
      result: this.unmade.has(name) ? SKIPPED : undefined,
    };
  }

  /** What is made from an object that is deleted ahead of its replacement cannot outlive that object. */
  private losesAnInput({ inputDependencies = [] }: Registration): boolean {
    return inputDependencies.some(({ value }) => value?.urns?.some((urn) => this.entries.get(urn)?.deletesFirst));
  }

  private providerOf(entry: Entry, request: Registration): ProviderGoal {
    const { type } = entry.urn;
    if (packageOf(type) === BUILTIN_PACKAGE) refuseFeature(type, formatUrn(entry.urn));
    const provider = this.providers.choose(type, {
      ...request,
      provider: request.provider || entry.providers.get(packageOf(type)),
    });
    entry.dependencies = union([entry.dependencies, provider.dependencies]);
    return provider;
  }

  private reserve(address: string, urn: string): string {
    const other = this.managed.get(address);
    if (other) fail("Duplicate resource", `${other} and ${urn} would both be ${address}. Rename one of them.`);
    this.managed.set(address, urn);
    return address;
  }

  private refuseUnmade(name: string, dependencies: readonly string[]): void {
    const missing = BUILDING.has(this.host.purpose) && dependencies.find((each) => this.unmade.has(each));
    if (missing)
      fail("Selection is incomplete", `${name} depends on ${missing}, which does not exist yet. Select that too.`);
  }

  private entry(urn: string): Entry {
    return this.entries.get(urn) ?? fail("Unknown resource", `The program refers to ${urn}, and has not declared it.`);
  }
}

export function union(lists: readonly (readonly string[])[]): string[] {
  return sortStrings([...new Set(lists.flat())]);
}

function objectionIn(cause: unknown): Objection {
  if (cause instanceof Objection) return cause;
  throw cause;
}

function refuseReplacingImport(name: string, { importId }: Registration, outcome: Outcome): void {
  const action = actionOf(outcome);
  if (!importId || !isReplace(action)) return;
  const detail = `${name} has the import option, and the plan would replace it. Make its inputs match the object, or remove the option.`;
  fail("Imported resource would be replaced", detail);
}
