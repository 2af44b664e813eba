import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { PARSING_STATE } from "../state/channels.ts";

/**
 * A run is short. With inlining, the optimizing compiler of Node 20 costs more than it saves. Later releases have a
 * cheaper tier for that, and other flags. The young generation starts small, and would otherwise take twenty
 * collections to reach its full size.
 */
const FLAGS = ["--no-turbo-inlining", "--semi-space-growth-factor=16"];
/** The compiler has a thread of its own, which is free only until providers want the other cores. */
const WITH_PROVIDERS = ["--interrupt-budget=200000"];
/** Loops have been optimized while planning. What runs a few times for each change does not repay it. */
const WHILE_APPLYING = ["--interrupt-budget=2000000"];

const DEFAULTS = ["--turbo-inlining", "--semi-space-growth-factor=2", "--interrupt-budget=67584"];

/** V8 lets a heap grow to four times what it holds before it collects. That suits all but a run with a large state. */
const LARGE_STATE = { length: 16 << 20, flag: "--heap-growing-percent=50", usual: "--heap-growing-percent=0" };

/** What takes back each change that has been made. */
const undoings = new Set<string>();

/** Call it once the command has loaded: V8 then refuses the code cache of any part of Node that has yet to load. */
export function tuneCompiler(): void {
  setCompilerFlags(FLAGS);
  subscribe("child_process", onFirstChild);
  subscribe(PARSING_STATE, (length) => {
    if (Number(length) > LARGE_STATE.length) setFlags([LARGE_STATE.flag], [LARGE_STATE.usual]);
  });
}

export function tuneCompilerForApply(): void {
  unsubscribe("child_process", onFirstChild);
  setCompilerFlags(WHILE_APPLYING);
}

/** V8 accepts a code cache only under the flags that it was made with. */
export function untuneCompiler(): void {
  if (undoings.size > 0) setFlags([...undoings], []);
}

function onFirstChild(): void {
  unsubscribe("child_process", onFirstChild);
  setCompilerFlags(WITH_PROVIDERS);
}

function setCompilerFlags(flags: readonly string[]): void {
  if (process.versions.v8.startsWith("11.")) setFlags(flags, DEFAULTS);
}

function setFlags(flags: readonly string[], undoing: readonly string[]): void {
  for (const flag of undoing) undoings.add(flag);
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  for (const flag of flags) setFlagsFromString(flag);
}
