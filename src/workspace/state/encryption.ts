import { formatKey, formatModule, type InstanceAddress, withinModule } from "../../addresses/resource.ts";
import type { MethodsByTarget } from "../../encryption/methods.ts";
import { Cipher } from "../../state/cipher.ts";
import type { Context } from "../context.ts";
import type { RootModule } from "./backend-config.ts";

export interface Encryption {
  readonly state: Cipher;
  readonly plan: Cipher;
  /** For the state that one `terraform_remote_state` data source reads. */
  remoteState(address: InstanceAddress): Cipher;
}

/** From the `encryption` blocks and TF_ENCRYPTION, which overrides them. Keys are fetched when first used. */
export async function loadEncryption(context: Context, root: RootModule | undefined): Promise<Encryption> {
  const methods = await loadMethods(context, root);
  return {
    state: new Cipher("state", methods.get("state")),
    plan: new Cipher("plan", methods.get("plan")),
    remoteState({ module, name, key }) {
      const label = withinModule(formatModule(module), name + formatKey(key)).replace(/^module\./, "");
      return new Cipher("state", methods.get(`remote_state_data_source.${label}`) ?? methods.get("default"));
    },
  };
}

/** As it is written. A fallback only reads. */
export async function isStateEncrypted(context: Context, root: RootModule | undefined): Promise<boolean> {
  const [method] = (await loadMethods(context, root)).get("state") ?? [];
  return method !== undefined && method.kind !== "unencrypted";
}

async function loadMethods(context: Context, root: RootModule | undefined): Promise<MethodsByTarget> {
  if (!root?.module.encryption.length && !context.env.TF_ENCRYPTION?.trim()) return new Map();
  return (await import("../../encryption/methods.ts")).configuredMethods(context, root);
}
