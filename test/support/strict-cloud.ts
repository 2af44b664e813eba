// A cloud that refuses to delete what is in use, or to refer to what is gone.
import { setImmediate as tick } from "node:timers/promises";
import { error } from "../../src/diagnostics/diagnostic.ts";
import { blockType } from "../../src/providers/schema.ts";
import { coerce } from "../../src/providers/schema-values.ts";
import { fromJson } from "../../src/values/json.ts";
import { fromPlain, toPlain } from "../../src/values/plain.ts";
import { listType, numberType, stringType } from "../../src/values/type.ts";
import { nullValue, objectValue, unknownValue } from "../../src/values/value.ts";
import { blockOf, packageOf } from "./engine.ts";

/** Changing `generation` or `parents` replaces a thing; `links` and `label` change in place. */
export const THING = blockOf({
  id: { type: stringType, computed: true },
  generation: { type: numberType, optional: true },
  label: { type: stringType, optional: true },
  parents: { type: listType(stringType), optional: true },
  links: { type: listType(stringType), optional: true },
});

const absent = nullValue(blockType(THING));
const usedBy = (thing) => [...(thing.parents ?? []), ...(thing.links ?? [])];
const valueFor = (thing) => (thing ? coerce(fromPlain(thing), THING) : absent);

export class StrictCloud {
  things = new Map();
  /** What the cloud had to refuse. An engine that orders well never causes any. */
  refusals = [];
  /** Says for each change how long it takes, in turns of the event loop, and whether it fails before or after it acts. */
  fate = () => ({ turns: 0 });
  private created = 0;

  provider = {
    upgrade: async ({ stored }) => ({ diagnostics: [], value: fromJson(stored.attributes, blockType(THING)) }),
    read: async ({ prior }) => ({ diagnostics: [], value: valueFor(this.things.get(toPlain(prior.value).id)) }),
    plan: async ({ prior, proposed }) => {
      const isNew = prior.value.kind === "null";
      const value = isNew ? objectValue([...proposed.entries, ["id", unknownValue(stringType)]]) : proposed;
      return { diagnostics: [], value, requiresReplace: isNew ? [] : [["generation"], ["parents"]] };
    },
    apply: ({ prior, planned }) => this.change(toPlain(prior), toPlain(planned.value)),
  };

  package(overrides = {}) {
    return packageOf({ "managed cloud_thing": { version: 0, block: THING } }, { ...this.provider, ...overrides });
  }

  private async change(before, after) {
    const { turns, fails } = this.fate();
    const failure = (summary, thing) => ({ diagnostics: [error(summary, "")], value: valueFor(thing) });
    const refusal = this.refusal(before, after);
    for (let turn = 0; turn < turns; turn++) await tick();
    if (refusal ?? this.refusal(before, after)) {
      this.refusals.push(refusal ?? this.refusal(before, after));
      return failure(`Refused: ${this.refusals.at(-1)}`, before);
    }
    // Only a create can fail halfway: it leaves an object behind.
    if (fails === "before" || (fails && before)) return failure("Injected", before);
    const thing = after && { ...after, id: before?.id ?? `thing-${++this.created}` };
    if (thing) this.things.set(thing.id, thing);
    else this.things.delete(before.id);
    return fails ? failure("Injected", thing) : { diagnostics: [], value: valueFor(thing) };
  }

  private refusal(before, after) {
    if (after) {
      const gone = usedBy(after).find((id) => !this.things.has(id));
      return gone && `${after.label} refers to ${gone}, which is gone`;
    }
    const user = [...this.things.values()].find((thing) => usedBy(thing).includes(before.id));
    return user && `${before.label} is in use by ${user.label}`;
  }
}
