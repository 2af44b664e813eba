import { formatInstance, type InstanceAddress } from "../../addresses/resource.ts";
import type { Provider, RemoteObject } from "../../providers/provider.ts";
import { blockType } from "../../providers/schema.ts";
import type { State } from "../../state/state.ts";
import { unknownValue, type Value } from "../../values/value.ts";
import { BaseHost, type HostSettings } from "../base-host.ts";
import { InstanceIndex } from "../instance-index.ts";
import type { ObjectClient } from "../object-client.ts";
import { unread } from "../objects/read.ts";
import { storedOutcome, unchanged } from "../outcome.ts";
import type { Reason, ResourceChange } from "../plan.ts";
import { ON_DEMAND } from "../purpose.ts";
import type { Passes } from "../refresh/passes.ts";
import { type IsHarmless, Refresher } from "../refresh/refresher.ts";
import type { Runtime } from "../runtime.ts";
import { replaceRequests } from "../selection.ts";
import type { Goal, Outcome, Planned, ProviderGoal } from "../source.ts";
import { type Draft, NO_BOOKKEEPING, type Observer } from "./draft.ts";
import { type InstanceRequest, needsNoChange, outcomeOf, planManaged } from "./plan-managed.ts";

/** Answers a source while planning, in any mode. */
export class PlanHost extends BaseHost {
  override readonly instances: InstanceIndex;
  /** Every instance that the source has, by its address, whether or not it is selected. */
  readonly declared = new Map<string, InstanceAddress>();
  /** The goals that have a destroy provisioner. */
  readonly provisioned: Goal[] = [];
  readonly refresher: Refresher;
  readonly skipsRefresh: boolean;
  readonly isToReplace: (address: InstanceAddress) => boolean;

  constructor(
    runtime: Runtime,
    settings: HostSettings,
    readonly draft: Draft,
    replace: readonly InstanceAddress[],
    passes: Passes,
  ) {
    super(runtime, settings);
    this.refresher = new Refresher(this, passes);
    this.skipsRefresh = passes.mode === "none";
    this.instances = InstanceIndex.of(draft.storedState);
    this.isToReplace = replaceRequests(replace);
  }

  override configure(goal: ProviderGoal): Promise<Provider> {
    const provider = super.configure(goal);
    this.refresher.readAhead?.begin(goal, provider);
    return provider;
  }

  /** Has the draft observe an object, and then does the work. It takes slots as it needs them, so none may be held. */
  async withObserved<T>(
    client: ObjectClient,
    work: (now: RemoteObject) => Promise<T>,
    isHarmless?: IsHarmless,
  ): Promise<T> {
    const observer: Observer = (_, stored, origin) => this.refresher.observe({ client, stored, origin }, isHarmless);
    try {
      return await work(await this.draft.observe(client, observer));
    } finally {
      this.refresher.scheduler.release(client);
    }
  }

  /** Runs work that adds the object's change to the draft, with a slot. */
  planWithSlot<T>(client: ObjectClient, work: () => Promise<T>): Promise<T> {
    const isUnplanned = (): boolean => !this.draft.changes.some(({ address }) => address === client.address);
    return this.refresher.withSlot(client, work, isUnplanned);
  }

  override get state(): State {
    return this.draft.priorState;
  }

  protected async answer(goal: Goal): Promise<Outcome> {
    const { address } = goal;
    const name = formatInstance(address);
    this.declared.set(name, address);
    this.draft.claim(goal);
    if (goal.skipped) {
      this.draft.pending.decide({ address }, false);
      return storedOutcome(this.draft.priorState.get({ address }), await this.resourceSchema(goal, goal));
    }
    if (address.mode === "managed") return this.purpose === "plan" ? this.plan(goal) : this.observe(goal);

    const [client, config] = await this.prepare(goal);
    return await this.refresher.calmly(client, () =>
      address.mode === "data" ? this.read(client, goal, config) : this.open(client, goal, config),
    );
  }

  /** The configuration is worked out only once the object has been read, so that it is not held for long. */
  private async plan(goal: Goal): Promise<Outcome> {
    if (goal.hasDestroyProvisioner) this.provisioned.push(goal);
    const stored = this.draft.storedState.get(goal);
    let preparing: Promise<[ObjectClient, InstanceRequest]> | undefined;
    const prepared = (): Promise<[ObjectClient, InstanceRequest]> => {
      preparing ??= this.prepare(goal).then(([client, config]) => {
        if (this.mayCallAhead) client.validateAhead(config);
        return [client, { goal, config, replaceRequested: this.isToReplace(goal.address) }];
      });
      return preparing;
    };
    const plan = async (): Promise<Outcome> => {
      const [client, request] = await prepared();
      const work = (): Promise<ResourceChange> => planManaged(this.draft, client, request);
      const isImport = !stored && goal.importId !== undefined;
      return outcomeOf(await (isImport ? this.refresher.calmly(client, work) : this.planWithSlot(client, work)));
    };
    if (!stored) return plan();
    const isHarmless: IsHarmless = async (now) => {
      const [client, request] = await prepared();
      return !stored.tainted && this.withSlot(() => needsNoChange(client, now, request));
    };
    return this.withObserved(await this.client(goal, goal), plan, isHarmless);
  }

  private async observe(goal: Goal): Promise<Outcome> {
    const client = await this.client(goal, goal);
    const { value } = await this.withObserved(client, async (now) => now);
    // Its arguments are not evaluated, so nothing can say that a secret in it has ceased to be one.
    if (this.purpose === "plan-refresh") this.runtime.secrets.addRetained(value, client.absent.value);
    this.draft.declaredDependencies.push({ id: client.id, dependencies: goal.dependencies, isSettled: false });
    const { createBeforeDestroy } = goal;
    if (createBeforeDestroy !== undefined) this.draft.amend(client, { createBeforeDestroy });
    if (value.kind !== "null") return unchanged(value);
    // What is still to be destroyed may be reached through a provider that is configured from this one's arguments.
    if (ON_DEMAND.has(this.purpose)) return unchanged(unread(client, await goal.config()));
    return unchanged(unknownValue(blockType(client.schema.block)));
  }

  private whyLater(goal: Goal, config: Value): Reason | undefined {
    if (config.hasUnknown) return "read_because_config_unknown";
    const isHeldBack = this.purpose === "plan" && this.draft.pending.holdBack(goal.address, goal.waitFor ?? []);
    return isHeldBack ? "read_because_dependency_pending" : undefined;
  }

  private async read(client: ObjectClient, goal: Goal, config: Value): Promise<Outcome> {
    const { draft } = this;
    const before = client.absent.value;
    const later = (reason: Reason, after: Value): Planned => {
      if (this.purpose !== "plan") return unchanged(after);
      draft.add(client, { action: "read", reason, before, after, dependencies: goal.dependencies });
      return { status: "planned", action: "read", before, value: after };
    };

    // The plan holds the configuration of what is read later, which no provider has validated yet.
    client.refuseEphemeral(config);
    draft.priorState.remove(client.id);
    const reason = this.whyLater(goal, config);
    if (reason) return later(reason, unread(client, config));
    const { value, problem } = await this.refresher.readData(client, config, goal.forCheck);
    if (problem === undefined) draft.remember(client, { value }, NO_BOOKKEEPING);
    return goal.forCheck ? { ...later("read_because_check_nested", value), problem } : unchanged(value);
  }

  private async open(client: ObjectClient, goal: Goal, config: Value): Promise<Outcome> {
    const nothing = client.absent.value;
    if (this.purpose === "plan") this.draft.add(client, { action: "open", before: nothing, after: nothing });
    const isLater = this.whyLater(goal, config) !== undefined;
    return unchanged(isLater ? this.ephemerals.unopened(client, config) : await this.ephemerals.open(client, config));
  }
}
