import {
  type Bag,
  bagOf,
  contains,
  hasSecret,
  isBag,
  type Property,
  reveal,
  rewrite,
  secret,
  textOf,
} from "../provider/properties.ts";
import type { Transcript } from "../provider/transcript.ts";
import type { Passphrase } from "../secrets/passphrase.ts";
import { type PulumiProject, refuseFeature, stackFileName } from "./project.ts";
import { readYaml, type YamlFile } from "./yaml.ts";

const DECLARATION_KEYS = ["value", "default", "type", "description", "secret", "items"];

/** By `namespace:name`, each value a string or a secret one. A structured value is JSON text. */
export async function readStackConfig(
  project: PulumiProject,
  stack: string,
  passphrase: Passphrase,
  transcript: Transcript,
): Promise<Bag> {
  const name = stackFileName(project, stack);
  const stackValues = name ? await decrypted(readYaml(project.dir, name), name, passphrase) : {};
  transcript.noteSecrets(stackValues);
  const entries = [...Object.entries(projectDefaults(project.file)), ...Object.entries(stackValues)];
  const config = Object.fromEntries(entries.map(([key, value]) => [qualified(key, project), asText(value)]));
  if (config["pulumi:autonaming"] !== undefined) refuseFeature("the pulumi:autonaming setting", `the stack ${stack}`);
  return config;
}

/** The settings of one package, without their namespace. */
export function settingsOf(config: Bag, namespace: string): Bag {
  const own = Object.entries(config).filter(([key]) => key.startsWith(`${namespace}:`));
  return Object.fromEntries(own.map(([key, value]) => [key.slice(namespace.length + 1), value]));
}

function qualified(key: string, project: PulumiProject): string {
  return key.includes(":") ? key.replace(/^([^:]+):config:/, "$1:") : `${project.name}:${key}`;
}

function asText(value: Property): Property {
  const plain = reveal(value);
  const text = typeof plain === "string" ? plain : JSON.stringify(plain);
  return hasSecret(value) ? secret(text) : text;
}

/** A scalar is taken as it was written, and a structure with its types. */
function settingOf(typed: Property | undefined, written: Property | undefined): Property {
  return (typeof written === "string" ? written : typed) ?? "";
}

function projectDefaults({ typed, written }: YamlFile): Bag {
  const entries = Object.entries(bagOf(typed.config)).flatMap(([key, given]): [string, Property][] => {
    const text = bagOf(written.config)[key];
    if (!isBag(given) || !DECLARATION_KEYS.some((name) => name in given)) return [[key, settingOf(given, text)]];
    const field = ["value", "default"].find((name) => name in given);
    if (!field) return [];
    const value = settingOf(given[field], bagOf(text)[field]);
    return [[key, given.secret === true ? secret(value) : value]];
  });
  return Object.fromEntries(entries);
}

function ciphertextOf(part: Property): string | undefined {
  return isBag(part) && Object.keys(part).length === 1 ? textOf(part.secure) : undefined;
}

async function decrypted({ typed, written }: YamlFile, name: string, passphrase: Passphrase): Promise<Bag> {
  if (typed.environment) refuseFeature("ESC environments", name);
  const texts = bagOf(written.config);
  const config = Object.fromEntries(
    Object.entries(bagOf(typed.config)).map(([key, value]) => [key, settingOf(value, texts[key])]),
  );
  if (!contains(config, (part) => ciphertextOf(part) !== undefined)) return config;

  const salt = textOf(typed.encryptionsalt);
  const provider = textOf(typed.secretsprovider) ?? (salt ? "passphrase" : "Pulumi Cloud");
  if (provider !== "passphrase") refuseFeature(`the secrets provider ${provider.replace(/:.*/s, "")}`, name);
  const decrypt = await passphrase.unlock(salt ?? "", name);
  const open = (part: Property): Property => {
    const ciphertext = ciphertextOf(part);
    return ciphertext === undefined ? part : secret(decrypt(ciphertext));
  };
  return bagOf(rewrite(config, open));
}
