// A cloud in this process, served over the plugin protocol so that OpenTofu and Tufa act on the same one.
import { setImmediate as tick } from "node:timers/promises";
import { error } from "../../../src/diagnostics/diagnostic.ts";
import { serveProvider } from "../../../src/providers/plugin/server.ts";
import { blockType } from "../../../src/providers/schema.ts";
import { coerce } from "../../../src/providers/schema-values.ts";
import { fromJson } from "../../../src/values/json.ts";
import { fromPlain, toPlain } from "../../../src/values/plain.ts";
import { listType, numberType, stringType } from "../../../src/values/type.ts";
import { nullValue, objectValue, unknownValue } from "../../../src/values/value.ts";
import { blockOf } from "../engine.ts";

const ids = listType(stringType);
const THING = blockOf({
  id: { type: stringType, computed: true },
  label: { type: stringType, optional: true },
  note: { type: stringType, optional: true },
  generation: { type: numberType, optional: true },
  parents: { type: ids, optional: true },
  links: { type: ids, optional: true },
});
/** Answers with the ids that it is given, and with what those things say now. */
const LOOKUP = blockOf({
  of: { type: ids, required: true },
  ids: { type: ids, computed: true },
  labels: { type: stringType, computed: true },
});
const TYPES = { managed: ["cloud_thing", THING], data: ["cloud_lookup", LOOKUP] };

const SCHEMA = {
  config: blockOf({}),
  resource: (mode, type) => (TYPES[mode]?.[0] === type ? { version: 0, block: TYPES[mode][1] } : undefined),
  resourceTypes: (mode) => TYPES[mode]?.slice(0, 1) ?? [],
  function: () => undefined,
  functionNames: () => [],
};

const answer = (thing) => ({
  diagnostics: [],
  value: thing ? coerce(fromPlain(thing), THING) : nullValue(blockType(THING)),
});

export class Cloud {
  things = new Map();
  /** Each change since `restore`, with the things that had the object as a parent when it was deleted. */
  log = [];
  /** Making or changing a thing whose label starts so fails. */
  failing = [];
  private made = 0;

  add(thing) {
    const made = { ...thing, id: `thing-${++this.made}` };
    this.things.set(made.id, made);
    return made;
  }

  restore(things) {
    this.things = structuredClone(things);
    this.log = [];
  }

  /** Gives the value of TF_REATTACH_PROVIDERS. */
  async serve() {
    const { reattach, close } = await serveProvider({ name: "cloud", schema: SCHEMA, start: () => this.provider() });
    return { reattach: JSON.stringify({ "hashicorp/cloud": reattach }), close };
  }

  private provider() {
    const agree = async () => ({ diagnostics: [] });
    return {
      ...Object.fromEntries(["validateConfig", "configure", "validate", "stop", "close"].map((name) => [name, agree])),
      upgrade: async ({ stored }) => ({ diagnostics: [], value: fromJson(stored.attributes, blockType(THING)) }),
      read: async ({ prior }) => answer(this.things.get(toPlain(prior.value).id)),
      import: async ({ id }) => ({ diagnostics: [], objects: [answer(this.things.get(id))] }),
      plan: async ({ prior, proposed }) => {
        const isNew = prior.value.kind === "null";
        const value = isNew ? objectValue([...proposed.entries, ["id", unknownValue(stringType)]]) : proposed;
        return { diagnostics: [], value, requiresReplace: isNew ? [] : [["generation"], ["parents"]] };
      },
      apply: ({ prior, planned }) => this.change(toPlain(prior), toPlain(planned.value)),
      readData: async ({ config }) => {
        const { of } = toPlain(config);
        const labels = of.map((id) => this.things.get(id)?.label).join();
        return { diagnostics: [], value: coerce(fromPlain({ of, ids: of, labels }), LOOKUP) };
      },
    };
  }

  private async change(before, after) {
    // A deletion takes longer, so that whatever should wait for it has the chance not to.
    for (let turn = after ? 0 : 10; turn > 0; turn--) await tick();
    if (!after) {
      this.things.delete(before.id);
      const children = [...this.things.values()].filter(({ parents }) => parents?.includes(before.id));
      this.log.push({ action: "delete", thing: before, children });
      return answer(undefined);
    }
    if (this.failing.some((start) => after.label.startsWith(start))) {
      return { ...answer(before), diagnostics: [error("Injected failure", after.label)] };
    }
    const thing = before ? after : this.add(after);
    this.things.set(thing.id, thing);
    this.log.push({ action: before ? "update" : "create", thing });
    return answer(thing);
  }
}
