import { formatKey, formatModule, type InstanceAddress, withinModule } from "../addresses/resource.ts";
import type { Surroundings } from "../backends/settings.ts";
import { EnvelopeCipher } from "./envelope.ts";
import type { MethodsByTarget, RootModule } from "./methods.ts";

export interface Encryption {
  readonly state: EnvelopeCipher;
  readonly plan: EnvelopeCipher;
  /** For the state that one `terraform_remote_state` data source reads. */
  remoteState(address: InstanceAddress): EnvelopeCipher;
}

/** From the `encryption` blocks and TF_ENCRYPTION, which overrides them. Keys are fetched when first used. */
export async function loadEncryption(context: Surroundings, root: RootModule | undefined): Promise<Encryption> {
  const methods = await loadMethods(context, root);
  const own = root?.module.program?.ciphers;
  return {
    state: new EnvelopeCipher("state", methods.get("state"), own?.state),
    plan: new EnvelopeCipher("plan", methods.get("plan"), own?.plan),
    remoteState({ module, name, key }) {
      const label = withinModule(formatModule(module), name + formatKey(key)).replace(/^module\./, "");
      return new EnvelopeCipher("state", methods.get(`remote_state_data_source.${label}`) ?? methods.get("default"));
    },
  };
}

/** As it is written. A fallback only reads. */
export async function isStateEncrypted(context: Surroundings, root: RootModule | undefined): Promise<boolean> {
  const [method] = (await loadMethods(context, root)).get("state") ?? [];
  return method?.algorithm !== undefined;
}

async function loadMethods(context: Surroundings, root: RootModule | undefined): Promise<MethodsByTarget> {
  if (!root?.module.encryption.length && !context.env.TF_ENCRYPTION?.trim()) return new Map();
  return (await import("./methods.ts")).configuredMethods(context, root);
}
