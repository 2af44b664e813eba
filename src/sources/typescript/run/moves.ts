import type { ModulePath } from "../../../addresses/resource.ts";
import { formatTarget, lastKey, type Target, withLastKey } from "../../../addresses/target.ts";
import type { Range } from "../../../diagnostics/range.ts";
import type { Move } from "../../../engine/source.ts";
import type { State } from "../../../state/state.ts";
import type { Declarations } from "./declarations.ts";

/** The address of each instance in a state, and of each module instance around one. */
export function storedAddresses(state: State): ReadonlySet<string> {
  return new Set(
    state
      .objects()
      .flatMap(({ address }) => [
        formatTarget({ module: address.module, resource: address }),
        ...address.module.map((_, index) => formatTarget({ module: address.module.slice(0, index + 1) })),
      ]),
  );
}

/** What `movedFrom` says, and as in HCL the moves between no key and key 0. Each names its instance of the module. */
export function movesOf(
  declarations: Declarations,
  path: ModulePath,
  stored: ReadonlySet<string>,
  place: (site: Error) => Range,
): Move[] {
  const destinations = [
    ...declarations.resources.all.map((declared) => ({ declared, to: { module: path, resource: declared.address } })),
    ...declarations.calls.all.map((declared) => ({ declared, to: { module: declared.path } })),
  ];
  const written = destinations.flatMap(({ declared, to }) =>
    declared.movedFrom.map((relative): Move => {
      const from = { ...relative, module: [...path, ...relative.module] };
      // Without a key, it means each instance under its own key, unless there is an object that has none.
      const isWhole = lastKey(from) === undefined && !stored.has(formatTarget(from)) && !isNamesake(from, to);
      return { module: [], from, to: isWhole ? withLastKey(to, undefined) : to, range: place(declared.site) };
    }),
  );
  const sources = new Set(written.map(({ from }) => formatTarget(from)));
  const implied = destinations.flatMap(({ declared, to }): Move[] => {
    const key = lastKey(to);
    if (declared.movedFrom.length > 0 || (key !== undefined && key !== 0)) return [];
    const from = withLastKey(to, key === 0 ? undefined : 0);
    return stored.has(formatTarget(from)) && !sources.has(formatTarget(from)) ? [{ module: [], from, to }] : [];
  });
  return [...written, ...implied];
}

function isNamesake(a: Target, b: Target): boolean {
  return formatTarget(withLastKey(a, undefined)) === formatTarget(withLastKey(b, undefined));
}
