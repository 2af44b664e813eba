import { createHmac, randomUUID } from "node:crypto";
import { type InstanceKey, type ModuleStep, quoteKey } from "../addresses/resource.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import { escapeHtml } from "../support/html.ts";
import { stringifyJson } from "../values/json-text.ts";
import { TextIndex } from "./text-index.ts";

const ALIAS = /^sensitive-[0-9a-f]{12}$/;

const inAddress = (key: string): string => `[${quoteKey(key)}]`;

/** The ways in which a key is printed. */
const SPELLINGS: readonly ((key: string) => string)[] = [
  inAddress,
  (key) => escapeHtml(inAddress(key)),
  (key) => stringifyJson(inAddress(key)).slice(1, -1),
  // DOT, unlike JSON, leaves `<` and `&` alone.
  (key) => inAddress(key).replace(/["\\]/g, "\\$&"),
  (key) => `_key":${stringifyJson(key)}`,
];

/** A target or the address of an instance. */
interface Keyed {
  readonly module: readonly ModuleStep[];
  readonly key?: InstanceKey;
  readonly resource?: { readonly key: InstanceKey };
}

/**
 * The instance keys that hold a copy of a secret. A placeholder would make their addresses useless, so each is shown
 * as an alias that commands accept in its place. An alias is a digest that is keyed with the state's lineage: commands
 * agree on it before it has been stored, and whoever cannot read the state cannot test a guess against it.
 */
export class SecretKeys {
  private readonly aliases = new Map<string, string>();
  /** These at most happen to equal a secret, as an environment's name may. Scripts pick addresses by them. */
  private readonly harmless = new Set<string>();
  /** Each spelling of a key, with the same spelling of its alias. */
  private readonly spelled = new Map<string, { readonly key: string; readonly replacement: string }>();
  private readonly index = new TextIndex();
  private lineage = "";
  private storedKeys: () => readonly string[] = () => [];

  constructor(private readonly holdsSecret: (text: string) => boolean) {}

  /** Notes a key as it is declared. Only what has been through a resource can be an unmarked copy. */
  note(key: InstanceKey, comesFromResource: () => boolean): void {
    if (typeof key !== "string" || this.harmless.has(key)) return;
    if (this.holdsSecret(key) && comesFromResource()) {
      this.hide(key, this.aliasOf(key));
    } else {
      this.harmless.add(key);
      this.aliases.delete(key);
    }
  }

  /** Only the first state counts, which is the command's own. */
  useState(lineage: string, storedKeys: () => readonly string[]): void {
    if (this.lineage !== "") return;
    this.lineage = lineage;
    this.storedKeys = storedKeys;
  }

  /** Hides those that hold a secret, unless they are noted as harmless, before or later. */
  presume(keys: readonly string[]): void {
    for (const key of keys) if (!this.harmless.has(key) && this.holdsSecret(key)) this.hide(key, this.aliasOf(key));
  }

  /** Takes up the aliases that an earlier command gave. */
  recall(aliases: ReadonlyMap<string, string>): void {
    for (const [key, alias] of aliases) if (!this.harmless.has(key)) this.hide(key, alias);
  }

  /** By key. */
  all(): ReadonlyMap<string, string> {
    return this.aliases;
  }

  /** The text with an alias for each such key. */
  conceal(text: string): string {
    if (this.aliases.size === 0) return text;
    let result = "";
    let position = 0;
    for (const { start, end } of this.index.find(text)) {
      const found = this.spelled.get(text.slice(start, end));
      if (!found || !this.aliases.has(found.key) || start < position) continue;
      result += text.slice(position, start) + found.replacement;
      position = end;
    }
    return result + text.slice(position);
  }

  /** An address that a user gave, with the real key for each alias. */
  resolve<T extends Keyed>(address: T): T {
    const { module, key, resource } = address;
    return {
      ...address,
      module: module.map((step) => ({ ...step, key: this.realKey(step.key) })),
      ...(key !== undefined && { key: this.realKey(key) }),
      ...(resource && { resource: { ...resource, key: this.realKey(resource.key) } }),
    };
  }

  /** An alias that stood for nothing would make `-exclude` spare nothing, and so is refused. */
  private realKey(given: InstanceKey): InstanceKey {
    if (typeof given !== "string" || !ALIAS.test(given)) return given;
    for (const [key, alias] of this.aliases) if (alias === given) return key;
    const stored = this.storedKeys().find((key) => this.aliasOf(key) === given);
    if (stored !== undefined) {
      this.hide(stored, given);
      return stored;
    }
    const detail = `"${given}" stands for no key in this state. "tufa state list" shows the current aliases.`;
    return fail("Unknown alias of a sensitive key", detail);
  }

  private aliasOf(key: string): string {
    this.lineage ||= randomUUID();
    return `sensitive-${createHmac("sha256", this.lineage).update(key).digest("hex").slice(0, 12)}`;
  }

  private hide(key: string, alias: string): void {
    if (this.aliases.has(key)) return;
    this.aliases.set(key, alias);
    for (const spell of SPELLINGS) {
      this.spelled.set(spell(key), { key, replacement: spell(alias) });
      this.index.add(spell(key));
    }
  }
}
