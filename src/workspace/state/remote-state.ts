import { loadBackendType } from "../../backends/registry.ts";
import { error, TufaError } from "../../diagnostics/diagnostic.ts";
import { type Encryption, loadEncryption } from "../../encryption/encryption.ts";
import type { CheckBackend, ReadRemoteState } from "../../providers/builtin/remote-state.ts";
import { coerce } from "../../providers/schema-values.ts";
import { sealedTextOf } from "../../pulumi/properties/values.ts";
import { Secrets } from "../../secrets/secrets.ts";
import { adoptState } from "../../secrets/stored.ts";
import { allTexts } from "../../secrets/texts.ts";
import type { State } from "../../state/state.ts";
import { ConversionError } from "../../values/errors.ts";
import type { Value } from "../../values/value.ts";
import type { Context } from "../context.ts";
import type { BackendConfig, RootModule } from "./backend-config.ts";
import { storeOf, withHeldState } from "./backend-store.ts";
import { withBackend } from "./open-backend.ts";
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

/** The outputs arrive without marks, as they do under OpenTofu, and are hidden as they would be in their own state. */
function noteSecretOutputs(secrets: Secrets, state: State): void {
  const theirs = new Secrets();
  adoptState(theirs, state);
  for (const { value, sensitive } of state.outputs.values()) {
    secrets.addTexts([...allTexts(value)].filter((text) => sensitive || theirs.occursIn(text)));
  }
}

/** Reads other states for `terraform_remote_state`. It takes no lock and writes nothing. */
export function remoteStateReader(context: Context, root: RootModule | undefined): ReadRemoteState {
  let encryption: Promise<Encryption> | undefined;
  return async ({ address, backend: name, config, workspace }) => {
    encryption ??= loadEncryption(context, root);
    const cipher = (await encryption).remoteState(address);
    return withBackend(context, await configOf(name, config), async (backend) => {
      const store = await storeOf(backend, checkWorkspaceName(workspace));
      return withHeldState(context, store, { cipher, quiet: true }, async ({ exists, state }) => {
        if ([...state.outputs.values()].some(({ value }) => sealedTextOf(value) !== undefined)) {
          const { openSealedOutputs } = await import("../../pulumi/secrets/outputs.ts");
          state.outputs = await openSealedOutputs(state.outputs, context);
        }
        noteSecretOutputs(context.session.secrets, state);
        return exists ? new Map([...state.outputs].map(([output, { value }]) => [output, value])) : undefined;
      });
    });
  };
}
