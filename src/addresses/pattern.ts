// A pattern is a target with `*` for any part of a name, or `[*]` for any key.

import { fail, TufaError } from "../diagnostics/diagnostic.ts";
import { parseInstance, parseTarget } from "./parse.ts";
import { ANY_KEY, type InstanceAddress, type InstanceKey, type ModuleStep } from "./resource.ts";
import { type Target, targetOfInstance } from "./target.ts";

/** Stand-ins that the address parser accepts. */
const STAR_IN_NAME = "\u{1e8b}star\u{1e8b}";
const STAR_AS_KEY = `${STAR_IN_NAME}key`;
const QUOTED_OR_STAR = /"(?:[^"\\]|\\.)*"|\[\s*\*\s*\]|\*/g;

/** An address, or a pattern. Inside a quoted key, `*` is that character. */
export function parsePattern(text: string): Target {
  return parseWithStars(text, parseTarget);
}

/** The same, where a resource must be named. */
export function parseInstancePattern(text: string): InstanceAddress {
  const { module, resource } = parseWithStars(text, (plain) => targetOfInstance(parseInstance(plain)));
  return { module, ...resource };
}

function parseWithStars<T extends Target>(text: string, parse: (text: string) => T): T {
  const plain = text.replace(QUOTED_OR_STAR, (found) => {
    if (found.startsWith('"')) return found;
    return found === "*" ? STAR_IN_NAME : `["${STAR_AS_KEY}"]`;
  });
  if (plain === text) return parse(text);
  try {
    const target = parse(plain);
    const resource = target.resource && {
      ...withStars(target.resource),
      type: target.resource.type.replaceAll(STAR_IN_NAME, "*"),
    };
    return { ...target, module: target.module.map(withStars), resource };
  } catch (cause) {
    if (!(cause instanceof TufaError)) throw cause;
    const detail =
      "Write an address, such as module.app[*].aws_instance.web_*, with * for any part of a name and [*] for any key.";
    return fail("Invalid address", `${JSON.stringify(text)} is not a valid pattern. ${detail}`);
  }
}

function withStars<Step extends ModuleStep>(step: Step): Step {
  return { ...step, name: step.name.replaceAll(STAR_IN_NAME, "*"), key: step.key === STAR_AS_KEY ? ANY_KEY : step.key };
}

export function isPattern({ module, resource }: Target): boolean {
  const steps = resource ? [...module, resource] : module;
  return resource?.type.includes("*") || steps.some(({ name, key }) => name.includes("*") || key === ANY_KEY);
}

export function matchesName(pattern: string, name: string | undefined): boolean {
  if (name === undefined || !pattern.includes("*")) return pattern === name;
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop() ?? "";
  let position = first.length;
  for (const part of middle) {
    const found = name.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return name.startsWith(first) && name.endsWith(last) && position <= name.length - last.length;
}

/** `[*]` also matches an instance that has no key. */
export function matchesKey(pattern: InstanceKey, key: InstanceKey): boolean {
  return pattern === key || pattern === ANY_KEY;
}

export function coversEveryInstance({ module, resource }: Target): boolean {
  const steps = resource ? [...module, resource] : module;
  return steps.every(({ key }) => key === undefined || key === ANY_KEY);
}
