import { formatKey, formatModule, type InstanceAddress, withinModule } from "../../addresses/resource.ts";
import { Cipher } from "../../state/encryption/cipher.ts";
import type { Context } from "../context.ts";
import type { RootModule } from "./backend-config.ts";

export interface Encryption {
  readonly state: Cipher;
  readonly plan: Cipher;
  /** For the state that one `terraform_remote_state` data source reads. */
  remoteState(address: InstanceAddress): Cipher;
}

export function isEncryptionConfigured({ env }: Context, root: RootModule | undefined): boolean {
  return Boolean(root?.module.encryption.length || env.TF_ENCRYPTION?.trim());
}

/** From the `encryption` blocks and TF_ENCRYPTION, which overrides them. Keys are fetched when first used. */
export async function loadEncryption(context: Context, root: RootModule | undefined): Promise<Encryption> {
  const ciphers = isEncryptionConfigured(context, root)
    ? await (await import("./encryption-methods.ts")).configuredCiphers(context, root)
    : undefined;
  return {
    state: ciphers?.get("state") ?? new Cipher("state"),
    plan: ciphers?.get("plan") ?? new Cipher("plan"),
    remoteState({ module, name, key }) {
      const label = withinModule(formatModule(module), name + formatKey(key)).replace(/^module\./, "");
      return ciphers?.get(`remote_state_data_source.${label}`) ?? ciphers?.get("default") ?? new Cipher("state");
    },
  };
}
