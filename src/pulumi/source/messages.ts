// What Tufa uses of the `pulumirpc.ResourceMonitor` service, and of the callbacks that it is given.

import {
  bool,
  bytes,
  type Decoded,
  entries,
  field,
  int,
  type Method,
  message,
  repeated,
  string,
} from "../../providers/rpc/protobuf.ts";
import { property, struct } from "../properties/struct.ts";
import {
  Alias,
  CallResult,
  Empty,
  HookNames,
  Parameterization,
  service,
  Timeouts,
  Urns,
} from "../provider/messages.ts";

const method = service("ResourceMonitor");

const Callback = message({ target: field(1, string), token: field(2, string) });
export type Callback = Decoded<typeof Callback>;

const Registration = message({
  type: field(1, string),
  name: field(2, string),
  parent: field(3, string),
  custom: field(4, bool),
  inputs: field(5, struct),
  protect: field(6, bool),
  dependencies: repeated(7, string),
  provider: field(8, string),
  inputDependencies: entries(9, Urns),
  deleteBeforeReplace: field(10, bool),
  version: field(11, string),
  ignoreChanges: repeated(12, string),
  secretOutputs: repeated(14, string),
  aliasUrns: repeated(15, string),
  importId: field(16, string),
  timeouts: field(17, Timeouts),
  deleteBeforeReplaceDefined: field(18, bool),
  supportsPartialValues: field(19, bool),
  remote: field(20, bool),
  providers: entries(22, string),
  replaceOnChanges: repeated(23, string),
  downloadUrl: field(24, string),
  retainOnDelete: field(25, bool),
  aliases: repeated(26, Alias),
  deletedWith: field(27, string),
  checksums: entries(30, bytes),
  transforms: repeated(31, Callback),
  packageRef: field(33, string),
  hooks: field(34, HookNames),
  hideDiffs: repeated(37, string),
  replaceWith: repeated(38, string),
  replacementTrigger: field(39, property),
  envVarMappings: entries(41, string),
  stateMigrations: repeated(43, bytes),
});
export type Registration = Decoded<typeof Registration>;

/** The resource was left alone, and what is missing of its outputs is unknown. */
export const SKIPPED = 2;
/** The engine limits parallel work, so an SDK need not. */
export const UNLIMITED = 2 ** 31 - 1;

/** What Tufa supports, by the names that older SDKs ask for, with the numbers that newer ones look for. */
export const FEATURES = {
  secrets: 0,
  resourceReferences: 1,
  outputValues: 2,
  aliasSpecs: 3,
  replacementTrigger: 4,
  deletedWith: 5,
  replaceWith: 6,
  transforms: 7,
  invokeTransforms: 8,
  parameterization: 9,
  resourceHooks: 10,
  errorHooks: 11,
  invokeDependsOn: 14,
} as const;

export const DEPLOYMENT_INFO = method(
  "GetDeploymentInfo",
  Empty,
  message({
    project: field(1, string),
    stack: field(2, string),
    organization: field(3, string),
    config: entries(4, string),
    secretKeys: repeated(5, string),
    isPreview: field(6, bool),
    parallel: field(7, int),
    features: repeated(8, int),
  }),
);
export const SUPPORTS_FEATURE = method(
  "SupportsFeature",
  message({ id: field(1, string) }),
  message({ isSupported: field(1, bool) }),
);
export const REGISTER_RESOURCE = method(
  "RegisterResource",
  Registration,
  message({
    urn: field(1, string),
    id: field(2, string),
    outputs: field(3, struct),
    outputDependencies: entries(6, Urns),
    result: field(7, int),
  }),
);
export type Registered = Decoded<typeof REGISTER_RESOURCE.response>;
export const REGISTER_OUTPUTS = method(
  "RegisterResourceOutputs",
  message({ urn: field(1, string), outputs: field(2, struct) }),
  Empty,
);
export const REGISTER_PACKAGE = method(
  "RegisterPackage",
  message({
    name: field(1, string),
    version: field(2, string),
    downloadUrl: field(3, string),
    checksums: entries(4, bytes),
    parameterization: field(5, Parameterization),
    extension: field(6, bytes),
  }),
  message({ ref: field(1, string) }),
);
export const READ_RESOURCE = method(
  "ReadResource",
  message({
    id: field(1, string),
    type: field(2, string),
    name: field(3, string),
    parent: field(4, string),
    inputs: field(5, struct),
    dependencies: repeated(6, string),
    provider: field(7, string),
    version: field(8, string),
    secretOutputs: repeated(10, string),
    downloadUrl: field(13, string),
    checksums: entries(15, bytes),
    packageRef: field(16, string),
  }),
  message({ urn: field(1, string), outputs: field(2, struct) }),
);
export const INVOKE_FUNCTION = method(
  "Invoke",
  message({
    token: field(1, string),
    args: field(2, struct),
    provider: field(3, string),
    version: field(4, string),
    downloadUrl: field(6, string),
    checksums: entries(8, bytes),
    packageRef: field(9, string),
    dependencies: repeated(13, string),
  }),
  message({ result: field(1, struct), isUnknown: field(3, bool) }),
);
export const EXISTS = method(
  "ExistsResource",
  message({
    type: field(1, string),
    id: field(2, string),
    parent: field(3, string),
    inputs: field(4, struct),
    provider: field(5, string),
    version: field(6, string),
    downloadUrl: field(7, string),
    checksums: entries(8, bytes),
    packageRef: field(9, string),
  }),
  message({ exists: field(1, bool), isUnknown: field(2, bool) }),
);
export const SIGNAL_SHUTDOWN = method("SignalAndWaitForShutdown", Empty, Empty);
export const CALL_METHOD = method(
  "Call",
  message({
    token: field(1, string),
    args: field(2, struct),
    argDependencies: entries(3, Urns),
    provider: field(4, string),
    version: field(5, string),
    downloadUrl: field(13, string),
    checksums: entries(16, bytes),
    packageRef: field(17, string),
  }),
  CallResult,
);
export const REGISTER_TRANSFORM = method("RegisterStackTransform", Callback, Empty);
export const REGISTER_INVOKE_TRANSFORM = method("RegisterStackInvokeTransform", Callback, Empty);

const Hook = message({
  name: field(1, string),
  callback: field(2, Callback),
  onDryRun: field(3, bool),
  ignoreErrors: field(4, bool),
});
export const REGISTER_HOOK = method("RegisterResourceHook", Hook, Empty);
export const REGISTER_ERROR_HOOK = method("RegisterErrorHook", Hook, Empty);

export const INVOKE_CALLBACK = service("Callbacks")(
  "Invoke",
  message({ token: field(1, string), request: field(2, bytes) }),
  message({ response: field(1, bytes) }),
);

/** What travels inside a call of a callback. */
export type CallbackKind<Request, Response> = Omit<Method<Request, Response>, "path">;

const optionFields = {
  dependencies: repeated(1, string),
  protect: field(2, bool),
  ignoreChanges: repeated(3, string),
  replaceOnChanges: repeated(4, string),
  version: field(5, string),
  aliases: repeated(6, Alias),
  provider: field(7, string),
  timeouts: field(8, Timeouts),
  downloadUrl: field(9, string),
  retainOnDelete: field(10, bool),
  deletedWith: field(11, string),
  deleteBeforeReplace: field(12, bool),
  secretOutputs: repeated(13, string),
  providers: entries(14, string),
  checksums: entries(15, bytes),
  hooks: field(16, HookNames),
  importId: field(17, string),
  hideDiffs: repeated(18, string),
  replaceWith: repeated(19, string),
  replacementTrigger: field(20, property),
};
const TransformOptions = message(optionFields);
/** To be spread before the options that a transform gives, so that those which it has dropped are unset. */
export const NO_OPTIONS: object = Object.fromEntries(Object.keys(optionFields).map((name) => [name, undefined]));
export type TransformOptions = Decoded<typeof TransformOptions>;

export const TRANSFORM = {
  request: message({
    type: field(1, string),
    name: field(2, string),
    custom: field(3, bool),
    parent: field(4, string),
    inputs: field(5, struct),
    options: field(6, TransformOptions),
  }),
  response: message({ inputs: field(1, struct), options: field(2, TransformOptions) }),
};

const InvokeOptions = message({
  provider: field(1, string),
  downloadUrl: field(2, string),
  version: field(3, string),
  checksums: entries(4, bytes),
});
export const INVOKE_TRANSFORM = {
  request: message({ token: field(1, string), args: field(2, struct), options: field(3, InvokeOptions) }),
  response: message({ args: field(1, struct), options: field(2, InvokeOptions) }),
};

const hookFields = {
  urn: field(1, string),
  id: field(2, string),
  name: field(3, string),
  type: field(4, string),
  newInputs: field(5, struct),
  oldInputs: field(6, struct),
};
export const RESOURCE_HOOK = {
  request: message({ ...hookFields, newOutputs: field(7, struct), oldOutputs: field(8, struct) }),
  response: message({ error: field(1, string) }),
};
export const ERROR_HOOK = {
  request: message({
    ...hookFields,
    oldOutputs: field(7, struct),
    action: field(8, string),
    errors: repeated(9, string),
  }),
  response: message({ error: field(1, string), retry: field(2, bool) }),
};
