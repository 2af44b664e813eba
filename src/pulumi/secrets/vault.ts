import type { Report } from "../../diagnostics/diagnostic.ts";
import { type Bag, bagOf, filterBag, hasSecret } from "../properties/properties.ts";
import type { PluginRecord, Vault } from "../provider/record.ts";
import { DYNAMIC_PLUGIN, pluginName } from "../provider/request.ts";
import { PlanCipher, SecretsCipher } from "./ciphers.ts";
import type { Keyring } from "./keyring.ts";

interface VaultOwner {
  readonly keyring: Keyring;
  config(): Promise<Bag>;
  isStateEncrypted(): Promise<boolean>;
  /** Whether a variable of this run, which a saved plan keeps, stands for a secret setting. */
  hasSecretVariable(): Promise<boolean>;
}

/** Sees to it that no secret of a stack is stored in the clear. */
export class StackVault implements Vault {
  readonly ciphers: { readonly state: SecretsCipher; readonly plan: PlanCipher };
  private hasAdmitted = false;

  constructor(
    private readonly owner: VaultOwner,
    report: Report,
  ) {
    const state = new SecretsCipher(owner.keyring, report);
    const holdsSecrets = async () => this.hasAdmitted || state.hasSeenSecrets || owner.hasSecretVariable();
    this.ciphers = { state, plan: new PlanCipher(owner.keyring, holdsSecrets) };
  }

  async admit(holder: string): Promise<void> {
    this.hasAdmitted = true;
    if (!(await this.owner.isStateEncrypted())) await this.owner.keyring.key(`${holder} holds a secret.`);
  }

  /** A state that holds secrets in the clear cannot be written again as it is, which must show before anything changes. */
  async admitStored(): Promise<void> {
    if (this.ciphers.state.hasSeenSecrets) await this.admit("The state");
  }

  async settingsOf({ request, config, sealed }: PluginRecord): Promise<Bag> {
    if (pluginName(request) === DYNAMIC_PLUGIN) {
      return { ...filterBag(await this.owner.config(), (_, setting) => hasSecret(setting)), ...config };
    }
    if (!sealed) return config;
    const secrets = await this.owner.keyring.open(`${sealed.salt} ${sealed.ciphertext}`, "the state");
    return { ...config, ...bagOf(JSON.parse(secrets)) };
  }
}
