// What must hold of any apply, whatever a peer does.
import type { Attempt } from "./attempts.ts";
import { isPartial, type Request } from "./edits.ts";

export function managedObjects(state: string): { address: string; id: string; isDeposed: boolean }[] {
  const resources = JSON.parse(state || "{}").resources?.filter(({ mode }) => mode === "managed") ?? [];
  return resources.flatMap(({ module, type, name, instances }) =>
    instances.map(({ index_key: key, attributes: { id }, deposed }) => ({
      address: `${module ? `${module}.` : ""}${type}.${name}${key === undefined ? "" : `[${JSON.stringify(key)}]`}`,
      id,
      isDeposed: deposed !== undefined,
    })),
  );
}

/** Each violation names an address or a label, and so its island. */
export function violations(attempt: Attempt, request: Request): string[] {
  const { failure, leftOver = [] } = attempt;
  return [
    ...(failure && !failure.includes("Injected failure") ? [`the apply failed: ${failure}`] : []),
    ...unlistedChanges(attempt),
    ...deletedInUse(attempt, request),
    ...lostObjects(attempt),
    ...leftOver.map((action) => `a second plan would ${action}`),
  ];
}

function unlistedChanges({ changes = [], log, state }: Attempt): string[] {
  const addresses = new Map(managedObjects(state).map(({ id, address }) => [id, address]));
  const listed = new Set(
    changes.flatMap(({ address, change }) =>
      change.actions.map((action) => `${action} ${action === "create" ? address : change.before?.id}`),
    ),
  );
  return log
    .filter(({ action, thing }) => !listed.has(`${action} ${action === "create" ? addresses.get(thing.id) : thing.id}`))
    .map(({ action, thing }) => `the plan did not list the ${action} of ${thing.label}`);
}

/** A partial run deletes what it is asked to by name, whoever uses that. */
function deletedInUse({ changes = [], log, things, failure, named = [] }: Attempt, request: Request): string[] {
  const isNamed = (address: string) =>
    request.target.some((each) => address === each || /^[.[]/.test(address.split(each)[1] ?? ""));
  const isExcused = ({ address }) =>
    isPartial(request) &&
    (named.includes(address) || isNamed(address) || (request.mode === "destroy" && request.target.length > 0));
  const excused = new Set(changes.filter(isExcused).map(({ change }) => change.before?.id));
  const deletions = log.filter(({ action, thing }) => action === "delete" && !excused.has(thing.id));
  return deletions.flatMap(({ thing, children }) => {
    // A link is mended after the deletion, unless the apply fails first.
    const linked = failure ? [] : [...things.values()].filter(({ links }) => links?.includes(thing.id));
    return [...children, ...linked].map((user) => `${thing.label} was deleted while ${user.label} uses it`);
  });
}

function lostObjects({ log, state }: Attempt): string[] {
  const stored = new Set(managedObjects(state).map(({ id }) => id));
  return log
    .filter(({ action, thing }) => stored.has(thing.id) === (action === "delete"))
    .map(({ action, thing }) => `state does not show the ${action} of ${thing.label}`);
}
