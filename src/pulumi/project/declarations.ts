// The `config` block of `Pulumi.yaml`, which declares settings and gives their defaults.
import { error, TufaError } from "../../diagnostics/diagnostic.ts";
import { type Bag, bagOf, isBag, member, type Property, textOf, unwrap } from "../properties/properties.ts";
import { type PulumiProject, qualified } from "./project.ts";
import { asWritten } from "./yaml.ts";

const DECLARATION_KEYS = ["value", "default", "type", "description", "secret", "items"];

interface SettingDeclaration {
  /** `namespace:name` */
  readonly key: string;
  readonly fallback?: Property;
  readonly isSecret?: boolean;
  /** Its `type`, and for a list the `items`. */
  readonly shape?: Bag;
}

export function declaredSettings(project: PulumiProject): SettingDeclaration[] {
  const { typed, written } = project.file;
  return Object.entries(bagOf(typed.config)).map(([name, given]) => {
    const [key, text] = [qualified(name, project), bagOf(written.config)[name]];
    if (!isBag(given) || !DECLARATION_KEYS.some((each) => each in given))
      return { key, fallback: asWritten(given, text) };
    const field = ["value", "default"].find((each) => each in given);
    const fallback = field && asWritten(given[field], bagOf(text)[field]);
    return { key, fallback, isSecret: given.secret === true, shape: given };
  });
}

export function isDeclaredSecret(project: PulumiProject, key: string): boolean {
  return declaredSettings(project).some((each) => each.key === key && each.isSecret);
}

/** A program that runs without a setting that it was promised may go on to drop resources. */
export function checkSettings(project: PulumiProject, config: Bag): void {
  const problems = declaredSettings(project).flatMap(({ key, shape = {} }) => {
    const value = member(config, key);
    if (value === undefined) {
      const detail = `${project.fileName} declares ${key} without a default. Set it with: tufa config set ${key} VALUE`;
      return key.startsWith(`${project.name}:`) ? [error("Missing setting", detail)] : [];
    }
    if (fits(unwrap(value), shape)) return [];
    return [
      error("Invalid setting", `${key} is not of the type ${nameOf(shape)}, which ${project.fileName} declares.`),
    ];
  });
  if (problems.length > 0) throw new TufaError(problems);
}

/** A setting is text, which for a structure is JSON. */
function fits(value: Property, { type, items }: Bag): boolean {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  if (type === "integer") return /^[+-]?\d+$/.test(text);
  if (type === "boolean") return text === "true" || text === "false";
  if (type === "object") return isBag(parseSetting(text));
  if (type !== "array") return type !== "string" || typeof value === "string";
  const list = parseSetting(text);
  return Array.isArray(list) && list.every((item) => fits(item, bagOf(items)));
}

function nameOf({ type, items }: Bag): string {
  return isBag(items) ? `${textOf(type)} of ${nameOf(items)}` : String(type);
}

/** The structure in a setting, or else its text. */
export function parseSetting(setting: Property): Property {
  try {
    return JSON.parse(String(unwrap(setting)));
  } catch {
    return unwrap(setting);
  }
}
