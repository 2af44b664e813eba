import { BUILTIN_PROVIDER } from "../../addresses/provider.ts";
import { unmarkDeep } from "../../values/marks.ts";
import { NO_OBJECTION, notOffered, staticSchema, withoutEphemerals } from "../in-process.ts";
import type { Provider, ProviderPackage } from "../provider.ts";
import { builtinFunctions } from "./functions.ts";
import {
  type CheckBackend,
  type ReadRemoteState,
  remoteStateSchema,
  remoteStateSource,
  validateRemoteState,
} from "./remote-state.ts";
import { dataSchema, terraformData, validateData } from "./terraform-data.ts";

export interface BuiltinOptions {
  readonly readRemoteState: ReadRemoteState;
  readonly checkBackend?: CheckBackend;
}

/** The provider that needs no installing: `terraform_data` and `terraform_remote_state`. */
export function builtinPackage({ readRemoteState, checkBackend }: BuiltinOptions): ProviderPackage {
  const schema = staticSchema({
    managed: new Map([["terraform_data", dataSchema]]),
    data: new Map([["terraform_remote_state", remoteStateSchema]]),
    functions: new Map([...builtinFunctions].map(([name, builtin]) => [name, builtin.schema])),
  });
  const provider: Provider = {
    ...terraformData,
    ...withoutEphemerals(BUILTIN_PROVIDER),
    validateConfig: async () => NO_OBJECTION,
    configure: async () => NO_OBJECTION,
    validate: async ({ address, config }) => ({
      diagnostics: address.mode === "managed" ? validateData(config) : await validateRemoteState(config, checkBackend),
    }),
    readData: remoteStateSource(readRemoteState),
    async callFunction(name, args) {
      const builtin = builtinFunctions.get(name) ?? notOffered(BUILTIN_PROVIDER, `function "${name}"`);
      return builtin.call(args.map((argument) => unmarkDeep(argument)));
    },
    stop: async () => undefined,
    close: async () => undefined,
  };
  return {
    schema: async () => schema,
    start: async () => provider,
    checksum: async () => undefined,
    close: async () => undefined,
  };
}
