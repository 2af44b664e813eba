import { blockType } from "../providers/schema.ts";
import { unknownValue } from "../values/value.ts";
import { BaseHost } from "./base-host.ts";
import { ObjectClient } from "./object-client.ts";
import { unchanged } from "./outcome.ts";
import type { Runtime } from "./runtime.ts";
import { EVERYTHING } from "./selection.ts";
import type { Goal, Outcome, Source } from "./source.ts";

class ValidateHost extends BaseHost {
  protected async answer(goal: Goal): Promise<Outcome> {
    const config = await goal.config();
    const schema = await this.resourceSchema(goal, goal);
    const provider = await this.runtime.pool.any(goal.provider.request);
    const client = new ObjectClient(this.runtime, provider, schema, goal, goal);
    await this.withSlot(() => client.validate(config));
    return unchanged(unknownValue(blockType(schema.block)));
  }
}

/** Checks what can be checked with no variable, no state and no configured provider. */
export async function validateSource(runtime: Runtime, source: Source): Promise<void> {
  const host = new ValidateHost(runtime, { purpose: "validate", selection: EVERYTHING });
  await source.run(host).finished;
  host.failures.throwIfAny();
}
