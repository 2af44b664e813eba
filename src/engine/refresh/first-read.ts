import type { InstanceAddress } from "../../addresses/resource.ts";
import { hasErrors } from "../../diagnostics/diagnostic.ts";
import type { ObjectAnswer, RemoteObject } from "../../providers/provider.ts";
import type { StateObject } from "../../state/state.ts";
import { withResolvers } from "../../support/with-resolvers.ts";
import type { Value } from "../../values/value.ts";
import type { ObjectClient } from "../object-client.ts";
import { load } from "../objects/read.ts";
import { interruption } from "../runtime.ts";
import type { QueuedRead, ReadReport } from "./read-queue.ts";
import type { Traffic } from "./traffic.ts";

export interface ReadRequest {
  readonly client: ObjectClient;
  readonly stored: StateObject;
  /** Where it has moved from. */
  readonly origin?: InstanceAddress;
  /** Otherwise it is only brought to the current schema. */
  readonly refreshes: boolean;
}

export interface ReadSurroundings {
  readonly traffic: Traffic;
  /** Runs the calls, within the user's limit if there is one. */
  limited<T>(work: () => Promise<T>): Promise<T>;
  onEnd(read: FirstRead): void;
}

export function hasObject({ value, diagnostics }: ObjectAnswer): boolean {
  return value.kind !== "null" && !value.hasUnknown && !hasErrors(diagnostics);
}

/** The first try at an object, which may come early or in a crowd. What it finds is not reported yet. */
export class FirstRead implements QueuedRead {
  readonly type: string;
  private readonly ending = withResolvers();
  readonly ended = this.ending.promise;
  isStarted = false;
  hasEnded = false;
  /** Planning has come to the object. */
  isWanted = false;
  /** It was made before its place, or among more than the ordinary number of calls. */
  isHurried = false;
  before: RemoteObject | undefined;
  answer: ObjectAnswer | undefined;
  /** Why there is no `before`, or no `answer`. */
  failure: unknown;
  private endOpenStep: ((after: Value | undefined) => void) | undefined;

  constructor(
    readonly request: ReadRequest,
    private readonly surroundings: ReadSurroundings,
  ) {
    this.type = request.stored.address.type;
  }

  /** Whether it found the object. */
  get isFound(): boolean {
    return this.answer !== undefined && hasObject(this.answer);
  }

  async run(onSent: () => void): Promise<ReadReport> {
    const { traffic, limited, onEnd } = this.surroundings;
    let began = performance.now();
    let sent: number | undefined;
    try {
      await limited(() => {
        began = performance.now();
        return this.call(() => {
          this.isHurried = !this.isWanted;
          sent = performance.now();
          onSent();
        });
      });
    } catch (cause) {
      this.failure = cause;
      this.isHurried ||= !this.isWanted;
    }
    const wasCrowded = traffic.wasCrowdedSince(began);
    this.isHurried ||= wasCrowded;
    if (this.isFound) this.endStep(this.answer?.value);
    else if (wasCrowded) traffic.lossesInCrowds++;
    this.hasEnded = true;
    onEnd(this);
    this.ending.resolve();
    if (sent === undefined) return {};
    if (this.isFound) return { milliseconds: performance.now() - sent };
    const trouble = this.answer && !hasErrors(this.answer.diagnostics) ? "missing" : "failed";
    return wasCrowded ? { trouble } : {};
  }

  /** Nothing will want it. */
  abandon(): void {
    if (this.isStarted) void this.ended.then(() => this.endStep(this.before?.value));
    this.isStarted = true;
  }

  /** Reports the start of the refresh, if that has not been done. However often an object is read, it is one step. */
  beginStep(before: Value): void {
    this.endOpenStep ??= this.request.client.beginStep("refresh", before);
  }

  /** Without a value, the step has failed. */
  endStep(after: Value | undefined): void {
    const end = this.endOpenStep;
    if (!end) return;
    this.endOpenStep = () => undefined;
    end(after);
  }

  private async call(onSent: () => void): Promise<void> {
    const { client, stored, origin, refreshes } = this.request;
    if (client.runtime.signal.aborted) throw interruption();
    const prior = await load(client, stored, origin);
    this.before = prior;
    if (!refreshes) return;
    if (client.runtime.signal.aborted) throw interruption();
    this.beginStep(prior.value);
    onSent();
    this.answer = await client.provider.read({ prior, ...client.call });
  }
}
