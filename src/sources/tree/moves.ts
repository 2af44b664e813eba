import type { InstanceAddress, ModulePath } from "../../addresses/resource.ts";
import { formatLocalResource, formatModuleNames } from "../../addresses/resource.ts";
import { formatTarget, lastKey, type Target, withLastKey } from "../../addresses/target.ts";
import { distinctMoves } from "../../engine/planning/moves.ts";
import type { Move } from "../../engine/source.ts";
import type { State } from "../../state/state.ts";
import type { KeyShape } from "./shape.ts";

/** The shape of the block with that local name in that module instance, if there is one. */
type ShapeAt = (module: ModulePath, name: string) => KeyShape | undefined;

/** The written moves, and those to or from index zero that adding or removing `count` implies. */
export function withImpliedMoves(written: readonly Move[], state: State, shapeAt: ShapeAt): Move[] {
  const mentioned = new Set(written.flatMap(mentionsOf));
  const isMentioned = ({ module, resource }: Target): boolean => {
    const names = module.map(({ name }) => name);
    const depths = [...module.keys(), module.length];
    return depths.some((depth) =>
      mentioned.has(nameOf(names.slice(0, depth), { module: module.slice(depth), resource })),
    );
  };
  const implied = state.objects().flatMap(({ address }) => impliedMoves(address, shapeAt));
  return [...written, ...distinctMoves(implied).filter(({ from }) => !isMentioned(from))];
}

/** What a written move takes charge of: a resource with all its instances, or the instances of a module that it names. */
function mentionsOf({ module, from, to }: Move): string[] {
  const isWholeCall = [from, to].every((end) => !end.resource && end.module.at(-1)?.key === undefined);
  const ends = isWholeCall ? [from, to, withLastKey(from, 0), withLastKey(to, 0)] : [from, to];
  return ends.map((end) => nameOf(module, end));
}

/** For the instance, and for each instance of a module around it. */
function impliedMoves({ module, ...resource }: InstanceAddress, shapeAt: ShapeAt): Move[] {
  const ofCalls = module.flatMap(({ name }, depth) =>
    toOrFromZero(shapeAt(module.slice(0, depth), `module.${name}`), { module: module.slice(0, depth + 1) }),
  );
  return [...ofCalls, ...toOrFromZero(shapeAt(module, formatLocalResource(resource)), { module, resource })];
}

function toOrFromZero(shape: KeyShape | undefined, from: Target): Move[] {
  if (!shape || shape === "for_each") return [];
  const [before, now] = shape === "count" ? [undefined, 0] : [0, undefined];
  return lastKey(from) === before ? [{ module: [], from, to: withLastKey(from, now) }] : [];
}

function nameOf(declaring: readonly string[], target: Target): string {
  return `${formatModuleNames(declaring)} ${formatTarget(target.resource ? withLastKey(target, undefined) : target)}`;
}
