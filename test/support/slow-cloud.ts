// A cloud whose reads take time and have quotas. The time is simulated, so a busy machine changes nothing.
import { setImmediate as tick } from "node:timers/promises";
import { error } from "../../src/diagnostics/diagnostic.ts";
import { blockType } from "../../src/providers/schema.ts";
import { coerce } from "../../src/providers/schema-values.ts";
import { fromJson } from "../../src/values/json.ts";
import { fromPlain, toPlain } from "../../src/values/plain.ts";
import { stringType } from "../../src/values/type.ts";
import { nullValue } from "../../src/values/value.ts";
import { Bench, blockOf, packageOf } from "./engine.ts";

const text = { type: stringType, optional: true };
/** `address` is the cloud's to choose. */
const ITEM = blockOf({ name: text, note: text, address: { type: stringType, computed: true } });
const TYPES = ["cloud_item", "cloud_bucket", "cloud_record"];

export class SlowCloud {
  now = 0;
  items = new Map();
  /** Each read of an object or a data source: `{ name, type, region, began, ended, among }`. */
  reads = [];
  open = [];
  /** Says how a read goes as it begins: how long it `takes`, and whether it `fails`, `hides` the object, or `garbles` it. */
  fate = () => ({});
  timers = [];

  constructor(t) {
    t.mock.method(performance, "now", () => this.now);
    const schema = { version: 0, block: ITEM };
    const types = Object.fromEntries([
      ...TYPES.map((type) => [`managed ${type}`, schema]),
      ["data cloud_item", schema],
    ]);
    const configurable = blockOf({ region: text });
    const start = () => packageOf(types, this.provider(), configurable).start();
    this.bench = new Bench({ ...packageOf(types, {}, configurable), start });
  }

  /** Applies a configuration, and forgets the reads that it took. */
  async setUp(config) {
    await this.until(this.bench.apply(config));
    this.reads = [];
    this.bench.events = [];
  }

  /** Gives the plan, with its `actions` by the objects' names and how long it `took`. */
  async plan(config, options) {
    const began = this.now;
    const { plan } = await this.until(this.bench.plan(config, options));
    const acting = plan.changes.filter(({ action }) => action !== "no-op");
    const nameOf = ({ before, after }) => toPlain(after.kind === "null" ? before : after).name;
    const actions = Object.fromEntries(acting.map((change) => [nameOf(change), change.action]));
    return { ...plan, actions, took: this.now - began };
  }

  get peak() {
    return Math.max(...this.reads.map(({ among }) => among));
  }

  readsOf(name) {
    return this.reads.filter((read) => read.name === name);
  }

  sleep(milliseconds) {
    return new Promise((wake) => this.timers.push({ at: this.now + milliseconds, wake }));
  }

  /** Moves the clock on whenever the work has had some turns of the event loop to get as far as it can. */
  async until(work) {
    let hasEnded = false;
    const result = work.finally(() => {
      hasEnded = true;
    });
    result.catch(() => undefined);
    while (!hasEnded) {
      for (let turn = 0; turn < 20; turn++) await tick();
      if (hasEnded || this.timers.length === 0) continue;
      this.now = Math.min(...this.timers.map(({ at }) => at));
      const due = this.timers.filter(({ at }) => at <= this.now);
      this.timers = this.timers.filter(({ at }) => at > this.now);
      for (const { wake } of due) wake();
    }
    return result;
  }

  provider() {
    let region = "";
    const valueFor = (item) => (item ? coerce(fromPlain(item), ITEM) : nullValue(blockType(ITEM)));
    const read = async ({ type }, value) => {
      const { name } = toPlain(value);
      const call = { name, type, region, began: this.now, among: 0 };
      this.reads.push(call);
      this.open.push(call);
      for (const other of this.open) other.among = Math.max(other.among, this.open.length);
      const { takes = 100, fails, hides, garbles } = await this.fate(call);
      await this.sleep(takes);
      this.open.splice(this.open.indexOf(call), 1);
      call.ended = this.now;
      if (fails) return { value: valueFor(undefined), diagnostics: [error("Too many requests", "")] };
      const item = hides ? undefined : this.items.get(name);
      return { value: valueFor(item && { ...item, ...garbles }), diagnostics: [] };
    };
    return {
      configure: async (config) => {
        ({ region } = toPlain(config));
        return { diagnostics: [] };
      },
      upgrade: async ({ stored }) => ({ diagnostics: [], value: fromJson(stored.attributes, blockType(ITEM)) }),
      read: ({ address, prior }) => read(address, prior.value),
      readData: ({ config }) => read({ type: "data" }, config),
      import: async ({ address, id }) => ({
        diagnostics: [],
        objects: [{ type: address.type, value: valueFor({ name: id }) }],
      }),
      plan: async ({ proposed }) => {
        const item = toPlain(proposed);
        const value = valueFor(item && { ...item, address: item.address ?? `at-${item.name}` });
        return { diagnostics: [], value, requiresReplace: [] };
      },
      apply: async ({ prior, planned }) => {
        const item = toPlain(planned.value);
        if (item) this.items.set(item.name, item);
        else this.items.delete(toPlain(prior).name);
        return { diagnostics: [], value: planned.value };
      },
    };
  }
}

/** A block of `count` objects, named `LABEL-0` and so on. */
export function many(label, count, body = "", type = "cloud_item") {
  return `resource "${type}" "${label}" {\n count = ${count}\n name = "${label}-\${count.index}"\n ${body}\n}\n`;
}

/** Layers of which each refers to the one before. */
export function layers(count, width) {
  const refer = (index) => (index > 0 ? `note = cloud_item.l${index - 1}[count.index].address` : "");
  return Array.from({ length: count }, (_, index) => many(`l${index}`, width, refer(index))).join("");
}
