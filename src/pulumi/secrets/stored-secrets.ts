// Finds the secrets in the JSON of a state or of a journal record. docs/formats.md describes their sealed form.
import { type Json, type JsonObject, parseJson, stringifyJson } from "../../values/json-text.ts";
import { SIGNATURE, SIGNATURES } from "../properties/properties.ts";
import { SEALED } from "../properties/values.ts";

/** One secret, which can be exchanged for its other form. Opening gives back the very text that was sealed. */
export interface StoredSecret {
  readonly isSealed: boolean;
  /** The sealed text, or the clear one. */
  readonly text: string;
  exchange(other: string): void;
}

/** A place in parsed JSON. */
interface Slot {
  readonly json: Json | undefined;
  set(json: Json): void;
}

export class StoredSecrets {
  readonly all: StoredSecret[] = [];
  private readonly root: Json;
  private readonly ending: string;

  constructor(text: string) {
    this.root = parseJson(text);
    this.ending = text.slice(text.trimEnd().length);
    this.search(this.root);
  }

  format(): string {
    return stringifyJson(this.root) + this.ending;
  }

  private search(json: Json): void {
    if (Array.isArray(json)) for (const item of json) this.search(item);
    if (!(json instanceof Map)) return;
    if (json.has("sensitive_attributes") && json.has("attributes")) this.addInstance(json);
    else if (!json.has("value") || !json.has("type")) for (const member of json.values()) this.search(member);
    else if (json.get("sensitive") === true) this.addValue(slot(json, "value"), slot(json, "type"), []);
    // Outputs may be named "value" and "type".
    else if (json.get("type") instanceof Map) for (const member of json.values()) this.search(member);
  }

  private addInstance(instance: JsonObject): void {
    const attributes = mapOf(instance.get("attributes"));
    for (const path of listOf(instance.get("sensitive_attributes"))) {
      const [name, ...rest] = listOf(path).map((step) => mapOf(step).get("value"));
      const typed = mapOf(attributes.get(String(name)));
      if (typed.has("type")) this.addValue(slot(typed, "value"), slot(typed, "type"), rest);
    }
    const record = Buffer.from(String(instance.get("private") ?? ""), "base64").toString();
    if (!record.includes(SIGNATURES.secret)) return;
    const parsed = parseJson(record);
    this.addProperties(parsed, () => instance.set("private", Buffer.from(formatRecord(parsed)).toString("base64")));
  }

  /** A path is followed through objects only, so one that leads into a list seals the list. */
  private addValue(value: Slot, type: Slot, [step, ...rest]: readonly (Json | undefined)[]): void {
    const [kind, memberTypes] = listOf(type.json);
    if (typeof step === "string" && kind === "object" && value.json instanceof Map) {
      if (value.json.has(step)) this.addValue(slot(value.json, step), slot(mapOf(memberTypes), step), rest);
      return;
    }
    const sealed = mapOf(value.json).get(SEALED);
    const isSealed = typeof sealed === "string";
    const exchange = (other: string): void => {
      const forms = isSealed ? other : stringifyJson([{ [SEALED]: other }, ["object", { [SEALED]: "string" }]]);
      const [newValue = null, newType = null] = listOf(parseJson(forms));
      value.set(newValue);
      type.set(newType);
    };
    this.all.push({
      isSealed,
      text: isSealed ? sealed : stringifyJson([value.json ?? null, type.json ?? null]),
      exchange,
    });
  }

  private addProperties(json: Json, onChange: () => void): void {
    if (!(json instanceof Map) || json.get(SIGNATURE) !== SIGNATURES.secret) {
      for (const part of json instanceof Map ? json.values() : listOf(json)) this.addProperties(part, onChange);
      return;
    }
    const sealed = json.get("ciphertext");
    const isSealed = typeof sealed === "string";
    const exchange = (other: string): void => {
      // The members keep their order.
      const members = [...json].map(([name, member]): [string, Json] => {
        if (name === SIGNATURE) return [name, member];
        return isSealed ? ["value", parseJson(other)] : ["ciphertext", other];
      });
      json.clear();
      for (const [name, member] of members) json.set(name, member);
      onChange();
    };
    this.all.push({ isSealed, text: isSealed ? sealed : stringifyJson(json.get("value") ?? null), exchange });
  }
}

/** As `encodeRecord` writes it, without the escapes that a state has. */
function formatRecord(record: Json): string {
  return JSON.stringify(JSON.parse(stringifyJson(record)));
}

function slot(owner: JsonObject, name: string): Slot {
  return { json: owner.get(name), set: (json) => owner.set(name, json) };
}

function mapOf(json: Json | undefined): JsonObject {
  return json instanceof Map ? json : new Map();
}

function listOf(json: Json | undefined): Json[] {
  return Array.isArray(json) ? json : [];
}
