import type { EphemeralAnswer } from "../providers/provider.ts";
import { mark } from "../values/marks.ts";
import { EPHEMERAL, nullValue, type Value } from "../values/value.ts";
import type { Failures } from "./failures.ts";
import type { ObjectClient } from "./object-client.ts";
import { requireWhole, unread } from "./objects/read.ts";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

interface Lease {
  readonly client: ObjectClient;
  private?: Uint8Array;
  timer?: NodeJS.Timeout;
  renewing?: Promise<unknown>;
}

/** The ephemeral resources that one phase has opened. They are renewed until the phase ends. */
export class Ephemerals {
  private readonly leases: Lease[] = [];

  constructor(private readonly failures: Failures) {}

  async open(client: ObjectClient, config: Value): Promise<Value> {
    await client.validate(config);
    const { value } = await client.step("open", nullValue(), async () => {
      const answer = client.accept(await client.provider.open({ ...client.call, config }));
      const lease: Lease = { client };
      this.leases.push(lease);
      this.extend(lease, answer);
      requireWhole(client, answer.value, "once opened");
      return { value: mark(client.applyMarks(answer, config).value, EPHEMERAL) };
    });
    return value;
  }

  /** The value of one that cannot be opened yet. */
  unopened(client: ObjectClient, config: Value): Value {
    return mark(unread(client, config), EPHEMERAL);
  }

  /** Closes in reverse order of opening, since a later one may rest on an earlier one. */
  async close(): Promise<void> {
    for (const lease of this.leases.splice(0).reverse()) {
      await lease.renewing;
      clearTimeout(lease.timer);
      const { client } = lease;
      const release = client.step("close", nullValue(), async () => {
        client.accept(await client.provider.release({ ...client.call, private: lease.private }));
        return client.absent;
      });
      await this.failures.settle([release]);
    }
  }

  private extend(lease: Lease, answer: EphemeralAnswer): void {
    lease.private = answer.private;
    if (!answer.renewAt) return;
    const wait = Math.min(Math.max(answer.renewAt.getTime() - Date.now(), 0), LONGEST_TIMER_MS);
    lease.timer = setTimeout(() => {
      lease.renewing = this.failures.settle([this.renew(lease)]);
    }, wait);
  }

  private renew(lease: Lease): Promise<unknown> {
    const { client } = lease;
    return client.step("renew", nullValue(), async () => {
      this.extend(lease, client.accept(await client.provider.renew({ ...client.call, private: lease.private })));
      return client.absent;
    });
  }
}
