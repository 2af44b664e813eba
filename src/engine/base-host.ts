import { formatProvider, type ProviderAddress } from "../addresses/provider.ts";
import { targetOfInstance } from "../addresses/target.ts";
import { hasErrors, type Report, TufaError, throwOrReport } from "../diagnostics/diagnostic.ts";
import type { Provider, ProviderRequest } from "../providers/provider.ts";
import type { FunctionSchema, ProviderSchema, ResourceSchema } from "../providers/schema.ts";
import type { ObjectId, ProviderRecords, State } from "../state/state.ts";
import { cached } from "../support/memoize.ts";
import { objectValue, unknownValue, type Value } from "../values/value.ts";
import { ConcurrencyLimiter } from "./concurrency-limiter.ts";
import { Deferrals, withoutDeferredModules } from "./deferral/deferrals.ts";
import { ProviderDeferral } from "./deferral/provider-deferral.ts";
import { Ephemerals } from "./ephemerals.ts";
import type { Emit } from "./events.ts";
import { Failures } from "./failures.ts";
import { InstanceIndex } from "./instance-index.ts";
import { located } from "./locate.ts";
import { ObjectClient } from "./object-client.ts";
import type { Selection } from "./plan.ts";
import { ProviderActions } from "./provider-actions.ts";
import { recordedGoal, withRecord } from "./provider-records.ts";
import type { Purpose } from "./purpose.ts";
import { resourceSchemaOf } from "./resource-schema.ts";
import { DEFAULT_PARALLELISM, interruption, type Runtime } from "./runtime.ts";
import type { Goal, Host, Outcome, ProviderGoal, Subject } from "./source.ts";

export interface HostSettings {
  readonly purpose: Purpose;
  readonly selection: Selection;
  readonly timestamp?: string;
  readonly deferrals?: Deferrals;
}

/** What the hosts of all phases have in common: providers, the limit on parallel work, and failures. */
export abstract class BaseHost implements Host {
  readonly purpose: Purpose;
  readonly selection: Selection;
  readonly timestamp: string | undefined;
  readonly signal: AbortSignal;
  readonly emit: Emit;
  readonly report: Report;
  readonly deferrals: Deferrals;
  readonly failures = new Failures();
  readonly actions = new ProviderActions(this);
  readonly ephemerals = new Ephemerals(this.failures);
  readonly instances = new InstanceIndex(() => []);
  readonly knownOutputs: ReadonlySet<string> = new Set();
  readonly notes = new Map<string, string>();
  readonly scheduledRemovals: ObjectId[] = [];
  private readonly limiter: ConcurrencyLimiter;
  private readonly schemas = new WeakMap<ProviderRequest, Promise<ProviderSchema>>();
  private readonly configured = new Map<string, Promise<Provider>>();
  /** Spares each of a goal's many objects working out its key. */
  private readonly configuredByGoal = new WeakMap<ProviderGoal, Promise<Provider>>();

  constructor(
    readonly runtime: Runtime,
    settings: HostSettings,
  ) {
    this.purpose = settings.purpose;
    this.selection = settings.selection;
    this.timestamp = settings.timestamp;
    this.deferrals = settings.deferrals ?? new Deferrals();
    this.signal = runtime.signal;
    this.emit = runtime.emit;
    this.report = runtime.report;
    this.limiter = new ConcurrencyLimiter(runtime.parallelism);
  }

  protected abstract answer(goal: Goal): Promise<Outcome>;

  register(goal: Goal): Promise<Outcome> {
    if (this.deferrals.isActive) return this.answerOrDefer(goal);
    return goal.verify ? this.answerAndVerify(goal) : this.answer(goal);
  }

  /** Does work on an object, unless that is deferred or its provider defers it. */
  async unlessDeferred<T>(
    id: ObjectId,
    { provider, dependencies }: Pick<Goal, "provider" | "dependencies">,
    work: () => Promise<T>,
  ): Promise<T | undefined> {
    if (this.deferrals.holdsBack(targetOfInstance(id.address), dependencies)) return undefined;
    try {
      return await work();
    } catch (cause) {
      if (!(cause instanceof ProviderDeferral && this.deferrals.isOpen)) throw cause;
      this.deferrals.defer(cause.deferralOf(id.address, provider.dependencies));
      return undefined;
    }
  }

  pace(): Promise<void> {
    return this.track(this.limiter.pace());
  }

  schema(request: ProviderRequest): Promise<ProviderSchema> {
    return cached(this.schemas, request, () => this.track(this.runtime.pool.schema(request)));
  }

  async call(target: ProviderRequest | ProviderGoal, name: string, args: readonly Value[]): Promise<Value | TufaError> {
    const provider = await ("request" in target ? this.configure(target) : this.track(this.runtime.pool.any(target)));
    const answer = await this.track(provider.callFunction(name, args));
    return hasErrors(answer.diagnostics) ? new TufaError(answer.diagnostics) : answer.value;
  }

  async configuredFunctions(goal: ProviderGoal): Promise<ReadonlyMap<string, FunctionSchema>> {
    const provider = await this.configure(goal);
    return provider.functions ? this.track(provider.functions()) : new Map();
  }

  unconfigured(request: ProviderRequest): Promise<Provider> {
    return this.runtime.pool.any(request);
  }

  recordedProvider(address: ProviderAddress): ProviderGoal | undefined {
    const record = this.state?.recordOf(address);
    return record && recordedGoal(this, address, record);
  }

  async validateProvider(goal: ProviderGoal): Promise<void> {
    const config = await this.providerConfig(goal);
    const answer = await this.runtime.pool.validate(goal.request, config);
    throwOrReport(located(answer.diagnostics, formatProvider(goal.address), goal.locate), this.report);
  }

  async resourceSchema(id: ObjectId, { provider: { request } }: Subject): Promise<ResourceSchema> {
    return resourceSchemaOf(await this.schema(request), { ...id.address, providerSource: request.source });
  }

  /** The way to the configured provider of an object. */
  async client(id: ObjectId, subject: Subject): Promise<ObjectClient> {
    const goal = subject.provider;
    const standIn = this.runtime.standIn?.(id.address, goal);
    // It is never configured, but its objects must still lead back to its request.
    if (standIn && goal.isRecorded && !this.state?.recordOf(goal.address)) await this.record(goal, objectValue([]));
    const provider = await (standIn ?? this.configure(goal));
    const schema = resourceSchemaOf(await this.schema(goal.request), {
      ...id.address,
      providerSource: goal.request.source,
    });
    return new ObjectClient(this.runtime, provider, schema, id, subject);
  }

  /** The provider and the configuration of a goal, worked out shortly before it can have a slot. */
  async prepare(goal: Goal): Promise<[ObjectClient, Value]> {
    await this.track(this.limiter.room());
    return await Promise.all([this.client(goal, goal), this.failures.guard(goal.config())]);
  }

  /**
   * Runs work on one object once a slot is free. The work must not wait for another object. It can release its slot
   * early, when all that is left of it is waiting for its result to be stored.
   */
  withSlot<T>(work: (releaseSlot: () => void) => Promise<T>, isQuick?: () => boolean): Promise<T> {
    const unlessInterrupted = (releaseSlot: () => void): Promise<T> => {
      if (this.signal.aborted) throw interruption();
      return work(releaseSlot);
    };
    return this.track(this.limiter.take(unlessInterrupted, isQuick));
  }

  /**
   * Whether an object has to wait for a slot, and may make calls meanwhile. Any call can reach a remote API in some
   * provider, so whoever lowers the parallelism to spare one gets no call beyond it.
   */
  protected get mayCallAhead(): boolean {
    return this.limiter.areAllTaken && this.runtime.parallelism >= DEFAULT_PARALLELISM && !this.signal.aborted;
  }

  get state(): State | undefined {
    return undefined;
  }

  protected async keepRecords(providers: ProviderRecords): Promise<void> {
    this.state?.apply({ kind: "providers", providers });
  }

  /** Any other failure is recorded here, once for all who wait for it. */
  private passOnDeferral(cause: unknown): Promise<never> {
    return cause instanceof ProviderDeferral ? Promise.reject(cause) : this.failures.guard(Promise.reject(cause));
  }

  private async answerOrDefer(given: Goal): Promise<Outcome> {
    const goal = { ...given, dependencies: withoutDeferredModules(given.dependencies) };
    const answer = (): Promise<Outcome> => this.answerAndVerify(goal);
    const outcome = await (goal.skipped ? answer() : this.unlessDeferred(goal, given, answer));
    return outcome ?? { status: "deferred", value: unknownValue() };
  }

  private async answerAndVerify(goal: Goal): Promise<Outcome> {
    const outcome = await this.answer(goal);
    await goal.verify?.(outcome);
    return outcome;
  }

  protected async providerConfig(goal: ProviderGoal): Promise<Value> {
    const config = await goal.config();
    this.runtime.secrets.addMarked(config);
    this.runtime.secrets.addDeclared(config, (await this.schema(goal.request)).config);
    return config;
  }

  private async record(goal: ProviderGoal, config: Value): Promise<void> {
    const records = this.state && withRecord(this.state, goal, config);
    if (records) await this.track(this.keepRecords(records));
  }

  /** Sees all work that waits on a provider. */
  protected track<T>(work: Promise<T>): Promise<T> {
    return work;
  }

  configure(goal: ProviderGoal): Promise<Provider> {
    const known = this.configuredByGoal.get(goal);
    if (known) return known;
    const name = formatProvider(goal.address);
    const key = `${name} ${goal.request.version ?? goal.request.file ?? ""} ${goal.variant ?? ""}`;
    const start = async (): Promise<Provider> => {
      const config = await this.providerConfig(goal);
      const mayHaveChanged = goal.dependencies.length > 0;
      const answer = await this.track(this.runtime.pool.configure(key, goal.request, config, mayHaveChanged));
      // Some providers take what is unknown for missing, and fail where they could have deferred.
      if (this.deferrals.isOpen && config.hasUnknown && hasErrors(answer.diagnostics)) {
        throw new ProviderDeferral("provider_config_unknown", (diagnostics) => located(diagnostics, name, goal.locate));
      }
      throwOrReport(located(answer.diagnostics, name, goal.locate), this.report);
      if (goal.isRecorded) await this.record(goal, config);
      return answer.provider;
    };
    const provider = cached(this.configured, key, () => start().catch((cause) => this.passOnDeferral(cause)));
    this.configuredByGoal.set(goal, provider);
    return provider;
  }
}
