// What Tufa uses of the `pulumirpc.ResourceMonitor` service.

import {
  bool,
  bytes,
  type Decoded,
  entries,
  field,
  int,
  message,
  repeated,
  string,
} from "../../providers/rpc/protobuf.ts";
import { Empty, Parameterization, service } from "../provider/messages.ts";
import { struct } from "../provider/struct.ts";

const method = service("ResourceMonitor");

const AliasSpec = message({
  name: field(1, string),
  type: field(2, string),
  parentUrn: field(5, string),
  noParent: field(6, bool),
});

const Registration = message({
  type: field(1, string),
  name: field(2, string),
  parent: field(3, string),
  custom: field(4, bool),
  inputs: field(5, struct),
  protect: field(6, bool),
  dependencies: repeated(7, string),
  provider: field(8, string),
  inputDependencies: entries(9, message({ urns: repeated(1, string) })),
  deleteBeforeReplace: field(10, bool),
  version: field(11, string),
  ignoreChanges: repeated(12, string),
  secretOutputs: repeated(14, string),
  aliasUrns: repeated(15, string),
  importId: field(16, string),
  timeouts: field(17, message({ create: field(1, string), update: field(2, string), delete: field(3, string) })),
  deleteBeforeReplaceDefined: field(18, bool),
  remote: field(20, bool),
  providers: entries(22, string),
  replaceOnChanges: repeated(23, string),
  downloadUrl: field(24, string),
  retainOnDelete: field(25, bool),
  aliases: repeated(26, message({ urn: field(1, string), spec: field(2, AliasSpec) })),
  deletedWith: field(27, string),
  checksums: entries(30, bytes),
  transforms: repeated(31, bytes),
  packageRef: field(33, string),
  hooks: field(34, bytes),
  hideDiffs: repeated(37, string),
  replaceWith: repeated(38, string),
  replacementTrigger: field(39, bytes),
  envVarMappings: entries(41, string),
  stateMigrations: repeated(43, bytes),
});
export type Registration = Decoded<typeof Registration>;

/** The resource was left alone, and what is missing of its outputs is unknown. */
export const SKIPPED = 2;

export const SUPPORTS_FEATURE = method(
  "SupportsFeature",
  message({ id: field(1, string) }),
  message({ isSupported: field(1, bool) }),
);
export const REGISTER_RESOURCE = method(
  "RegisterResource",
  Registration,
  message({ urn: field(1, string), id: field(2, string), outputs: field(3, struct), result: field(7, int) }),
);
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
export const INVOKE = method(
  "Invoke",
  message({
    token: field(1, string),
    args: field(2, struct),
    provider: field(3, string),
    version: field(4, string),
    downloadUrl: field(6, string),
    checksums: entries(8, bytes),
    packageRef: field(9, string),
  }),
  message({ result: field(1, struct) }),
);
export const SIGNAL_SHUTDOWN = method("SignalAndWaitForShutdown", Empty, Empty);

/** Each with the feature that calls it. */
export const REFUSED_METHODS = new Map([
  [method("Call", Empty, Empty), "resource methods"],
  [method("RegisterStackTransform", Empty, Empty), "transforms"],
  [method("RegisterStackInvokeTransform", Empty, Empty), "invoke transforms"],
  [method("RegisterResourceHook", Empty, Empty), "resource hooks"],
  [method("RegisterErrorHook", Empty, Empty), "error hooks"],
  [service("Engine")("RequirePulumiVersion", Empty, Empty), "requirePulumiVersion"],
]);
