import { setImmediate } from "node:timers/promises";
import { formatProvider } from "../../addresses/provider.ts";
import type { StateObject } from "../../state/state.ts";
import { addToGroup } from "../../support/groups.ts";
import type { BaseHost } from "../base-host.ts";
import type { ProviderGoal, Run } from "../source.ts";
import type { ReadScheduler } from "./scheduler.ts";

/** Queues the refresh of stored objects as soon as the provider that they were made with is configured. */
export class ReadAhead {
  private readonly byProvider = new Map<string, StateObject[]>();
  /** Spares each of a goal's many objects working out its key. */
  private readonly goals = new WeakSet<ProviderGoal>();
  private readonly begun = new Set<string>();

  constructor(
    private readonly host: BaseHost,
    private readonly scheduler: ReadScheduler,
    private readonly run: Run,
    objects: readonly StateObject[],
  ) {
    // What depends on little is planned first, so it is read first.
    for (const object of objects.toSorted((a, b) => a.dependencies.length - b.dependencies.length)) {
      addToGroup(this.byProvider, formatProvider(object.provider), object);
    }
  }

  /** Whatever goes wrong here is met again when planning comes to the object, and is reported then. */
  begin(provider: ProviderGoal, configured: Promise<unknown>): void {
    if (this.goals.has(provider)) return;
    this.goals.add(provider);
    const name = formatProvider(provider.address);
    const key = name + (provider.variant ?? "");
    if (this.begun.has(key)) return;
    this.begun.add(key);
    configured.then(
      () => this.queueAll(provider, this.byProvider.get(name) ?? []),
      () => undefined,
    );
  }

  private async queueAll(provider: ProviderGoal, objects: readonly StateObject[]): Promise<void> {
    // Objects that planning has come to already go first, and so are not early.
    await setImmediate();
    for (const stored of objects) await this.queue(provider, stored).catch(() => undefined);
  }

  private async queue(provider: ProviderGoal, stored: StateObject): Promise<void> {
    const subject = await this.run.foresee?.(stored, provider);
    if (subject) this.scheduler.readAhead({ client: await this.host.client(stored, subject), stored, refreshes: true });
  }
}
