import { fail } from "../../diagnostics/diagnostic.ts";
import { type PulumiProject, stackFileName } from "../project/project.ts";
import { readYaml } from "../project/yaml.ts";
import { type Bag, bagOf, filterBag, hasSecret, textOf } from "../provider/properties.ts";
import type { PluginRecord, Vault } from "../provider/record.ts";
import { DYNAMIC_PLUGIN, pluginName } from "../provider/request.ts";
import type { Passphrase } from "../secrets/passphrase.ts";

const STATE = "the state";

interface Stack {
  readonly project: PulumiProject;
  readonly stack: string;
  readonly passphrase: Passphrase;
  config(): Promise<Bag>;
  isStateEncrypted(): Promise<boolean>;
}

interface Salt {
  readonly salt: string;
  /** Where it is kept. */
  readonly document: string;
}

const secretsOf = (config: Bag): Bag => filterBag(config, (_, setting) => hasSecret(setting));
const isDynamic = ({ request }: PluginRecord): boolean => pluginName(request) === DYNAMIC_PLUGIN;

function refuseInTheClear({ request, config }: PluginRecord): never {
  const detail =
    `The ${pluginName(request)} provider has secret settings (${Object.keys(secretsOf(config)).join(", ")}), which the ` +
    "state must keep in order to delete its objects. Set PULUMI_CONFIG_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE_FILE " +
    "to a passphrase to encrypt them with, or encrypt all of the state.";
  return fail("Passphrase required", detail);
}

/** Encrypts with the stack's passphrase. The dynamic plugin gets its secrets from the stack, so they are not stored. */
export class StackVault implements Vault {
  private salt: Promise<Salt> | undefined;

  constructor(private readonly owner: Stack) {}

  async seal(record: PluginRecord): Promise<PluginRecord> {
    if (!hasSecret(record.config)) return record;
    const config = filterBag(record.config, (_, setting) => !hasSecret(setting));
    if (isDynamic(record)) return { ...record, config };
    const { passphrase } = this.owner;
    if (!passphrase.isAtHand) {
      if (await this.owner.isStateEncrypted()) return record;
      // A passphrase that is typed in can be checked only against the stack's salt.
      if (!this.saltInFile()) refuseInTheClear(record);
    }
    this.salt ??= this.findSalt();
    const { salt, document } = await this.salt;
    const ciphertext = await passphrase.encrypt(salt, document, JSON.stringify(secretsOf(record.config)));
    return { ...record, config, sealed: { salt, ciphertext } };
  }

  async open(record: PluginRecord, current?: Bag): Promise<Bag> {
    const { config, sealed } = record;
    if (isDynamic(record)) return { ...secretsOf(await this.owner.config()), ...config };
    if (!sealed) return config;
    if (current && (await this.isOutdated(sealed.salt))) return { ...secretsOf(current), ...config };
    const decrypt = await this.owner.passphrase.unlock(sealed.salt, STATE);
    return { ...config, ...bagOf(JSON.parse(decrypt(sealed.ciphertext))) };
  }

  /** Only the stack's file can tell a new passphrase from a mistyped one. */
  private async isOutdated(salt: string): Promise<boolean> {
    const { passphrase } = this.owner;
    if (await passphrase.fits(salt, STATE)) return false;
    const own = this.saltInFile();
    return own !== undefined && passphrase.fits(own.salt, own.document);
  }

  private async findSalt(): Promise<Salt> {
    const { project, stack, passphrase } = this.owner;
    return (
      this.saltInFile() ?? { salt: await passphrase.saltFrom(`${project.name}::${stack}`, STATE), document: STATE }
    );
  }

  private saltInFile(): Salt | undefined {
    const { project, stack } = this.owner;
    const document = stackFileName(project, stack);
    const salt = document && textOf(readYaml(project.dir, document).typed.encryptionsalt);
    return document && salt ? { salt, document } : undefined;
  }
}
