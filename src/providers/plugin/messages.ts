// The calls of the plugin protocol, with the fields that Tufa uses. Versions 5 and 6 differ in little but names.
import {
  bool,
  bytes,
  type Decoded,
  entries,
  field,
  int,
  type Message,
  type Method,
  message,
  repeated,
  string,
} from "../rpc/protobuf.ts";

export type Protocol = 5 | 6;

export const ERROR_SEVERITY = 1;
export const WARNING_SEVERITY = 2;

const empty = message({});
const dynamic = message({ msgpack: field(1, bytes), json: field(2, bytes) });
const identity = message({ data: field(1, dynamic) });
const raw = message({ json: field(1, string), flatmap: entries(2, string) });
const step = message({ attribute: field(1, string), key: field(2, string), index: field(3, int) });
const path = message({ steps: repeated(1, step) });
const diagnostic = message({
  severity: field(1, int),
  summary: field(2, string),
  detail: field(3, string),
  path: field(4, path),
});
const client = message({ deferralAllowed: field(1, bool), writeOnlyAllowed: field(2, bool) });
const deferred = message({ reason: field(1, int) });
const timestamp = message({ seconds: field(1, int), nanos: field(2, int) });

export type WireValue = Decoded<typeof dynamic>;
export type WireIdentity = Decoded<typeof identity>;
export type WirePath = Decoded<typeof path>;
export type WireDiagnostic = Decoded<typeof diagnostic>;
export type WireTimestamp = Decoded<typeof timestamp>;

const type = field(1, string);
const diagnostics = (id: number) => repeated(id, diagnostic);
const verdict = message({ diagnostics: diagnostics(1) });
const typedConfig = message({ type, config: field(2, dynamic), client: field(3, client) });
const lease = message({ type, private: field(2, bytes) });

/** The schemas stay encoded here; schema-messages.ts decodes one when it is asked for. */
export const schemaResponse = message({
  provider: field(1, bytes),
  managed: entries(2, bytes),
  data: entries(3, bytes),
  diagnostics: diagnostics(4),
  meta: field(5, bytes),
  capabilities: field(
    6,
    message({ planDestroy: field(1, bool), schemaOptional: field(2, bool), moveState: field(3, bool) }),
  ),
  functions: entries(7, bytes),
  ephemeral: entries(8, bytes),
  lists: entries(9, bytes),
  actions: entries(11, bytes),
});

export const identitySchemasResponse = message({ schemas: entries(1, bytes), diagnostics: diagnostics(2) });

const read = {
  request: message({
    type,
    prior: field(2, dynamic),
    private: field(3, bytes),
    meta: field(4, dynamic),
    client: field(5, client),
    identity: field(6, identity),
  }),
  response: message({
    value: field(1, dynamic),
    diagnostics: diagnostics(2),
    private: field(3, bytes),
    deferred: field(4, deferred),
    identity: field(5, identity),
  }),
};

const plan = {
  request: message({
    type,
    prior: field(2, dynamic),
    proposed: field(3, dynamic),
    config: field(4, dynamic),
    private: field(5, bytes),
    meta: field(6, dynamic),
    client: field(7, client),
    identity: field(8, identity),
  }),
  response: message({
    value: field(1, dynamic),
    requiresReplace: repeated(2, path),
    private: field(3, bytes),
    diagnostics: diagnostics(4),
    legacyTypeSystem: field(5, bool),
    deferred: field(6, deferred),
    identity: field(7, identity),
  }),
};

const apply = {
  request: message({
    type,
    prior: field(2, dynamic),
    planned: field(3, dynamic),
    config: field(4, dynamic),
    private: field(5, bytes),
    meta: field(6, dynamic),
    identity: field(7, identity),
  }),
  response: message({
    value: field(1, dynamic),
    private: field(2, bytes),
    diagnostics: diagnostics(3),
    legacyTypeSystem: field(4, bool),
    identity: field(5, identity),
  }),
};

const imported = message({ type, value: field(2, dynamic), private: field(3, bytes), identity: field(4, identity) });

const importState = {
  request: message({ type, id: field(2, string), client: field(3, client), identity: field(4, identity) }),
  response: message({ objects: repeated(1, imported), diagnostics: diagnostics(2), deferred: field(3, deferred) }),
};

const move = {
  request: message({
    fromSource: field(1, string),
    fromType: field(2, string),
    version: field(3, int),
    stored: field(4, raw),
    type: field(5, string),
    private: field(6, bytes),
    identity: field(7, raw),
    identityVersion: field(8, int),
  }),
  response: message({
    value: field(1, dynamic),
    diagnostics: diagnostics(2),
    private: field(3, bytes),
    identity: field(4, identity),
  }),
};

const upgradeRequest = message({ type, version: field(2, int), stored: field(3, raw) });

const calls = {
  schema: { request: empty, response: schemaResponse },
  identitySchemas: { request: empty, response: identitySchemasResponse },
  validateConfig: {
    request: message({ config: field(1, dynamic) }),
    response: message({ diagnostics: diagnostics(2) }),
  },
  configure: {
    request: message({ version: field(1, string), config: field(2, dynamic), client: field(3, client) }),
    response: verdict,
  },
  validate: { request: typedConfig, response: verdict },
  upgrade: { request: upgradeRequest, response: message({ value: field(1, dynamic), diagnostics: diagnostics(2) }) },
  upgradeIdentity: {
    request: upgradeRequest,
    response: message({ identity: field(1, identity), diagnostics: diagnostics(2) }),
  },
  readData: {
    request: message({ type, config: field(2, dynamic), meta: field(3, dynamic), client: field(4, client) }),
    response: message({ value: field(1, dynamic), diagnostics: diagnostics(2), deferred: field(3, deferred) }),
  },
  open: {
    request: typedConfig,
    response: message({
      diagnostics: diagnostics(1),
      renewAt: field(2, timestamp),
      value: field(3, dynamic),
      private: field(4, bytes),
      deferred: field(5, deferred),
    }),
  },
  renew: {
    request: lease,
    response: message({ diagnostics: diagnostics(1), renewAt: field(2, timestamp), private: field(3, bytes) }),
  },
  release: { request: lease, response: verdict },
  functions: { request: empty, response: message({ functions: entries(1, bytes), diagnostics: diagnostics(2) }) },
  callFunction: {
    request: message({ name: field(1, string), args: repeated(2, dynamic) }),
    response: message({
      value: field(1, dynamic),
      error: field(2, message({ text: field(1, string), argument: field(2, int) })),
    }),
  },
  planAction: {
    request: typedConfig,
    response: message({ diagnostics: diagnostics(1), deferred: field(2, deferred) }),
  },
  invokeAction: {
    request: typedConfig,
    response: message({ progress: field(1, message({ text: field(1, string) })), completed: field(2, verdict) }),
  },
  validateList: {
    request: message({ type, config: field(2, dynamic), withObjects: field(3, dynamic), limit: field(4, dynamic) }),
    response: verdict,
  },
  list: {
    request: message({ type, config: field(2, dynamic), withObjects: field(3, bool), limit: field(4, int) }),
    response: message({
      identity: field(1, identity),
      displayName: field(2, string),
      value: field(3, dynamic),
      diagnostics: diagnostics(4),
    }),
  },
  stop: { request: empty, response: message({ error: field(1, string) }) },
};

export function providerService(protocol: Protocol) {
  const method = <Request, Response>(
    messages: { request: Message<Request>; response: Message<Response> },
    name: string,
    nameIn5 = name,
  ): Method<Request, Response> => ({
    ...messages,
    path: `/tfplugin${protocol}.Provider/${protocol === 5 ? nameIn5 : name}`,
  });
  return {
    schema: method(calls.schema, "GetProviderSchema", "GetSchema"),
    identitySchemas: method(calls.identitySchemas, "GetResourceIdentitySchemas"),
    validateConfig: method(calls.validateConfig, "ValidateProviderConfig", "PrepareProviderConfig"),
    configure: method(calls.configure, "ConfigureProvider", "Configure"),
    validate: {
      managed: method(calls.validate, "ValidateResourceConfig", "ValidateResourceTypeConfig"),
      data: method(calls.validate, "ValidateDataResourceConfig", "ValidateDataSourceConfig"),
      ephemeral: method(calls.validate, "ValidateEphemeralResourceConfig"),
    },
    upgrade: method(calls.upgrade, "UpgradeResourceState"),
    upgradeIdentity: method(calls.upgradeIdentity, "UpgradeResourceIdentity"),
    read: method(read, "ReadResource"),
    plan: method(plan, "PlanResourceChange"),
    apply: method(apply, "ApplyResourceChange"),
    import: method(importState, "ImportResourceState"),
    move: method(move, "MoveResourceState"),
    readData: method(calls.readData, "ReadDataSource"),
    open: method(calls.open, "OpenEphemeralResource"),
    renew: method(calls.renew, "RenewEphemeralResource"),
    release: method(calls.release, "CloseEphemeralResource"),
    functions: method(calls.functions, "GetFunctions"),
    callFunction: method(calls.callFunction, "CallFunction"),
    validateAction: method(calls.validate, "ValidateActionConfig"),
    planAction: method(calls.planAction, "PlanAction"),
    invokeAction: method(calls.invokeAction, "InvokeAction"),
    validateList: method(calls.validateList, "ValidateListResourceConfig"),
    list: method(calls.list, "ListResource"),
    stop: method(calls.stop, "StopProvider", "Stop"),
  };
}

export type ProviderService = ReturnType<typeof providerService>;

/** What go-plugin itself serves beside the provider. */
export const SHUTDOWN_PATH = "/plugin.GRPCController/Shutdown";
export const STDIO_PATH = "/plugin.GRPCStdio/StreamStdio";
export const stdioData = message({ data: field(2, bytes) });
