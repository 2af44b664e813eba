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
import { struct } from "./struct.ts";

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

const method = service("ResourceProvider");
const Failure = message({ property: field(1, string), reason: field(2, string) });

const CheckRequest = message({
  urn: field(1, string),
  olds: field(2, struct),
  news: field(3, struct),
  randomSeed: field(5, bytes),
  name: field(6, string),
  type: field(7, string),
});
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
  }),
  message({ acceptSecrets: field(1, bool), supportsPreview: field(2, bool), acceptResources: field(3, bool) }),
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
export const CANCEL = method("Cancel", Empty, Empty);

/** `google.rpc.Status`, which carries the details of an error. */
export const Status = message({ details: repeated(3, message({ type: field(1, string), value: field(2, bytes) })) });
export const INIT_FAILED = "pulumirpc.ErrorResourceInitFailed";
export const InitFailed = message({ id: field(1, string), outputs: field(2, struct), reasons: repeated(3, string) });
