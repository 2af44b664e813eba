// What Tufa uses of the `pulumirpc.ResourceProvider` service.
import {
  bool,
  bytes,
  double,
  entries,
  field,
  int,
  type Message,
  type Method,
  message,
  repeated,
  string,
} from "../../providers/rpc/protobuf.ts";
import { property, struct } from "../properties/struct.ts";

export const Empty = message({});
export const Parameterization = message({ name: field(1, string), version: field(2, string), value: field(3, bytes) });

export function service(name: string) {
  return <Request, Response>(
    method: string,
    request: Message<Request>,
    response: Message<Response>,
  ): Method<Request, Response> => ({
    path: `/pulumirpc.${name}/${method}`,
    request,
    response,
  });
}

export const Urns = message({ urns: repeated(1, string) });
export const Timeouts = message({
  create: field(1, string),
  update: field(2, string),
  delete: field(3, string),
  read: field(4, string),
});
const AliasSpec = message({
  name: field(1, string),
  type: field(2, string),
  stack: field(3, string),
  project: field(4, string),
  parentUrn: field(5, string),
  noParent: field(6, bool),
});
export const Alias = message({ urn: field(1, string), spec: field(2, AliasSpec) });
export const HookNames = message({
  beforeCreate: repeated(1, string),
  afterCreate: repeated(2, string),
  beforeUpdate: repeated(3, string),
  afterUpdate: repeated(4, string),
  beforeDelete: repeated(5, string),
  afterDelete: repeated(6, string),
  onError: repeated(7, string),
});

const method = service("ResourceProvider");
const Failure = message({ property: field(1, string), reason: field(2, string) });

const CheckRequest = message({
  urn: field(1, string),
  olds: field(2, struct),
  news: field(3, struct),
  randomSeed: field(5, bytes),
  name: field(6, string),
  type: field(7, string),
  autonaming: field(8, message({ name: field(1, string), mode: field(2, int) })),
});
export const AUTONAMING_MODES = { propose: 0, enforce: 1, disable: 2 } as const;
const Checked = message({ properties: field(1, struct), failures: repeated(2, Failure) });

const DiffRequest = message({
  id: field(1, string),
  urn: field(2, string),
  olds: field(3, struct),
  news: field(4, struct),
  ignoreChanges: repeated(5, string),
  oldInputs: field(6, struct),
  name: field(7, string),
  type: field(8, string),
});

export const DiffResponse = message({
  replaces: repeated(1, string),
  stables: repeated(2, string),
  deleteBeforeReplace: field(3, bool),
  changes: field(4, int),
  diffs: repeated(5, string),
  detailedDiff: entries(6, message({ kind: field(1, int) })),
});
export const DIFF_NONE = 1;
export const DIFF_SOME = 2;
export const REPLACING_KINDS = [1, 3, 5];

export const PARAMETERIZE = method(
  "Parameterize",
  message({ value: field(2, Parameterization) }),
  message({ name: field(1, string), version: field(2, string) }),
);
export const CHECK_CONFIG = method("CheckConfig", CheckRequest, Checked);
export const DIFF_CONFIG = method("DiffConfig", DiffRequest, DiffResponse);
export const CONFIGURE = method(
  "Configure",
  message({
    variables: entries(1, string),
    args: field(2, struct),
    acceptSecrets: field(3, bool),
    acceptResources: field(4, bool),
    sendsOldInputs: field(5, bool),
    sendsOldInputsToDelete: field(6, bool),
    id: field(7, string),
    urn: field(8, string),
    name: field(9, string),
    type: field(10, string),
  }),
  message({
    acceptSecrets: field(1, bool),
    supportsPreview: field(2, bool),
    acceptResources: field(3, bool),
    acceptOutputs: field(4, bool),
    supportsAutonaming: field(5, bool),
  }),
);
export const INVOKE = method("Invoke", message({ token: field(1, string), args: field(2, struct) }), Checked);
export const CHECK = method("Check", CheckRequest, Checked);
export const DIFF = method("Diff", DiffRequest, DiffResponse);
export const CREATE = method(
  "Create",
  message({
    urn: field(1, string),
    news: field(2, struct),
    timeout: field(3, double),
    preview: field(4, bool),
    name: field(5, string),
    type: field(6, string),
  }),
  message({ id: field(1, string), outputs: field(2, struct) }),
);
export const READ = method(
  "Read",
  message({
    id: field(1, string),
    urn: field(2, string),
    olds: field(3, struct),
    oldInputs: field(4, struct),
    name: field(5, string),
    type: field(6, string),
  }),
  message({ id: field(1, string), outputs: field(2, struct), inputs: field(3, struct) }),
);
export const UPDATE = method(
  "Update",
  message({
    id: field(1, string),
    urn: field(2, string),
    olds: field(3, struct),
    news: field(4, struct),
    timeout: field(5, double),
    ignoreChanges: repeated(6, string),
    preview: field(7, bool),
    oldInputs: field(8, struct),
    name: field(9, string),
    type: field(10, string),
  }),
  message({ outputs: field(1, struct) }),
);
export const DELETE = method(
  "Delete",
  message({
    id: field(1, string),
    urn: field(2, string),
    olds: field(3, struct),
    timeout: field(4, double),
    oldInputs: field(5, struct),
    name: field(6, string),
    type: field(7, string),
  }),
  Empty,
);
export const CONSTRUCT = method(
  "Construct",
  message({
    project: field(1, string),
    stack: field(2, string),
    config: entries(3, string),
    isPreview: field(4, bool),
    parallel: field(5, int),
    monitor: field(6, string),
    type: field(7, string),
    name: field(8, string),
    parent: field(9, string),
    inputs: field(10, struct),
    inputDependencies: entries(11, Urns),
    protect: field(12, bool),
    providers: entries(13, string),
    dependencies: repeated(15, string),
    secretKeys: repeated(16, string),
    organization: field(17, string),
    secretOutputs: repeated(18, string),
    timeouts: field(19, Timeouts),
    deletedWith: field(20, string),
    deleteBeforeReplace: field(21, bool),
    ignoreChanges: repeated(22, string),
    replaceOnChanges: repeated(23, string),
    retainOnDelete: field(24, bool),
    hooks: field(26, HookNames),
    replaceWith: repeated(28, string),
    aliases: repeated(29, Alias),
    replacementTrigger: field(30, property),
  }),
  message({ urn: field(1, string), outputs: field(2, struct), outputDependencies: entries(3, Urns) }),
);
export const CallResult = message({
  outputs: field(1, struct),
  outputDependencies: entries(2, Urns),
  failures: repeated(3, Failure),
});
export const CALL = method(
  "Call",
  message({
    token: field(1, string),
    args: field(2, struct),
    argDependencies: entries(3, Urns),
    project: field(6, string),
    stack: field(7, string),
    config: entries(8, string),
    secretKeys: repeated(9, string),
    isPreview: field(10, bool),
    parallel: field(11, int),
    monitor: field(12, string),
    organization: field(14, string),
  }),
  CallResult,
);
export const CANCEL = method("Cancel", Empty, Empty);

/** `google.rpc.Status`, which carries the details of an error. */
export const Status = message({ details: repeated(3, message({ type: field(1, string), value: field(2, bytes) })) });
export const Problems = message({ problems: repeated(1, Failure) });
export const InitFailed = message({ id: field(1, string), outputs: field(2, struct), reasons: repeated(3, string) });
