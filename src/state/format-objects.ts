import { parseModulePath, parseProviderAddress } from "../addresses/parse.ts";
import { formatProvider, type ProviderAddress } from "../addresses/provider.ts";
import { formatModule, type InstanceKey, type ResourceAddress } from "../addresses/resource.ts";
import { cached, memoize } from "../support/memoize.ts";
import { type Json, stringifyJson, stringifyPlain } from "../values/json-text.ts";
import { compareStrings } from "../values/order.ts";
import type { Fields } from "./fields.ts";
import type { ObjectId, SensitivePath, StateObject } from "./state.ts";
import { DEFAULT_STYLE, type StateStyle } from "./style.ts";

/** The document, `resources`, an entry, `instances`, an instance. */
const INSTANCE_DEPTH = 5;

/** The members of a JSON object, without its braces, so that more can be put beside them. */
function members(fields: object): string {
  return stringifyPlain(fields).slice(1, -1);
}

function moduleField({ module }: ResourceAddress): string | undefined {
  return module.length > 0 ? formatModule(module) : undefined;
}

/** One element of `resources`, from the objects of one resource. */
export function formatResourceEntry(objects: readonly [StateObject, ...StateObject[]], style = DEFAULT_STYLE): string {
  const [first] = objects;
  const shared = sharedProvider(objects);
  const perInstance = shared.key !== undefined;
  const provider = perInstance ? undefined : formatProvider(shared);
  const instances = objects.map((object) => {
    const own = perInstance ? `,${members({ provider: formatProvider({ ...shared, key: object.provider.key }) })}` : "";
    return `{${objectMembers(object, style)}${own}}`;
  });
  const { mode, type, name } = first.address;
  return `{${members({ module: moduleField(first.address), mode, type, name, provider })},"instances":[${instances.join(",")}]}`;
}

/** The format has one provider configuration a resource, and only its key can differ between instances. */
function sharedProvider(objects: readonly [StateObject, ...StateObject[]]): ProviderAddress {
  const keyed = objects.find((object) => object.provider.key !== undefined);
  return (keyed ?? objects.find((object) => object.deposed === undefined) ?? objects[0]).provider;
}

function objectMembers(object: StateObject, { alwaysHasIdentityVersion }: StateStyle): string {
  const { identity } = object;
  const [before, after] = membersAroundIdentity(object);
  const version = identity || alwaysHasIdentityVersion ? `,"identity_schema_version":${identity?.version ?? 0}` : "";
  return `${before}${version}${identity ? `,"identity":${identity.json}` : ""}${after && `,${after}`}`;
}

/** Objects are immutable, so each is turned into text once, however many snapshots and journal records hold it. */
const membersAroundIdentity = memoize((object: StateObject): [before: string, after: string] => {
  const { flatAttributes, dependencies } = object;
  const before = [
    members({
      index_key: object.address.key,
      status: object.tainted ? "tainted" : undefined,
      deposed: object.deposed,
      schema_version: object.schemaVersion,
    }),
    flatAttributes ? members({ attributes_flat: flatAttributes }) : `"attributes":${object.attributes}`,
    members({ sensitive_attributes: object.sensitivePaths.map(pathToJson) }),
  ];
  const after = members({
    private: object.private?.length ? Buffer.from(object.private).toString("base64") : undefined,
    dependencies: dependencies.length > 0 ? dependencies : undefined,
    create_before_destroy: object.createBeforeDestroy || undefined,
    skip_destroy: object.skipDestroy || undefined,
  });
  return [before.join(","), after];
});

function pathToJson(path: SensitivePath): object[] {
  return path.map(({ kind, key }) =>
    kind === "attribute"
      ? { type: "get_attr", value: key }
      : { type: "index", value: { value: key, type: typeof key } },
  );
}

export function objectIdMembers({ address, deposed }: ObjectId): string {
  const { mode, type, name, key } = address;
  return members({ module: moduleField(address), mode, type, name, index_key: key, deposed });
}

export function parseObjectId(fields: Fields): ObjectId {
  return identify(parseResourceAddress(fields), fields);
}

/** Packs each instance's attributes as soon as a state's parser has read them. Parsed, they take ten times the memory. */
export function attributesAsText(json: Json, key: string, depth: number, section: string): Json {
  const isAttributes = depth === INSTANCE_DEPTH && key === "attributes" && section === "resources";
  return isAttributes && json !== null ? stringifyJson(json) : json;
}

/** A dependency may be named thousands of times. Entries that share `dependencyNames` share one string for it. */
export function parseResourceEntry(entry: Fields, dependencyNames = new Map<string, string>()): StateObject[] {
  const resource = parseResourceAddress(entry);
  const shared = parseProvider(entry);
  return entry.objects("instances").map((instance) => {
    const provider = parseProvider(instance) ?? shared ?? entry.invalid("provider", "is missing");
    return parseObject(instance, identify(resource, instance), provider, dependencyNames);
  });
}

function parseResourceAddress(entry: Fields): ResourceAddress {
  return {
    module: entry.optionalString("module") ? entry.parsed("module", parseModulePath) : [],
    mode: entry.oneOf("mode", ["managed", "data"]),
    type: entry.string("type"),
    name: entry.string("name"),
  };
}

function identify(resource: ResourceAddress, instance: Fields): ObjectId {
  const key: InstanceKey = instance.has("index_key") ? instance.key("index_key") : undefined;
  const deposed = instance.optionalString("deposed") || undefined;
  if (deposed !== undefined && deposed.length !== 8) instance.invalid("deposed", "must have eight characters");
  return { address: { key, ...resource }, deposed };
}

function parseProvider(fields: Fields): ProviderAddress | undefined {
  return fields.optionalString("provider") ? fields.parsed("provider", parseProviderAddress) : undefined;
}

function parseObject(
  instance: Fields,
  id: ObjectId,
  provider: ProviderAddress,
  dependencyNames: Map<string, string>,
): StateObject {
  const flat = instance.has("attributes") ? undefined : instance.optionalObject("attributes_flat");
  const privateData = instance.optionalString("private");
  return {
    provider,
    ...id,
    tainted: instance.has("status") && instance.oneOf("status", ["", "tainted"]) === "tainted",
    schemaVersion: instance.count("schema_version"),
    attributes: instance.converted("attributes", (json) =>
      typeof json === "string" ? json : stringifyJson(json ?? new Map()),
    ),
    flatAttributes: flat && Object.fromEntries(flat.names().map((name) => [name, flat.string(name)])),
    sensitivePaths: instance.objectLists("sensitive_attributes").map(parsePath),
    identity: parseIdentity(instance),
    private: privateData ? Buffer.from(privateData, "base64") : undefined,
    dependencies: instance
      .strings("dependencies")
      .map((name) => cached(dependencyNames, name, () => withoutInstanceKeys(name)))
      .sort(compareStrings),
    createBeforeDestroy: instance.flag("create_before_destroy"),
    ...(instance.flag("skip_destroy") && { skipDestroy: true }),
  };
}

function parseIdentity(instance: Fields): StateObject["identity"] {
  const json = instance.text("identity");
  return json === undefined ? undefined : { version: instance.count("identity_schema_version"), json };
}

/** A path that goes on into a set has a whole element for a key. It ends at the set, which is marked whole. */
function parsePath(steps: readonly Fields[]): SensitivePath {
  const path: SensitivePath[number][] = [];
  for (const step of steps) {
    if (step.oneOf("type", ["get_attr", "index"]) === "get_attr") {
      path.push({ kind: "attribute", key: step.string("value") });
      continue;
    }
    const key = step.object("value").converted("value", (json) => json);
    if (typeof key !== "string" && typeof key !== "number") break;
    path.push({ kind: "index", key });
  }
  return path;
}

/** Old releases recorded dependencies with the keys of their modules. */
function withoutInstanceKeys(address: string): string {
  return address.replace(/\[(?:\d+|"(?:[^"\\]|\\.)*")\]/g, "");
}
