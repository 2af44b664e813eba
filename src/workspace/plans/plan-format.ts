// A saved plan as JSON. docs/formats.md describes it; every version that was ever written must stay readable.

import { formatAction, parseAction, TRIGGER_EVENTS } from "../../addresses/action.ts";
import { dialectNamed, OPENTOFU } from "../../addresses/dialect.ts";
import { parseInstance, parseProviderAddress, parseTarget } from "../../addresses/parse.ts";
import { parseInstancePattern, parsePattern } from "../../addresses/pattern.ts";
import { formatProvider } from "../../addresses/provider.ts";
import { formatInstance } from "../../addresses/resource.ts";
import { formatTarget } from "../../addresses/target.ts";
import type { ConfigSnapshot } from "../../config/snapshot.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { ACTIONS } from "../../engine/actions.ts";
import { DEFERRAL_REASONS, type Deferral } from "../../engine/deferral/deferrals.ts";
import { type OutputChange, type Plan, type PlanDiagnostic, REASONS, type ResourceChange } from "../../engine/plan.ts";
import type { ActionInvocation } from "../../engine/provider-actions.ts";
import type { PackageChecksum } from "../../providers/pool.ts";
import { blockType, type ResourceSchema } from "../../providers/schema.ts";
import { schemaFromJson, schemaToJson } from "../../providers/schema-json.ts";
import { Fields } from "../../state/fields.ts";
import { formatState, parseState } from "../../state/format.ts";
import { parseRequest } from "../../state/format-providers.ts";
import { SchemaTable } from "../../state/schema-table.ts";
import type { CheckResult } from "../../state/state.ts";
import { type JsonInput, stringifyJson } from "../../values/json-text.ts";
import { markedPaths, markPaths } from "../../values/marks.ts";
import { fromMsgpack, toMsgpack } from "../../values/msgpack.ts";
import { dynamicType, type Type } from "../../values/type.ts";
import { SENSITIVE, type Value } from "../../values/value.ts";
import { pathOf, pathsOf } from "./path-format.ts";
import type { SavedPlan } from "./plan.ts";
import { parseReads, readsJson } from "./reads-format.ts";

const FORMAT = "tufa-plan";
const VERSION = 1;
const STATUSES = ["pass", "fail", "error", "unknown"] as const;

/** The configuration is loaded from the snapshot by whoever reads the plan. */
export type StoredPlan = Omit<SavedPlan, "config">;

export function formatPlan(saved: StoredPlan): string {
  const { plan, lineage, serial, backend, snapshot, schemas } = saved;
  const providerSchemas = [...schemas.providerSchemas].map(([name, block]) => [name, { version: 0, block }] as const);
  return stringifyJson({
    format: FORMAT,
    version: VERSION,
    mode: plan.mode,
    timestamp: plan.timestamp,
    unread: plan.unread,
    errored: plan.errored,
    targets: plan.selection.targets.map(formatTarget),
    excludes: plan.selection.excludes.map(formatTarget),
    replace: plan.replace.map(formatInstance),
    deferred: plan.deferred?.map((deferral) => ({ ...deferral, address: formatTarget(deferral.address) })),
    matches: [...(plan.matches ?? [])].map(([pattern, addresses]) => ({ pattern, addresses })),
    changes: plan.changes.map(changeJson),
    drift: plan.drift.map(changeJson),
    outputs: plan.outputs.map((output) => ({
      ...output,
      before: valueJson(output.before),
      after: valueJson(output.after),
    })),
    checks: plan.checks.map((check) => ({ ...check, instances: check.instances.map((each) => ({ ...each })) })),
    relevantAttributes: plan.relevantAttributes.map(({ resource, path }) => ({ resource, path })),
    notes: plan.notes?.size ? new Map(plan.notes) : undefined,
    invocations: plan.invocations?.length ? plan.invocations.map(invocationJson) : undefined,
    reads: plan.reads && readsJson(plan.reads),
    diagnostics: plan.diagnostics?.map((diagnostic) => ({ ...diagnostic })),
    skippedRefresh: plan.skippedRefresh,
    priorState: formatState({ state: plan.priorState, lineage, serial }),
    previousData: formatState({ state: plan.previousData, lineage, serial }),
    objectSchemas: schemasJson(plan.schemas.entries),
    resourceSchemas: schemasJson(schemas.resourceSchemas),
    providerSchemas: schemasJson(providerSchemas),
    variables: new Map([...saved.variables].map(([name, value]) => [name, valueJson(value)])),
    dialect: snapshot.dialect,
    folders: snapshot.folders.map(({ dir, files }) => ({
      dir,
      files: files.map(({ name, text }) => ({ name, text })),
    })),
    modules: snapshot.modules.map((entry) => ({ ...entry })),
    programs: snapshot.programs.map((entry) => ({ ...entry })),
    backend: { ...backend },
    lineage,
    serial,
    packages: saved.packages.map(({ request, checksum }) => ({ ...request, checksum })),
  });
}

export function parsePlan(bytes: Uint8Array, name: string): StoredPlan {
  const fields = Fields.parse(bytes, name);
  fields.oneOf("format", [FORMAT]);
  if (fields.count("version") > VERSION) fail("Saved plan is too new", `${name} was made by a later release of Tufa.`);
  const backend = fields.object("backend");
  const providers = schemasOf(fields.object("providerSchemas"));
  return {
    plan: planOf(fields, name),
    snapshot: snapshotOf(fields),
    schemas: {
      providerSchemas: new Map([...providers].map(([source, { block }]) => [source, block])),
      resourceSchemas: schemasOf(fields.object("resourceSchemas")),
    },
    variables: membersOf(fields.object("variables"), (variables, variable) => decodeValue(variables.object(variable))),
    backend: { type: backend.string("type"), config: backend.string("config"), workspace: backend.string("workspace") },
    lineage: fields.string("lineage"),
    serial: fields.count("serial"),
    packages: fields.objects("packages").map(packageOf),
  };
}

function planOf(fields: Fields, name: string): Plan {
  const schemas = new SchemaTable(schemasOf(fields.object("objectSchemas")));
  return {
    mode: fields.oneOf("mode", ["normal", "destroy", "refresh-only"]),
    timestamp: fields.string("timestamp"),
    unread: fields.has("unread") ? fields.count("unread") : undefined,
    errored: fields.flag("errored"),
    selection: {
      targets: fields.strings("targets").map((text) => parsePattern(text)),
      excludes: fields.strings("excludes").map((text) => parsePattern(text)),
    },
    replace: fields.strings("replace").map((text) => parseInstancePattern(text)),
    deferred: fields.objects("deferred").map(deferralOf),
    matches: new Map(fields.objects("matches").map((each) => [each.string("pattern"), each.strings("addresses")])),
    changes: fields.objects("changes").map((change) => changeOf(change, schemas)),
    drift: fields.objects("drift").map((change) => changeOf(change, schemas)),
    outputs: fields.objects("outputs").map(outputOf),
    checks: fields.objects("checks").map(checkOf),
    relevantAttributes: fields
      .objects("relevantAttributes")
      .map((each) => ({ resource: each.string("resource"), path: each.converted("path", pathOf) })),
    ...(fields.has("notes") && { notes: membersOf(fields.object("notes"), (notes, key) => notes.string(key)) }),
    invocations: fields.objects("invocations").map(invocationOf),
    reads: fields.has("reads") ? parseReads(fields.object("reads")) : undefined,
    diagnostics: fields.objects("diagnostics").map(diagnosticOf),
    skippedRefresh: fields.flag("skippedRefresh"),
    priorState: parseState(fields.string("priorState"), name).state,
    previousData: parseState(fields.string("previousData"), name).state,
    schemas,
  };
}

function changeJson(change: ResourceChange): JsonInput {
  const type = blockType(change.schema.block);
  return {
    address: formatInstance(change.address),
    deposed: change.deposed,
    previousAddress: change.previousAddress && formatInstance(change.previousAddress),
    provider: formatProvider(change.provider),
    action: change.action,
    reason: change.reason,
    before: valueJson(change.before, type),
    after: valueJson(change.after, type),
    replacePaths: change.replacePaths,
    hiddenPaths: change.hiddenPaths,
    importing: change.importing && { ...change.importing },
    private: change.private && Buffer.from(change.private).toString("base64"),
    identity: change.identity && { ...change.identity },
    dependencies: change.dependencies,
    providerDependencies: change.providerDependencies,
    createBeforeDestroy: change.createBeforeDestroy,
  };
}

function changeOf(fields: Fields, schemas: SchemaTable): ResourceChange {
  const address = fields.parsed("address", parseInstance);
  const provider = fields.parsed("provider", parseProviderAddress);
  const schema = schemas.get({ address, provider }) ?? fields.invalid("address", "has no schema");
  const type = blockType(schema.block);
  const importing = fields.optionalObject("importing");
  const identity = fields.optionalObject("identity");
  return {
    address,
    deposed: fields.optionalString("deposed"),
    previousAddress: fields.has("previousAddress") ? fields.parsed("previousAddress", parseInstance) : undefined,
    provider,
    schema,
    action: fields.oneOf("action", ACTIONS),
    reason: fields.has("reason") ? fields.oneOf("reason", REASONS) : undefined,
    before: decodeValue(fields.object("before"), type),
    after: decodeValue(fields.object("after"), type),
    replacePaths: fields.converted("replacePaths", pathsOf),
    ...(fields.has("hiddenPaths") && { hiddenPaths: fields.converted("hiddenPaths", pathsOf) }),
    importing: importing && {
      id: importing.string("id"),
      ...(importing.flag("isIdentity") && { isIdentity: true }),
      generatedConfig: importing.optionalString("generatedConfig"),
    },
    private: fields.has("private") ? Buffer.from(fields.string("private"), "base64") : undefined,
    identity: identity && { version: identity.count("version"), json: identity.string("json") },
    dependencies: fields.strings("dependencies"),
    providerDependencies: fields.strings("providerDependencies"),
    createBeforeDestroy: fields.flag("createBeforeDestroy"),
  };
}

function invocationJson({ address, providerSource, config, trigger }: ActionInvocation): JsonInput {
  return {
    address: formatAction(address),
    providerSource,
    config: valueJson(config),
    trigger: trigger && { ...trigger, resource: formatInstance(trigger.resource) },
  };
}

function invocationOf(fields: Fields): ActionInvocation {
  const trigger = fields.optionalObject("trigger");
  return {
    address: fields.parsed("address", parseAction),
    providerSource: fields.string("providerSource"),
    config: decodeValue(fields.object("config")),
    trigger: trigger && {
      resource: trigger.parsed("resource", parseInstance),
      event: trigger.oneOf("event", TRIGGER_EVENTS),
      block: trigger.count("block"),
      item: trigger.count("item"),
    },
  };
}

function outputOf(fields: Fields): OutputChange {
  return {
    name: fields.string("name"),
    action: fields.oneOf("action", ["no-op", "create", "update", "delete"]),
    before: decodeValue(fields.object("before")),
    after: decodeValue(fields.object("after")),
    beforeSensitive: fields.flag("beforeSensitive"),
    afterSensitive: fields.flag("afterSensitive"),
  };
}

function checkOf(fields: Fields): CheckResult {
  const outcomeOf = (each: Fields) => ({ address: each.string("address"), status: each.oneOf("status", STATUSES) });
  return {
    kind: fields.oneOf("kind", ["resource", "output", "check", "var"]),
    ...outcomeOf(fields),
    instances: fields.objects("instances").map((each) => ({ ...outcomeOf(each), messages: each.strings("messages") })),
  };
}

function diagnosticOf(fields: Fields): PlanDiagnostic {
  return {
    severity: fields.oneOf("severity", ["error", "warning"]),
    summary: fields.string("summary"),
    detail: fields.string("detail"),
    place: fields.optionalString("place"),
    checkable: fields.optionalString("checkable"),
  };
}

function snapshotOf(fields: Fields): ConfigSnapshot {
  return {
    dialect: (dialectNamed(fields.optionalString("dialect")) ?? OPENTOFU).name,
    folders: fields.objects("folders").map((folder) => ({
      dir: folder.string("dir"),
      files: folder.objects("files").map((file) => ({ name: file.string("name"), text: file.string("text") })),
    })),
    modules: fields.objects("modules").map((entry) => ({
      key: entry.string("key"),
      source: entry.string("source"),
      version: entry.optionalString("version"),
      dir: entry.string("dir"),
    })),
    programs: fields.objects("programs").map((entry) => ({ dir: entry.string("dir"), hash: entry.string("hash") })),
  };
}

function deferralOf(fields: Fields): Deferral {
  return {
    address: fields.parsed("address", (text) => (text === "" ? { module: [] } : parseTarget(text))),
    reason: fields.oneOf("reason", DEFERRAL_REASONS),
    waitsFor: fields.string("waitsFor"),
    isRemainder: fields.flag("isRemainder"),
    isDeletion: fields.flag("isDeletion"),
  };
}

function packageOf(fields: Fields): PackageChecksum {
  return { request: parseRequest(fields), checksum: fields.optionalString("checksum") };
}

/** MessagePack, since JSON has no unknowns. */
function valueJson(value: Value, type: Type = dynamicType): JsonInput {
  return { data: Buffer.from(toMsgpack(value, type)).toString("base64"), sensitive: markedPaths(value, SENSITIVE) };
}

function decodeValue(fields: Fields, type: Type = dynamicType): Value {
  const value = fields.parsed("data", (data) => fromMsgpack(Buffer.from(data, "base64"), type));
  return markPaths(value, fields.converted("sensitive", pathsOf), SENSITIVE);
}

function schemasJson(schemas: Iterable<readonly [string, ResourceSchema]>): JsonInput {
  return new Map([...schemas].map(([name, schema]) => [name, schemaToJson(schema)]));
}

function schemasOf(fields: Fields): Map<string, ResourceSchema> {
  return membersOf(fields, (all, name) => all.converted(name, schemaFromJson));
}

function membersOf<T>(fields: Fields, read: (fields: Fields, name: string) => T): Map<string, T> {
  return new Map(fields.names().map((name) => [name, read(fields, name)]));
}
