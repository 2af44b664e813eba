// Changes one setting in a stack's file, and leaves its comments and order as they are.

import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";
import { isMap, isScalar, isSeq, type Node, parseDocument, Scalar, stringify } from "yaml";
import { readUserFile } from "../../config/reader.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { decodeFile } from "../../support/text.ts";
import { parsePropertyPath, partAt } from "../properties/paths.ts";
import { type Bag, bagOf, type Property, reveal } from "../properties/properties.ts";
import type { Keyring } from "../secrets/keyring.ts";
import { isDeclaredSecret } from "./declarations.ts";
import { type PulumiProject, qualified, stackFileName, stackFileStem } from "./project.ts";
import { requirePassphraseProvider, settingsOfStack, settingText } from "./stack-config.ts";
import { readYaml } from "./yaml.ts";

interface StackFiles {
  readonly project: PulumiProject;
  readonly stack: string;
  readonly keyring: Keyring;
}

interface SettingKey {
  readonly key: string;
  /** The key goes on into a structure, as in `limits.ports[0]`. */
  readonly isPath: boolean;
}

export async function getSetting({ project, stack, keyring }: StackFiles, given: SettingKey): Promise<string> {
  const [name, ...steps] = stepsOf(given, project);
  const settings = await settingsOfStack(project, stack, keyring.passphrase, (key) => key === name);
  const value = steps.reduce<Property | undefined>(partAt, bagOf(reveal(settings))[name]);
  if (value === undefined) fail("Setting not found", `The stack "${stack}" has no value for ${given.key}.`);
  return settingText(value);
}

export async function setSetting(files: StackFiles, given: SettingKey, text: string, isSecret: boolean): Promise<void> {
  const { project, stack, keyring } = files;
  const [name, ...steps] = stepsOf(given, project);
  const existing = stackFileName(project, stack);
  const fileName = existing ?? `${stackFileStem(project, stack)}.yaml`;
  const content: Bag = existing ? readYaml(project.dir, existing).typed : {};
  const original = existing ? decodeFile(readUserFile(project.dir, existing)) : "";
  // With every scalar as text, none is written back in another spelling, such as 7 for 007.
  const document = parseDocument(original, { schema: "failsafe" });

  let value: Node = scalarOf(text, steps.length > 0);
  if (isSecret || isDeclaredSecret(project, name)) {
    requirePassphraseProvider(content, fileName);
    const key = await keyring.key("The setting is to be a secret.");
    document.set("encryptionsalt", key.salt);
    value = document.createNode({ secure: key.encrypt(text) });
  }
  if (!isMap(document.get("config"))) document.set("config", document.createNode({}));
  const written = Object.keys(bagOf(content.config)).find((key) => qualified(key, project) === name) ?? name;
  const place = ["config", written, ...steps];
  if (!place.every((step, depth) => hasRoom(document.getIn(place.slice(0, depth)), step))) {
    fail("Cannot change the setting", `${given.key} does not fit what ${fileName} has there.`);
  }
  const old = document.getIn(place, true);
  if (isScalar(old)) value.comment = old.comment;
  document.setIn(place, value);

  const file = path.resolve(project.dir, fileName);
  const result = document.toString({ lineWidth: 0 });
  await mkdir(path.dirname(file), { recursive: true });
  await writeFile(file, original.includes("\r\n") ? result.replaceAll("\n", "\r\n") : result);
}

function stepsOf({ key, isPath }: SettingKey, project: PulumiProject): [string, ...(string | number)[]] {
  const [name, ...steps] = isPath ? parsePropertyPath(key) : [key];
  const whole = qualified(String(name), project);
  if (!/^[^:]+:[^:]+$/.test(whole)) fail("Invalid setting", `"${key}" does not have the form NAME or NAMESPACE:NAME.`);
  return [whole, ...steps];
}

/** A list grows by one item at a time, and a mapping with the one key `secure` is a secret, which has no parts. */
function hasRoom(holder: unknown, step: string | number): boolean {
  if (typeof step === "number") return holder === undefined ? step === 0 : isSeq(holder) && step <= holder.items.length;
  if (holder !== undefined && !isMap(holder)) return false;
  const keys = holder?.items.map(({ key }) => String(key)) ?? [];
  return keys.length === 0 ? step !== "secure" : keys.join() !== "secure";
}

/** Within a structure, Pulumi takes whole numbers and booleans for what they look like. All else is text. */
function scalarOf(text: string, isInStructure: boolean): Scalar {
  const isTyped = isInStructure && /^(true|false|0|-?[1-9]\d{0,14})$/.test(text);
  const isPlain = stringify(text, { version: "1.1", lineWidth: 0 }) === `${text}\n`;
  return Object.assign(new Scalar(text), { type: isTyped || isPlain ? Scalar.PLAIN : Scalar.QUOTE_DOUBLE });
}
