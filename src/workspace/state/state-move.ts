import { realpath } from "node:fs/promises";
import path from "node:path";
import {
  formatInstance,
  formatModule,
  formatResource,
  type InstanceAddress,
  type ModulePath,
} from "../../addresses/resource.ts";
import { formatTarget, type Target } from "../../addresses/target.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { leaveStateHints } from "../../secrets/stored.ts";
import { dependencyRenamer } from "../../state/renames.ts";
import type { State, StateObject } from "../../state/state.ts";
import type { Context } from "../context.ts";
import { learnSecrets } from "./learn-secrets.ts";
import { BY_HAND } from "./state-edits.ts";
import { existingState, notInState, objectsAt, type StateAccess, useStateAddresses } from "./state-queries.ts";
import type { OpenState } from "./stored-state.ts";

export interface MoveOptions extends StateAccess {
  readonly dryRun?: boolean;
  /** The backup of `stateOutPath`, which here is a second state that receives the objects. */
  readonly backupOutPath?: string;
}

/** One module, resource or instance that moved. */
export interface MovedInstance {
  readonly from: string;
  readonly to: string;
}

/** A move takes whole modules, whole resources or single instances; `nameOf` names the one that an object is in. */
interface Relocation {
  readonly objects: readonly StateObject[];
  relocate(address: InstanceAddress): InstanceAddress;
  nameOf(address: InstanceAddress): string;
}

function refuse(from: Target, to: Target, reason: string): never {
  return fail("Invalid move", `Cannot move ${formatTarget(from)} to ${formatTarget(to)}: ${reason}.`);
}

function startsWith(module: ModulePath, prefix: ModulePath): boolean {
  return formatModule(module.slice(0, prefix.length)) === formatModule(prefix);
}

function moduleRelocation(state: State, from: Target, to: Target): Relocation {
  if (to.resource) refuse(from, to, "a module can only move to a module");
  return {
    objects: state.objects().filter(({ address }) => startsWith(address.module, from.module)),
    relocate: (address) => ({ ...address, module: [...to.module, ...address.module.slice(from.module.length)] }),
    nameOf: (address) => formatModule(address.module),
  };
}

function relocationOf(state: State, from: Target, to: Target): Relocation {
  if (!from.resource) return moduleRelocation(state, from, to);
  const resource = to.resource ?? refuse(from, to, "a resource can only move to a resource");
  if (resource.mode !== from.resource.mode) refuse(from, to, "managed resources and data sources do not mix");
  if (resource.type !== from.resource.type) refuse(from, to, "the types differ");

  const objects = objectsAt(state, from);
  const { key } = from.resource;
  const single = objects.filter(({ address }) => address.key === key);
  if (single.length > 0) {
    return { objects: single, relocate: () => ({ module: to.module, ...resource }), nameOf: formatInstance };
  }
  if (objects.length > 0 && resource.key !== undefined) refuse(from, to, "a whole resource cannot become one instance");
  return {
    objects,
    relocate: (address) => ({ module: to.module, ...resource, key: address.key }),
    nameOf: formatResource,
  };
}

/** Edits the states, which may be the same one. */
export function moveObjects(source: State, destination: State, from: Target, to: Target): MovedInstance[] {
  const { objects, relocate, nameOf } = relocationOf(source, from, to);
  if (objects.length === 0) notInState(source, formatTarget(from));
  const taken = new Set(destination.objects().map(({ address }) => nameOf(address)));
  // The instances of one resource share a provider configuration.
  const providers = new Map(destination.objects().map(({ address, provider }) => [formatResource(address), provider]));
  const moves = new Map(objects.map(({ address }) => [nameOf(address), nameOf(relocate(address))]));
  for (const name of moves.values()) if (taken.has(name)) refuse(from, to, `the state already has ${name}`);

  // Those that stay behind learn the new names too, for when they follow into another state.
  const rename = dependencyRenamer(
    source,
    objects.map(({ address }) => ({ from: address, to: relocate(address) })),
  );
  for (const object of objects) source.remove(object);
  for (const object of source.objects()) source.put(rename(object));
  for (const object of objects) {
    const address = relocate(object.address);
    const shared = providers.get(formatResource(address));
    const provider = shared ? { ...shared, key: object.provider.key } : object.provider;
    destination.put(rename({ ...object, address, provider }));
  }
  return [...moves].map(([oldName, newName]) => ({ from: oldName, to: newName }));
}

async function isSameFile(context: Context, first: string, second: string): Promise<boolean> {
  const resolve = (name: string): Promise<string> => realpath(path.resolve(context.dir, name)).catch(() => name);
  return (await resolve(first)) === (await resolve(second));
}

export function moveInState(
  context: Context,
  from: Target,
  to: Target,
  options: MoveOptions,
): Promise<MovedInstance[]> {
  const { stateOutPath, backupOutPath, dryRun, ...access } = { ...options, ...BY_HAND };

  const move = async (source: OpenState, destination: OpenState): Promise<MovedInstance[]> => {
    const remaining = existingState(source).clone();
    const receiving = destination === source ? remaining : destination.state.clone();
    const { secrets } = context.session;
    const { keys } = secrets;
    const moves = moveObjects(remaining, receiving, keys.resolve(from), keys.resolve(to));
    if (dryRun) return moves;
    if (destination !== source) {
      // The objects may leave behind the marks by which their copies were known, or take them along.
      for (const opened of [source, destination]) await learnSecrets(context, opened, access);
      leaveStateHints(secrets, remaining, { unfinished: source.unfinished.operations(), hasChanged: false });
      leaveStateHints(secrets, receiving, { unfinished: destination.unfinished.operations(), hasChanged: false });
    }
    // In this order, a crash in between leaves the objects in both states rather than in neither.
    await destination.save(receiving);
    if (destination !== source) await source.save(remaining);
    return moves;
  };

  return useStateAddresses(context, access, async (source) => {
    if (!stateOutPath || (await isSameFile(context, source.location, stateOutPath))) return move(source, source);
    const second = { ...access, statePath: stateOutPath, backupPath: backupOutPath };
    return useStateAddresses(context, second, (destination) => move(source, destination));
  });
}
