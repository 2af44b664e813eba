import { loadBackendType } from "../../backends/registry.ts";
import { error, TufaError } from "../../diagnostics/diagnostic.ts";
import { type Encryption, loadEncryption } from "../../encryption/encryption.ts";
import type { CheckBackend, ReadRemoteState } from "../../providers/builtin/remote-state.ts";
import { coerce } from "../../providers/schema-values.ts";
import { ConversionError } from "../../values/errors.ts";
import type { Value } from "../../values/value.ts";
import type { Context } from "../context.ts";
import { type BackendConfig, type RootModule, withBackend } from "./backend-config.ts";
import { storeOf, withHeldState } from "./backend-store.ts";
import { checkWorkspaceName } from "./workspace-name.ts";

async function configOf(name: string, given: Value): Promise<BackendConfig> {
  const type = await loadBackendType(name);
  try {
    return { name, type, value: coerce(given, type.schema) };
  } catch (cause) {
    if (!(cause instanceof ConversionError)) throw cause;
    const detail = `For the ${name} backend, ${cause.describe("config")}.`;
    throw new TufaError([{ ...error("Invalid backend configuration", detail), path: ["config"] }]);
  }
}

export const checkBackend: CheckBackend = async (name, config) => {
  await configOf(name, config);
};

/** Reads other states for `terraform_remote_state`. It takes no lock and writes nothing. */
export function remoteStateReader(context: Context, root: RootModule | undefined): ReadRemoteState {
  let encryption: Promise<Encryption> | undefined;
  return async ({ address, backend: name, config, workspace }) => {
    encryption ??= loadEncryption(context, root);
    const cipher = (await encryption).remoteState(address);
    return withBackend(context, await configOf(name, config), async (backend) => {
      const store = await storeOf(backend, checkWorkspaceName(workspace));
      return withHeldState(context, store, { cipher, quiet: true }, async ({ exists, state }) =>
        exists ? new Map([...state.outputs].map(([output, { value }]) => [output, value])) : undefined,
      );
    });
  };
}
