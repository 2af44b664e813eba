import { formatModule, type InstanceKey } from "../../../addresses/resource.ts";
import { formatTarget, lastKey, type Target, withLastKey } from "../../../addresses/target.ts";
import type { Range } from "../../../diagnostics/range.ts";
import type { Move } from "../../../engine/source.ts";
import type { State } from "../../../state/state.ts";
import { withImpliedMoves } from "../../tree/moves.ts";
import { DeclarationScope, type Declarations } from "./declarations.ts";

/** What `movedFrom` says, and what a change of keys implies. Each move names its instance of the module. */
export function declaredMoves(declarations: Declarations, state: State, place: (site: Error) => Range): Move[] {
  const { resources, calls, components, root } = declarations;
  const destinations = [
    ...resources.map((declared) => ({ declared, to: { module: declared.address.module, resource: declared.address } })),
    ...[...calls, ...components].map((declared) => ({ declared, to: { module: declared.path } })),
  ].filter(({ declared }) => declared.movedFrom.length > 0);
  const stored = destinations.length > 0 ? storedAddresses(state) : new Set();
  const written = destinations.flatMap(({ declared, to }) =>
    declared.movedFrom.map((from): Move => {
      // Without a key, it means each instance under its own key, unless there is an object that has none.
      const isWhole = lastKey(from) === undefined && !stored.has(formatTarget(from)) && !isNamesake(from, to);
      return { module: [], from, to: isWhole ? withLastKey(to, undefined) : to, range: place(declared.site) };
    }),
  );
  return withImpliedMoves(written, state, (module, name) => {
    const isWithin = formatModule(module.slice(0, root.path.length)) === formatModule(root.path);
    const scope = isWithin ? declarations.holderOf(module, withImpliedKey) : undefined;
    if (!(scope instanceof DeclarationScope)) return undefined;
    const isOpen = (key: InstanceKey): boolean =>
      (scope.resources.get(name, key) ?? scope.modules.get(name, key))?.movedFrom.length === 0;
    if (isOpen(0)) return "count";
    return isOpen(undefined) ? "single" : undefined;
  });
}

/** A component around the object may itself be moving to or from index zero. */
function withImpliedKey(key: InstanceKey): InstanceKey[] {
  return key === undefined || key === 0 ? [undefined, 0] : [key];
}

/** The address of each instance in a state, and of each module instance around one. */
function storedAddresses(state: State): ReadonlySet<string> {
  return new Set(
    state
      .objects()
      .flatMap(({ address }) => [
        formatTarget({ module: address.module, resource: address }),
        ...address.module.map((_, index) => formatTarget({ module: address.module.slice(0, index + 1) })),
      ]),
  );
}

function isNamesake(a: Target, b: Target): boolean {
  return formatTarget(withLastKey(a, undefined)) === formatTarget(withLastKey(b, undefined));
}
