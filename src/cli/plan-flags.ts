import { readFileSync } from "node:fs";
import path from "node:path";
import { type ActionAddress, parseAction } from "../addresses/action.ts";
import { parseInstancePattern, parsePattern } from "../addresses/pattern.ts";
import type { InstanceAddress } from "../addresses/resource.ts";
import type { Target } from "../addresses/target.ts";
import { diagnosticsIn, orFail } from "../diagnostics/causes.ts";
import { fail, TufaError } from "../diagnostics/diagnostic.ts";
import type { PlanMode, Selection } from "../engine/plan.ts";
import { decodeSource } from "../hcl/source.ts";
import type { PlanOptions } from "../workspace/plans/plan.ts";
import type { CommandInvocation } from "./command.ts";
import { type FlagValues, flag } from "./flags.ts";
import { inputFlag, jsonFlags, lockFlags, showSensitiveFlag, statePathFlags, variableFlags } from "./shared-flags.ts";
import { writeAccess } from "./state-flags.ts";

export const parallelismFlag = {
  parallelism: flag.integer(
    "The most provider operations at once. Without it: 10, and refreshes find their own pace.",
    0,
  ),
};

/** For commands on which the reference takes these flags and does nothing with them. */
export const idleSelectionFlags = {
  target: flag.list("ADDRESS", "Has no effect here."),
  exclude: flag.list("ADDRESS", "Has no effect here."),
};

/** Of plan, apply, destroy and refresh. */
export const planFlags = {
  destroy: flag.boolean("Plan to destroy everything that the state holds."),
  "refresh-only": flag.boolean("Plan only to bring the state up to date with the real objects."),
  refresh: flag.boolean("Read the real objects first, to notice changes made elsewhere.", true),
  "minimal-refresh": flag.boolean("Read only the objects that would change, and what they depend on."),
  "allow-deferral": flag.boolean("Leave what cannot be planned yet for a later round."),
  replace: flag.list("ADDRESS", "Replace this instance even if it has not changed. May be repeated."),
  target: flag.list("ADDRESS", "Consider only this and what it depends on. May be repeated."),
  "target-file": flag.list("FILE", "Read -target addresses from a file, one a line."),
  exclude: flag.list("ADDRESS", "Leave out this and what depends on it. May be repeated."),
  "exclude-file": flag.list("FILE", "Read -exclude addresses from a file, one a line."),
  ...variableFlags,
  ...inputFlag,
  invoke: flag.string("ACTION", "Only run this action, after refreshing what it refers to."),
  ...jsonFlags,
  ...showSensitiveFlag,
  ...parallelismFlag,
  ...lockFlags,
  ...statePathFlags,
};

export type PlanInvocation = CommandInvocation<typeof planFlags>;
type PlanFlags = FlagValues<typeof planFlags>;

function conflict(detail: string): never {
  return fail("Conflicting flags", detail);
}

function askedMode(flags: PlanFlags): PlanMode | undefined {
  if (flags.destroy && flags["refresh-only"]) conflict("Give either -destroy or -refresh-only.");
  if (flags.destroy) return "destroy";
  return flags["refresh-only"] ? "refresh-only" : undefined;
}

function modeOf(flags: PlanFlags, fixed: PlanMode | undefined): PlanMode {
  const asked = askedMode(flags);
  if (fixed && asked && (fixed === "destroy" || asked !== fixed)) conflict(`This command does not take -${asked}.`);
  const mode = fixed ?? asked ?? "normal";
  if (mode === "refresh-only" && !flags.refresh) conflict("With -refresh=false, a refresh would have nothing to do.");
  return mode;
}

function targetsInFile(dir: string, name: string): Target[] {
  const bytes = orFail("Cannot read the address file", name, () => readFileSync(path.resolve(dir, name)));
  const file = decodeSource(name, bytes);
  return [...file.text.matchAll(/^[ \t]*([^#\s].*)/gm)].map(({ 0: line, 1: address = "", index: start }) => {
    try {
      return parsePattern(address.trim());
    } catch (cause) {
      const range = { file, start, end: start + line.length };
      throw new TufaError(diagnosticsIn(cause).map((diagnostic) => ({ ...diagnostic, range })));
    }
  });
}

function selectionOf(flags: PlanFlags, dir: string): Selection {
  const isUsed = (name: "target" | "exclude"): boolean => flags[name].length + flags[`${name}-file`].length > 0;
  if (isUsed("target") && isUsed("exclude")) conflict("Give addresses either to target or to exclude, not both.");
  const read = (name: "target" | "exclude"): Target[] => [
    ...flags[name].map((text) => parsePattern(text)),
    ...flags[`${name}-file`].flatMap((file) => targetsInFile(dir, file)),
  ];
  return { targets: read("target"), excludes: read("exclude") };
}

function replacement(text: string): InstanceAddress {
  const address = parseInstancePattern(text);
  if (address.mode !== "managed") fail("Invalid -replace address", `${text} is not a managed resource.`);
  return address;
}

export function parallelismOf({ parallelism }: FlagValues<typeof parallelismFlag>): number | undefined {
  if (parallelism < 0) fail("Invalid flag value", "-parallelism cannot be negative.");
  // Wrappers pass zero for "not set".
  return parallelism || undefined;
}

function invokedAction(flags: PlanFlags, fixed: PlanMode | undefined): ActionAddress | undefined {
  if (flags.invoke === undefined) return undefined;
  const selects =
    [flags.target, flags.exclude, flags["target-file"], flags["exclude-file"], flags.replace].flat().length > 0;
  if (selects || fixed || flags.destroy)
    conflict("-invoke runs one action, so it goes with no selection and no destroy.");
  return parseAction(flags.invoke);
}

/** `operation` is what the state lock says of its holder. A command with a `fixed` mode refuses the others. */
export function planOptions(invocation: PlanInvocation, operation: string, fixed?: PlanMode): PlanOptions {
  const { flags, context, terminal } = invocation;
  return {
    ...writeAccess(invocation, operation),
    mode: modeOf(flags, fixed),
    selection: selectionOf(flags, context.dir),
    replace: flags.replace.map(replacement),
    refresh: flags.refresh,
    skipsCauses: !terminal.isWatched && !("out" in flags && flags.out),
    minimalRefresh: flags["minimal-refresh"],
    allowDeferral: flags["allow-deferral"],
    invoke: invokedAction(flags, fixed),
    parallelism: parallelismOf(flags),
    deprecation: flags.deprecation,
  };
}
