// The `pulumi:autonaming` setting, which tells plugins what to call the objects that the program does not name.

import { createHash } from "node:crypto";
import { fail } from "../../diagnostics/diagnostic.ts";
import { parseSetting } from "../project/declarations.ts";
import { ORGANIZATION } from "../project/project.ts";
import { type Bag, bagOf, isBag, member, type Property } from "../properties/properties.ts";
import type { Autonaming } from "../provider/options.ts";
import { packageOf, type StackName, type Urn } from "../urn.ts";

const SETTING = "pulumi:autonaming";
const MODES = ["default", "verbatim", "disabled"];
const RULE_KEYS = ["mode", "pattern", "enforce"];
const LONGEST_RANDOM_PART = 1024;
const [DIGITS, LETTERS] = ["0123456789", "abcdefghijklmnopqrstuvwxyz"];
const ALPHABETS = new Map([
  ["hex", `${DIGITS}abcdef`],
  ["alphanum", LETTERS + DIGITS],
  ["string", LETTERS],
  ["num", DIGITS],
]);

export class Autonamer {
  private readonly rules: Bag;

  constructor(
    private readonly stack: StackName,
    private readonly config: Bag,
  ) {
    const rules = parseSetting(config[SETTING] ?? "{}");
    checkRule(rules, ["providers", "resources"]);
    this.rules = bagOf(rules);
  }

  /** The rule for a type takes precedence over the one for its package, and that over the general one. */
  namingOf(urn: Urn, seed: Uint8Array): Autonaming | undefined {
    const ofPackage = bagOf(member(bagOf(this.rules.providers), packageOf(urn.type)));
    const ofType = bagOf(member(bagOf(ofPackage.resources), urn.type));
    const rule = [ofType, ofPackage].find((each) => each.mode ?? each.pattern) ?? this.rules;
    const isSpecific = rule !== this.rules;
    if (rule.mode === "disabled") return { mode: "disable", isFixed: true, isInsistent: isSpecific };
    if (rule.mode === "verbatim") return { mode: "enforce", name: urn.name, isFixed: true, isInsistent: isSpecific };
    if (typeof rule.pattern !== "string") return undefined;

    let randomParts = 0;
    const name = rule.pattern.replace(/\$\{([^}]*)\}/g, (_, expression: string) => {
      const random = randomText(expression, Buffer.concat([seed, Buffer.from(String(randomParts))]));
      if (random !== undefined) randomParts++;
      return random ?? this.valueOf(expression, urn);
    });
    const isEnforced = rule.enforce === true;
    return {
      mode: isEnforced ? "enforce" : "propose",
      name,
      isFixed: randomParts === 0,
      isInsistent: isSpecific || isEnforced,
    };
  }

  private valueOf(expression: string, { name }: Urn): string {
    const { project, stack } = this.stack;
    const key = /^config\.(.+)$/.exec(expression)?.[1];
    const value = key
      ? member(this.config, key.includes(":") ? key : `${project}:${key}`)
      : member({ name, project, stack, organization: ORGANIZATION }, expression);
    if (typeof value === "string") return value;
    return refuse(`has \${${expression}} in a pattern, which is ${value ? "a secret" : "not defined"}`);
  }
}

function randomText(expression: string, seed: Uint8Array): string | undefined {
  const bytes = (outputLength: number): Buffer => createHash("shake256", { outputLength }).update(seed).digest();
  if (expression === "uuid")
    return bytes(16)
      .toString("hex")
      .replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  const [, kind = "", length] = /^(\w+)\((\d+)\)$/.exec(expression) ?? [];
  const alphabet = ALPHABETS.get(kind);
  if (!alphabet) return undefined;
  if (Number(length) > LONGEST_RANDOM_PART) refuse(`asks for more than ${LONGEST_RANDOM_PART} random characters`);
  return Array.from(bytes(Number(length)), (byte) => alphabet[byte % alphabet.length]).join("");
}

/** `nested` names the key under which each further level of rules lies. */
function checkRule(rule: Property, [nested, ...deeper]: readonly string[]): void {
  if (!isBag(rule)) refuse("must be a mapping, as must each rule in it");
  const stray = Object.keys(rule).find((key) => key !== nested && !RULE_KEYS.includes(key));
  if (stray) refuse(`has the unknown key "${stray}"`);
  const { mode, pattern, enforce } = rule;
  if (mode !== undefined && !MODES.includes(String(mode))) refuse(`has a mode other than ${MODES.join(", ")}`);
  if (mode !== undefined && pattern !== undefined) refuse("has both a mode and a pattern in one rule");
  if ((enforce ?? pattern) !== undefined && typeof pattern !== "string") refuse("lacks the text of a pattern");
  for (const inner of Object.values(bagOf(nested && rule[nested]))) checkRule(inner, deeper);
}

function refuse(problem: string): never {
  return fail("Invalid autonaming", `The setting ${SETTING} ${problem}.`);
}
