import { isDeepStrictEqual } from "node:util";
import { warning } from "../../diagnostics/diagnostic.ts";
import { APPLYING, PLANNING } from "../../engine/purpose.ts";
import type { Host, ProviderGoal, Removal } from "../../engine/source.ts";
import { decodeObject } from "../../state/decode.ts";
import type { StateObject } from "../../state/state.ts";
import { addressOf } from "../addresses.ts";
import { reveal, UNKNOWN } from "../properties/properties.ts";
import { attributesOf, listed, type ObjectAttributes, RESOURCE_SCHEMA } from "../provider/attributes.ts";
import { operationOn } from "../provider/hooked.ts";
import type { DeletionOptions } from "../provider/options.ts";
import { pluginOf } from "../provider/provider.ts";
import { type ObjectRecord, type PluginRecord, recordOf, type Vault } from "../provider/record.ts";
import { BUILTIN_PLUGIN, DYNAMIC_PLUGIN, pluginName } from "../provider/request.ts";
import { formatUrn, parseUrn } from "../urn.ts";
import type { DeploymentContext } from "./context.ts";
import { ImpliedDeletions } from "./deleted-with.ts";
import { hasDeleteHooks } from "./hooks.ts";
import type { Providers } from "./providers.ts";
import type { ResourceNode } from "./resource-tree.ts";

/** Says how to be rid of each object that a run does not want. */
export class Removals {
  /** The run's custom resources by type and ID, once it has declared them all. */
  private byId: Map<string, ResourceNode[]> | undefined;
  private readonly implied: ImpliedDeletions;

  constructor(
    private readonly host: Host,
    private readonly providers: Providers,
    private readonly vault: Vault,
  ) {
    this.implied = new ImpliedDeletions(host);
  }

  /** `context` is absent if the program is not run. `isFinal` says that it has declared everything. */
  async of(object: StateObject, context: DeploymentContext | undefined, isFinal: boolean): Promise<Removal> {
    const record = recordOf(object);
    const attributes = attributesOf(decodeObject(object, RESOURCE_SCHEMA));
    const { protect, retain, urn, deletedWith, hooks: binding } = record;
    const forget = isFinal && context && (await this.isStillUsed(context, record, attributes));
    const pulumiDeletion: DeletionOptions = {
      hooks: binding && context?.hooks.around(binding),
      isImplied: deletedWith !== undefined && this.implied.covers(object, deletedWith, context?.tree, isFinal),
    };
    if (binding && context && !forget && !retain) {
      if (APPLYING.has(this.host.purpose)) context.hooks.requireForDeletion(urn, binding);
      if (isFinal && this.host.purpose === "plan") {
        const operation = operationOn(urn, attributes, undefined);
        for (const moment of ["before", "after"] as const) await context.hooks.run(moment, binding, operation);
      }
    }
    const provider = await this.providerFor(record.provider);
    // Which hooks the program has, and what an object is deleted with, is known only when it has ended.
    const mayGoFirst = record.isPreviewed && !hasDeleteHooks(binding) && deletedWith === undefined;
    return {
      provider,
      options: { pulumiDeletion },
      forget,
      retain,
      mayGoFirst,
      preventDestroy: protect,
      protection: "protect",
    };
  }

  /**
   * Whether the program has the same object under another name, or reads it with `get`. An API that finds an object
   * where it was asked to create one gives a renamed or replaced resource the ID that it had before.
   */
  private async isStillUsed(
    { tree }: DeploymentContext,
    record: ObjectRecord,
    { id, inputs }: ObjectAttributes,
  ): Promise<boolean> {
    const successor = tree.find(record.urn);
    const plugin = pluginName(record.provider.request);
    if (successor && !successor.action) {
      const isComponent = successor.id === undefined;
      if (isComponent ? plugin === BUILTIN_PLUGIN : successor.id === id || successor.id === UNKNOWN) return true;
    }
    for (const twin of this.twinsOf(tree.all(), parseUrn(record.urn).type, id)) {
      // In a rehearsal, what is yet to be created has only borrowed its ID.
      if (twin.action && !this.host.state?.get({ address: addressOf(twin.urn) })) continue;
      // Some IDs are unique only within a parent or a region, and those of dynamic resources are often made up.
      const isTelling = plugin !== DYNAMIC_PLUGIN && !twin.isLongStanding;
      const isAlike = isTelling || isDeepStrictEqual(reveal(listed(twin.inputs)), reveal(inputs));
      if (!isAlike || !twin.provider || !(await this.reaches(twin.provider, record.provider))) continue;
      const detail =
        `The old object of ${record.urn} is not deleted, because ${formatUrn(twin.urn)} now has its ID "${id}". ` +
        "If they are different objects after all, delete the old one by hand.";
      this.host.report(warning("Object is still in use", detail));
      return true;
    }
    return false;
  }

  private twinsOf(resources: Iterable<ResourceNode>, type: string, id: string): readonly ResourceNode[] {
    if (!this.byId) {
      this.byId = new Map();
      for (const resource of resources) {
        const key = `${resource.urn.type} ${resource.id}`;
        if (resource.id !== undefined) this.byId.set(key, [...(this.byId.get(key) ?? []), resource]);
      }
    }
    return this.byId.get(`${type} ${id}`) ?? [];
  }

  /** The plan hands an object to its provider's successor, if that can reach it. The apply then finds that recorded. */
  private async providerFor(record: PluginRecord): Promise<ProviderGoal> {
    const successor = PLANNING.has(this.host.purpose) ? this.providers.successorOf(record) : undefined;
    if (successor && (await this.reaches(successor, record))) return successor;
    return this.providers.goalFor({ ...record, config: await this.vault.settingsOf(record) });
  }

  private async reaches(provider: ProviderGoal, record: PluginRecord): Promise<boolean> {
    return provider.request.source === record.request.source && (await pluginOf(this.host, provider)).reaches(record);
  }
}
