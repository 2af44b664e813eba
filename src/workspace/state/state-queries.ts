import { compareInstances, formatInstance, type InstanceAddress } from "../../addresses/resource.ts";
import { formatTarget, type Target } from "../../addresses/target.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { contains } from "../../engine/selection.ts";
import type { State, StateObject } from "../../state/state.ts";
import { didYouMean } from "../../support/suggest.ts";
import { parseJson } from "../../values/json-text.ts";
import { loadRoot } from "../config.ts";
import type { Context } from "../context.ts";
import type { VariableInput } from "../variables.ts";
import { learnSecretKeys, type SecretsOptions } from "./learn-secrets.ts";
import { type OpenState, type StateOptions, withState } from "./stored-state.ts";

export interface StateAccess extends StateOptions, SecretsOptions {
  /** For the backend and encryption blocks. */
  readonly variables?: readonly VariableInput[];
}

/** Opens the state with no more of the configuration than the root folder, so that nothing need be installed. */
export async function useState<T>(
  context: Context,
  options: StateAccess,
  use: (opened: OpenState) => Promise<T> | T,
): Promise<T> {
  return withState(context, await loadRoot(context, { variables: options.variables }), options, use);
}

/** The same for a command that names the state's objects. */
export function useStateAddresses<T>(
  context: Context,
  options: StateAccess,
  use: (opened: OpenState) => Promise<T> | T,
): Promise<T> {
  return useState(context, options, async (opened) => {
    await learnSecretKeys(context, opened, options);
    return use(opened);
  });
}

export function existingState(opened: Pick<OpenState, "state" | "exists" | "workspaceName">): State {
  if (opened.exists) return opened.state;
  const remedy = "Apply the configuration first, or name a state file with -state.";
  return fail("No state", `Nothing is stored for the workspace "${opened.workspaceName}". ${remedy}`);
}

/** Each instance once, in listing order, however many deposed objects it has. */
export function instancesOf(objects: readonly StateObject[]): InstanceAddress[] {
  const addresses = new Map(objects.map(({ address }) => [formatInstance(address), address]));
  return [...addresses.values()].sort(compareInstances);
}

export function objectsAt(state: State, target: Target): StateObject[] {
  return state.objects().filter(({ address }) => contains(target, address));
}

export function notInState(state: State, address: string): never {
  const known = instancesOf(state.objects()).map(formatInstance);
  const keyed = known.find((candidate) => candidate.startsWith(`${address}[`));
  const hint = keyed ? ` Its instances have keys, as in ${keyed}.` : didYouMean(address, known);
  return fail(
    "No such object",
    `The state has nothing at ${address}.${hint || ' "tufa state list" shows what it has.'}`,
  );
}

function idOf(object: StateObject | undefined): unknown {
  if (!object || object.flatAttributes) return object?.flatAttributes?.id;
  const attributes = parseJson(object.attributes);
  return attributes instanceof Map ? attributes.get("id") : undefined;
}

/** The instances under each target in turn, or all of them when there is no target. */
export function listInstances(state: State, targets: readonly Target[], id?: string): InstanceAddress[] {
  const instancesAt = (target: Target): InstanceAddress[] => {
    const objects = objectsAt(state, target);
    return objects.length > 0 ? instancesOf(objects) : notInState(state, formatTarget(target));
  };
  const instances = targets.length > 0 ? targets.flatMap(instancesAt) : instancesOf(state.objects());
  return id ? instances.filter((address) => idOf(state.get({ address })) === id) : instances;
}
