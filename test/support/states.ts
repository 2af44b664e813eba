import assert from "node:assert/strict";
import { parseInstance } from "../../src/addresses/parse.ts";
import { BUILTIN_PROVIDER } from "../../src/addresses/provider.ts";
import type { Diagnostic } from "../../src/diagnostics/diagnostic.ts";
import type { Recorder } from "../../src/state/recorder.ts";
import { formatObjectId, type State, type StateObject } from "../../src/state/state.ts";
import { loadRoot } from "../../src/workspace/config.ts";
import type { Context, Environment } from "../../src/workspace/context.ts";
import { Session } from "../../src/workspace/session.ts";
import { type OpenState, openState, type StateOptions } from "../../src/workspace/state/stored-state.ts";

export const LOCKED = { lock: { operation: "OperationTypeApply" } };

/** A `terraform_data` object that OpenTofu accepts too. */
export function dataObject(name: string, input = name): StateObject {
  const text = { value: input, type: "string" };
  return {
    address: parseInstance(`terraform_data.${name}`),
    provider: { module: [], source: BUILTIN_PROVIDER },
    schemaVersion: 0,
    attributes: JSON.stringify({ id: name, input: text, output: text, triggers_replace: null }),
    tainted: false,
    sensitivePaths: [],
    dependencies: [],
    createBeforeDestroy: false,
  };
}

/** Records a creation as the engine does. */
export async function recordCreation(recorder: Recorder, object: StateObject): Promise<void> {
  const operation = { action: "create", address: object.address } as const;
  await recorder.record({ begins: operation });
  await recorder.record({ edits: [{ kind: "put", object }], ends: operation });
}

export function addressesIn(state: State): string[] {
  return state.objects().map(formatObjectId).sort();
}

export function contextIn(dir: string, env: Environment = {}): Context & { warnings: Diagnostic[] } {
  const warnings: Diagnostic[] = [];
  const report = (diagnostic: Diagnostic) => warnings.push(diagnostic);
  // One context stands for many commands here, each of which reads the folder anew.
  const session = Object.assign(new Session(), { folder: (_root, folder, _dialect, read) => read(folder) });
  return { dir, originalDir: dir, env, session, signal: new AbortController().signal, report, warnings };
}

export async function open(context: Context, options?: StateOptions): Promise<OpenState> {
  return openState(context, await loadRoot(context), options);
}

export function lockIdIn(message: string): string {
  return /ID: +(\S+)/.exec(message)?.[1] ?? assert.fail(`No lock ID in: ${message}`);
}

/** Of the lock that another run holds. */
export async function lockIdOf(context: Context): Promise<string> {
  return lockIdIn(await open(context, LOCKED).then(String, String));
}

/** Opens the state, creates the objects and closes it. */
export async function store(context: Context, ...objects: StateObject[]): Promise<void> {
  const session = await open(context, LOCKED);
  await Promise.all(objects.map((object) => recordCreation(session, object))).finally(session.close);
}

/** The addresses that a command without the lock finds. */
export async function stored(context: Context): Promise<string[]> {
  const session = await open(context);
  await session.close();
  return addressesIn(session.state);
}
