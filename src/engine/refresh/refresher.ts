import { setTimeout as sleep } from "node:timers/promises";
import { ignoreFailure } from "../../diagnostics/causes.ts";
import { TufaError } from "../../diagnostics/diagnostic.ts";
import type { ObjectAnswer, RemoteObject } from "../../providers/provider.ts";
import { formatObjectId, type State, type StateObject } from "../../state/state.ts";
import { identical } from "../../values/equality.ts";
import type { Value } from "../../values/value.ts";
import type { BaseHost } from "../base-host.ts";
import type { ObjectClient } from "../object-client.ts";
import { acceptRead, load, type Observation, type Reading, readData } from "../objects/read.ts";
import type { OutputChange, ResourceChange } from "../plan.ts";
import { QuickTypes } from "../quick-types.ts";
import { interruption } from "../runtime.ts";
import type { Run } from "../source.ts";
import { objectsBehind } from "./causes.ts";
import { isSameObject, onlyFillsNulls } from "./drift.ts";
import { type FirstRead, hasObject, type ReadRequest } from "./first-read.ts";
import type { Passes } from "./passes.ts";
import { ReadAhead } from "./read-ahead.ts";
import { ReadScheduler } from "./scheduler.ts";
import { ORDINARY_PACE } from "./window.ts";

/** How long a quota that counts requests by the second may take to recover from a crowd. */
const RECOVERY_MS = 1000;

/** Whether an object that has drifted to this would still be left as it is. */
export type IsHarmless = (now: RemoteObject) => Promise<boolean>;

/** What one pass of planning has come to. */
export interface PassFindings {
  readonly changes: readonly ResourceChange[];
  readonly outputs: () => readonly OutputChange[];
  readonly stored: State;
  readonly run: Run;
}

/**
 * Finds out what the stored objects are now, for one pass of planning. Speed must not change the answer, so a hurried
 * read is believed only if it leads to no change. Any other is made again, in its place and at the ordinary pace.
 */
export class Refresher {
  /** How many objects were planned from state alone. */
  unread = 0;
  readonly scheduler: ReadScheduler;
  readAhead: ReadAhead | undefined;
  private readonly quickTypes: QuickTypes;
  /** Hurried reads whose drift leaves their own object alone. It may yet change something else. */
  private readonly doubts = new Map<string, { readonly request: ReadRequest; readonly found: Observation }>();

  constructor(
    private readonly host: BaseHost,
    readonly passes: Passes,
  ) {
    this.scheduler = new ReadScheduler(host);
    this.quickTypes = new QuickTypes(host.runtime);
  }

  /** From now on, reads each of these objects, which are to be refreshed, as soon as its provider is configured, if the run foresees it. */
  expect(objects: readonly StateObject[], run: Run): void {
    const { passes, host } = this;
    const isDue = (name: string): boolean => !passes.distrusted.has(name) && !passes.observations.has(name);
    const due = objects.filter((object) => isDue(formatObjectId(object)));
    // What stands in for a provider answers at once.
    if (due.length > 0 && !host.runtime.standIn) this.readAhead = new ReadAhead(host, this.scheduler, run, due);
  }

  /** Takes slots as it needs them, so the caller must hold none. */
  async observe(given: Omit<ReadRequest, "refreshes">, isHarmless?: IsHarmless): Promise<Observation> {
    const { passes } = this;
    const { client } = given;
    const request = { ...given, refreshes: passes.refreshes(client.name) };
    const known = passes.observations.get(client.name);
    if (known) return known;
    const first = this.scheduler.want(request);
    await first.ended;
    try {
      const found = await this.judge(request, first, isHarmless);
      first.endStep(found.now.value);
      if (!request.refreshes) this.unread++;
      else if (this.isKept(client) && !this.doubts.has(client.name)) passes.observations.set(client.name, found);
      return found;
    } catch (cause) {
      first.endStep(undefined);
      throw cause;
    }
  }

  /** Runs work whose answer has to be believed, with a slot, and with its provider's other calls at the ordinary pace. */
  calmly<T>(client: ObjectClient, work: () => Promise<T>, pace = this.host.runtime.parallelism): Promise<T> {
    return this.scheduler.trafficOf(client).calmly(Math.max(pace, ORDINARY_PACE), () => this.host.withSlot(work));
  }

  /**
   * Runs work that seldom calls an API, with a slot, or with part of one if it has been quick. If it fails in a crowd,
   * and `mayRepeat`, it is done again calmly.
   */
  async withSlot<T>(client: ObjectClient, work: () => Promise<T>, mayRepeat: () => boolean): Promise<T> {
    const began = performance.now();
    const { type } = client.address;
    const traffic = this.scheduler.trafficOf(client);
    let isCrowding = false;
    const isQuick = (): boolean => {
      isCrowding = this.quickTypes.has(type) && traffic.mayBeCrowded;
      return isCrowding;
    };
    const timed = async (): Promise<T> => {
      const finish = this.quickTypes.time(type);
      if (isCrowding) traffic.begin();
      try {
        return await work();
      } finally {
        finish();
        if (isCrowding) traffic.end();
      }
    };
    try {
      return await this.host.withSlot(timed, isQuick);
    } catch (cause) {
      const wasCrowded = traffic.wasCrowdedSince(began);
      if (!wasCrowded || !(cause instanceof TufaError) || !mayRepeat()) throw cause;
      return this.calmly(client, work, ORDINARY_PACE);
    }
  }

  /** Reads a data source, unless an earlier pass has with the same configuration. */
  async readData(client: ObjectClient, config: Value, checkable: string | undefined): Promise<Reading> {
    const known = this.passes.readings.get(client.name);
    if (known && known.config.deepMarks === config.deepMarks && identical(known.config, config)) return known.reading;
    const reading = await readData(client, config, checkable);
    if (this.isKept(client) && reading.problem === undefined)
      this.passes.readings.set(client.name, { config, reading });
    return reading;
  }

  /** Ends the pass, and notes whether the plan has to be made again. */
  async finish(findings: PassFindings): Promise<void> {
    const { passes } = this;
    await this.scheduler.close();
    if (this.host.signal.aborted || (passes.mode !== "minimal" && this.doubts.size === 0)) return;
    const behind = (await objectsBehind(findings.changes, findings.stored, findings.run)).map(formatObjectId);
    const unread = behind.filter((name) => !passes.refreshes(name));
    for (const name of unread) passes.needed.add(name);
    passes.isRepeated = unread.length > 0 || !(await this.confirmDoubts(new Set(behind), findings));
  }

  /** A provider that is configured from other objects may be another one in the next pass. */
  private isKept({ subject }: ObjectClient): boolean {
    return this.passes.mode === "minimal" && subject.provider.dependencies.length === 0;
  }

  private async judge(
    request: ReadRequest,
    first: FirstRead,
    isHarmless: IsHarmless | undefined,
  ): Promise<Observation> {
    const { client } = request;
    const { before, answer, isHurried } = first;
    if (before && !request.refreshes) return { before, now: before };
    if (isHurried && this.passes.distrusted.has(client.name)) return this.readWithCare(request, first);
    // A crowd that has only just left may have used up the quota.
    if (!first.isFound && (isHurried || this.isRecovering(client))) return this.readWithCare(request, first);
    if (!before || !answer) throw first.failure;
    const read = acceptRead(client, before, isHurried ? { ...answer, diagnostics: [] } : answer);
    const now = first.isFound && lacksOptions(first, client) ? await withOptions(request, read) : read;
    const found = { before, now };
    if (!isHurried) return found;
    if (!isSameObject(before, now)) {
      const isSlight = onlyFillsNulls(before.value, now.value);
      if (!(isHarmless ? await isHarmless(now) : isSlight)) return this.readWithCare(request, first);
      if (!isSlight) this.doubts.set(client.name, { request, found });
    }
    client.accept(answer);
    return found;
  }

  private isRecovering(client: ObjectClient): boolean {
    const traffic = this.scheduler.trafficOf(client);
    // One object may well be gone. Several, all in a crowd, are as likely to have been refused.
    return traffic.lossesInCrowds > 1 && traffic.wasCrowdedSince(performance.now() - RECOVERY_MS);
  }

  private readWithCare({ client, stored, origin, refreshes }: ReadRequest, first?: FirstRead): Promise<Observation> {
    const read = async (): Promise<Observation> => {
      const before = first?.before && !lacksOptions(first, client) ? first.before : await load(client, stored, origin);
      if (!refreshes) return { before, now: before };
      first?.beginStep(before.value);
      const ask = (): Promise<ObjectAnswer> => client.provider.read({ prior: before, ...client.call });
      const mayBeRefused = this.isRecovering(client);
      const answer = await ask();
      if (!mayBeRefused || hasObject(answer)) return { before, now: acceptRead(client, before, answer) };
      await sleep(RECOVERY_MS, undefined, { signal: this.host.signal }).catch(() => Promise.reject(interruption()));
      return { before, now: acceptRead(client, before, await ask()) };
    };
    return this.calmly(client, read, ORDINARY_PACE);
  }

  /** Reads again the doubtful objects that something may have been decided by, and says whether all are as believed. */
  private async confirmDoubts(behind: ReadonlySet<string>, { changes, outputs }: PassFindings): Promise<boolean> {
    // For these there is no complete list of what is behind them.
    const reachesAll =
      this.host.failures.any ||
      changes.some(({ action }) => action === "delete" || action === "forget") ||
      outputs().some(({ action, after }) => action !== "no-op" && !after.hasUnknown);
    const doubts = [...this.doubts].filter(([name]) => reachesAll || behind.has(name));
    const confirming = doubts.map(async ([, { request, found }]) => {
      const again = await this.readWithCare(request).catch(ignoreFailure);
      return again !== undefined && isSameObject(again.now, found.now);
    });
    if ((await Promise.all(confirming)).every(Boolean)) return true;
    for (const [name] of doubts) this.passes.distrusted.add(name);
    return this.host.signal.aborted;
  }
}

/** An adapter notes a goal's options in the object as it upgrades it, and they are not known ahead. */
function lacksOptions(first: FirstRead, { call }: ObjectClient): boolean {
  return first.request.client.call.options !== call.options;
}

function withOptions({ client, stored }: ReadRequest, object: RemoteObject): Promise<RemoteObject> {
  return load(client, client.toState(object, stored));
}
