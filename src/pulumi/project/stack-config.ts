import type { Environment } from "../../support/environment.ts";
import { type JsonInput, stringifyJson } from "../../values/json-text.ts";
import { sortedMap } from "../../values/order.ts";
import {
  type Bag,
  bagOf,
  filterBag,
  hasPart,
  hasSecret,
  isBag,
  mapBag,
  type Property,
  reveal,
  rewrite,
  secret,
  textOf,
  withSecrets,
} from "../properties/properties.ts";
import type { Transcript } from "../provider/transcript.ts";
import type { StackSalt } from "../secrets/keyring.ts";
import type { Passphrase } from "../secrets/passphrase.ts";
import { declaredSettings } from "./declarations.ts";
import { type PulumiProject, qualified, refuseFeature, stackFileName } from "./project.ts";
import { asWritten, readYaml } from "./yaml.ts";

/** By `namespace:name`, each value a string or a secret one. A structured value is JSON text. */
export async function readStackConfig(
  project: PulumiProject,
  stack: string,
  passphrase: Passphrase,
  transcript: Transcript,
  given: Bag = {},
): Promise<Bag> {
  const stored = await settingsOfStack(project, stack, passphrase);
  const overriding = Object.entries(given).map(([name, value = null]) => {
    const key = qualified(name, project);
    return [key, hasSecret(stored[key] ?? null) ? secret(value) : value] as const;
  });
  const secretKeys = declaredSettings(project).flatMap(({ key, isSecret }) => (isSecret ? [key] : []));
  const settings = withSecrets({ ...stored, ...Object.fromEntries(overriding) }, secretKeys);
  transcript.noteSecrets(settings);
  return mapBag(settings, (value) => (hasSecret(value) ? secret(settingText(value)) : settingText(value)));
}

/** By `namespace:name`, with their structures. The passphrase is needed only if one that is `wanted` holds a secret. */
export async function settingsOfStack(
  project: PulumiProject,
  stack: string,
  passphrase: Passphrase,
  isWanted: (key: string) => boolean = () => true,
): Promise<Bag> {
  const select = (settings: Bag): Bag => {
    const entries = Object.entries(settings).map(([key, value]) => [qualified(key, project), value] as const);
    return Object.fromEntries(entries.filter(([key]) => isWanted(key)));
  };
  const fallbacks = declaredSettings(project).flatMap(({ key, fallback }) =>
    fallback === undefined ? [] : [[key, fallback]],
  );
  const defaults = select(Object.fromEntries(fallbacks));
  const name = stackFileName(project, stack);
  if (!name) return defaults;
  const { typed, written } = readYaml(project.dir, name);
  if (typed.environment) refuseFeature("ESC environments", name);
  const given = select(mapBag(bagOf(typed.config), (value, key) => asWritten(value, bagOf(written.config)[key])));
  if (!hasCiphertext(given)) return { ...defaults, ...given };

  requirePassphraseProvider(typed, name);
  const key = await passphrase.unlock(textOf(typed.encryptionsalt) ?? "", name);
  const open = (part: Property): Property => {
    const ciphertext = ciphertextOf(part);
    return ciphertext === undefined ? part : secret(key.decrypt(ciphertext, name));
  };
  return { ...defaults, ...bagOf(rewrite(given, open)) };
}

/** A file with secrets and no word of their provider is one of Pulumi Cloud. */
export function requirePassphraseProvider({ secretsprovider, encryptionsalt, config = null }: Bag, name: string): void {
  const provider =
    textOf(secretsprovider) ?? (encryptionsalt || !hasCiphertext(config) ? "passphrase" : "Pulumi Cloud");
  if (provider !== "passphrase") refuseFeature(`the secrets provider ${provider.replace(/:.*/s, "")}`, name);
}

/** The settings of one package, without their namespace. */
export function settingsOf(config: Bag, namespace: string): Bag {
  const own = Object.entries(config).filter(([key]) => key.startsWith(`${namespace}:`));
  return Object.fromEntries(own.map(([key, value]) => [key.slice(namespace.length + 1), value]));
}

/** The configuration as an SDK takes it. */
export function revealedConfig(config: Bag): { values: Bag; secretKeys: string[] } {
  return { values: bagOf(reveal(config)), secretKeys: Object.keys(filterBag(config, (_, value) => hasSecret(value))) };
}

export function configEnvironment(config: Bag): Environment {
  const { values, secretKeys } = revealedConfig(config);
  return { PULUMI_CONFIG: JSON.stringify(values), PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(secretKeys) };
}

/** Nothing if the stack has no file, or has not had a passphrase. */
export function stackSalt(project: PulumiProject, stack: string): StackSalt | undefined {
  const document = stackFileName(project, stack);
  const salt = document && textOf(readYaml(project.dir, document).typed.encryptionsalt);
  return document && salt ? { salt, document } : undefined;
}

/** A program may use a structure's text as an input, so it is Pulumi's to the byte: keys in order, and HTML escaped. */
export function settingText(value: Property): string {
  const plain = reveal(value);
  return typeof plain === "string" ? plain : stringifyJson(sorted(plain));
}

function sorted(part: Property): JsonInput {
  if (Array.isArray(part)) return part.map(sorted);
  return isBag(part) ? sortedMap(Object.entries(part).map(([key, inner]) => [key, sorted(inner)])) : part;
}

function ciphertextOf(part: Property): string | undefined {
  return isBag(part) && Object.keys(part).length === 1 ? textOf(part.secure) : undefined;
}

function hasCiphertext(settings: Property): boolean {
  return hasPart(settings, (part) => ciphertextOf(part) !== undefined);
}
