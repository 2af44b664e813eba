// Plans against a small cloud in this process, and reads the review of the plan.

import { blockType } from "../../src/providers/schema.ts";
import { coerce } from "../../src/providers/schema-values.ts";
import { reviewOf } from "../../src/render/review/review.ts";
import { renderSummary } from "../../src/render/review/summary.ts";
import { createStyle } from "../../src/render/style.ts";
import { fromJson } from "../../src/values/json.ts";
import { fromPlain, toPlain } from "../../src/values/plain.ts";
import { mapType, stringType } from "../../src/values/type.ts";
import { nullValue, objectValue, unknownValue } from "../../src/values/value.ts";
import { Bench, blockOf, packageOf } from "./engine.ts";

const TEXT = { type: stringType, optional: true };
const COMPUTED = { type: stringType, computed: true };

/** Changing `name` replaces a thing. The rest changes in place. */
const THING = blockOf(
  { id: COMPUTED, name: TEXT, note: TEXT, tags: { type: mapType(stringType), optional: true } },
  { rule: { nesting: "list", block: blockOf({ from: TEXT, to: TEXT }) } },
);
const LOOKUP = blockOf({ key: TEXT, answer: COMPUTED });

export class ReviewBench extends Bench {
  /** By id. */
  things = new Map();
  /** What `data.cloud_lookup` adds to a key to make its answer. */
  suffixes = new Map();

  constructor() {
    super(undefined);
    const answer = (value) => ({ diagnostics: [], value });
    const valueFor = (thing) => (thing ? coerce(fromPlain(thing), THING) : nullValue(blockType(THING)));
    let created = 0;
    const provider = {
      upgrade: async ({ stored }) => answer(fromJson(stored.attributes, blockType(THING))),
      read: async ({ prior }) => answer(valueFor(this.things.get(toPlain(prior.value).id))),
      plan: async ({ prior, proposed }) => {
        if (prior.value.kind !== "null")
          return { ...answer(proposed), requiresReplace: proposed.kind === "null" ? [] : [["name"]] };
        return { ...answer(objectValue([...proposed.entries, ["id", unknownValue(stringType)]])), requiresReplace: [] };
      },
      apply: async ({ prior, planned }) => {
        const [before, after] = [toPlain(prior), toPlain(planned.value)];
        const thing = after && { ...after, id: before?.id ?? `id-${++created}` };
        if (thing) this.things.set(thing.id, thing);
        else this.things.delete(before.id);
        return answer(valueFor(thing));
      },
      readData: async ({ config }) => {
        const { key } = toPlain(config);
        return answer(coerce(fromPlain({ key, answer: key + (this.suffixes.get(key) ?? "") }), LOOKUP));
      },
    };
    const types = {
      "managed cloud_thing": { version: 0, block: THING },
      "data cloud_lookup": { version: 0, block: LOOKUP },
    };
    this.package = packageOf(types, provider);
  }

  thing(name) {
    return [...this.things.values()].find((thing) => thing.name === name);
  }

  async review(modules, options) {
    return reviewOf((await this.plan(modules, options)).plan);
  }

  async summary(modules, options) {
    return summaryLines((await this.plan(modules, options)).plan);
  }
}

/** Without alignment, empty lines and the type `cloud_thing`. */
export function summaryLines(plan) {
  const lines = renderSummary(plan, createStyle(false)).replaceAll("cloud_thing.", "").split("\n");
  return lines.map((line) => line.trim().replace(/ +/g, " ")).filter(Boolean);
}
