import {
  formatConfigResource,
  formatInstance,
  formatLocalResource,
  type InstanceAddress,
} from "../../addresses/resource.ts";
import type { ModuleNode } from "../../config/declarations.ts";
import { unlessFailing } from "../../diagnostics/causes.ts";
import { isReplace } from "../../engine/actions.ts";
import type { Plan, ResourceChange } from "../../engine/plan.ts";
import type { ResourceSchema } from "../../providers/schema.ts";
import { decodeObject } from "../../state/decode.ts";
import { formatObjectId, type StateObject } from "../../state/state.ts";
import { identical } from "../../values/equality.ts";
import { formatPath, type Path } from "../../values/path.ts";
import { nullValue, type Value } from "../../values/value.ts";
import { valueAt } from "../../values/walk.ts";
import { describeReason } from "../change.ts";
import { entriesOf, hasSensitiveMark } from "../diff/pair.ts";
import { listedChanges } from "../plan-parts.ts";
import { Feeders, moduleOf, type Reads } from "./feeders.ts";
import { type Link, type Source, SourceIndex, textsOnlyIn } from "./sources.ts";

/** Why something happens to an object. The text names attributes and addresses, and never a value. */
export interface Cause {
  readonly address: InstanceAddress;
  readonly text: string;
  /** What brought it about, unless it starts here. */
  readonly upstream?: Cause;
  /** Where the chain of `upstream` ends. */
  readonly root?: Cause;
}

/** What is to be said of one attribute, such as `was edited`. */
interface Finding {
  readonly subject: string;
  readonly predicate: string;
  readonly link?: Link<Cause>;
  /** The provider fills it in, which explains nothing. */
  readonly isComputed?: boolean;
}

interface Evidence {
  readonly plan: Plan;
  readonly config: ModuleNode | undefined;
  readonly drift: ReadonlyMap<string, ResourceChange>;
  readonly sources: SourceIndex<Cause>;
  readonly feeders: Feeders;
}

const DRIFTED = "changed outside Tufa";
const EDITED = "changed in the configuration";
const MAX_NAMES = 3;

/** The cause of each listed change, traced through its dependencies to an edit, drift or request. */
export function traceCauses(plan: Plan, config?: ModuleNode): ReadonlyMap<ResourceChange, Cause> {
  const drift = new Map(plan.drift.map((change) => [formatObjectId(change), change]));
  const evidence: Evidence = { plan, config, drift, sources: outsideSources(plan), feeders: new Feeders(config) };
  const causes = new Map<ResourceChange, Cause>();
  // Dependencies are transitive, so this order explains each change before those that depend on it.
  for (const change of listedChanges(plan).sort((a, b) => a.dependencies.length - b.dependencies.length)) {
    const explanation = explain(change, evidence);
    causes.set(change, explanation);
    if (change.after.kind === "null" || change.action === "no-op") continue;
    const { address, after, dependencies } = change;
    const before = change.action === "create" ? (drift.get(formatObjectId(change)) ?? change).before : change.before;
    evidence.sources.add({ address, before, after, depth: dependencies.length, explanation });
  }
  return causes;
}

/** What has changed with no edit: drifted objects, and data sources that now give another answer. */
function outsideSources(plan: Plan): SourceIndex<Cause> {
  const sources = new SourceIndex<Cause>(plan.relevantAttributes);
  const add = (address: InstanceAddress, before: Value, after: Value, predicate: string): void => {
    const changed = changedAttributes(before, after);
    const read = changed.filter((name) => sources.isRead(address, name));
    const text = `${nameList(read.length > 0 ? read : changed)} ${predicate}`;
    sources.add({ address, before, after, depth: 0, explanation: { address, text } });
  };
  for (const { action, address, before, after } of plan.drift) {
    if (action === "update") add(address, before, after, DRIFTED);
  }
  for (const object of plan.priorState.objects()) {
    const previous = object.address.mode === "data" ? plan.previousData.get(object) : undefined;
    const schema = previous && plan.schemas.get(object);
    if (!previous || !schema || previous.attributes === object.attributes) continue;
    const [before, after] = [decodeIfCurrent(previous, schema), decodeObject(object, schema)];
    if (before && !identical(before, after)) add(object.address, before, after, "changed since it was last read");
  }
  return sources;
}

/** Nothing upgrades a stored data source, so it may be in a form that its provider has dropped. */
function decodeIfCurrent(object: StateObject, schema: ResourceSchema): Value | undefined {
  return unlessFailing(() => decodeObject(object, schema));
}

function explain(change: ResourceChange, evidence: Evidence): Cause {
  const { address, action } = change;
  const plain = plainReason(change, evidence);
  if (plain !== undefined) return { address, text: plain };
  if (action === "read") return dependsOn(change, "waits for", change.dependencies, evidence);
  if (change.reason === "replace_by_triggers") {
    return dependsOn(change, "replace_triggered_by names", triggersOf(change, evidence.config), evidence);
  }
  const paths = isReplace(action)
    ? innermost(change.replacePaths)
    : changedAttributes(change.before, change.after).map((name) => [name]);
  const findings = paths.map((path) => examine(change, path, evidence));
  const telling = findings.filter(({ isComputed }) => !isComputed);
  if (findings.length === 0)
    return { address, text: isReplace(action) ? "its provider requires it" : "sensitivity changed" };
  return causeFrom(address, telling.length > 0 ? telling : findings);
}

/** A provider may name a block as well as the attribute in it that has changed. */
function innermost(paths: readonly Path[]): Path[] {
  const outer = new Set(paths.flatMap((path) => path.map((_, length) => formatPath(path.slice(0, length)))));
  return paths.filter((path) => !outer.has(formatPath(path)));
}

/** For the changes that no attribute accounts for. */
function plainReason(change: ResourceChange, { plan, drift }: Evidence): string | undefined {
  const { action, reason, previousAddress } = change;
  if (change.deposed !== undefined) return "left over from a failed replacement";
  if (reason === "replace_because_tainted") return "tainted";
  if (reason === "replace_by_request") return "requested with -replace";
  if (reason === "read_because_check_nested") return "read again for a check block";
  if (action === "forget") return "removed from the configuration, and left running";
  if (action === "no-op") return previousAddress ? `moved from ${formatInstance(previousAddress)}` : "imported";
  if (action === "create")
    return drift.get(formatObjectId(change))?.action === "delete" ? "deleted outside Tufa" : "new in the configuration";
  if (action !== "delete") return undefined;
  return (
    describeReason(change)?.replace(/^because /, "") ??
    (plan.mode === "destroy" ? "destroy was requested" : "no longer wanted")
  );
}

function dependsOn(change: ResourceChange, verb: string, candidates: readonly string[], { sources }: Evidence): Cause {
  const { address } = change;
  const link = sources.nearest(address, candidates);
  if (!link) return { address, text: `${verb} a value that changes` };
  return causeFrom(address, [{ subject: verb, predicate: formatInstance(link.source.address), link }]);
}

function triggersOf({ address, dependencies }: ResourceChange, config: ModuleNode | undefined): readonly string[] {
  const triggers = moduleOf(config, address)?.module.resources.get(formatLocalResource(address))?.replaceTriggeredBy;
  return triggers?.map(({ type, name }) => formatConfigResource({ ...address, type, name })) ?? dependencies;
}

function examine(change: ResourceChange, path: Path, { drift, sources, feeders }: Evidence): Finding {
  const { address, dependencies } = change;
  const at = (value: Value): Value => valueAt(value, path) ?? nullValue();
  const subject = displayPath(change, path);
  const [before, after] = [at(change.before), at(change.after)];
  const drifted = drift.get(formatObjectId(change));
  if (drifted && !identical(at(drifted.before), before) && identical(at(drifted.before), after)) {
    return { subject, predicate: DRIFTED };
  }
  const read = feeders.of(change, String(path[0]));
  // An argument that reads no resource can match a dependency only by chance.
  const link = read?.size === 0 ? undefined : sources.origin(address, dependencies, before, after);
  const attribute = change.schema.block.attributes.get(String(path[0]));
  const isComputed =
    after.kind === "unknown" && attribute?.computed && (!attribute.optional || (!link && change.action === "update"));
  if (isComputed) return { subject, predicate: "will be computed again", isComputed };
  if (link) return { subject, predicate: `follows ${formatInstance(link.source.address)}.${link.attribute}`, link };
  const isKnown = !after.hasUnknown || textsOnlyIn(after, before).length > 0;
  const likely = read
    ? sources.nearest(address, [...read.keys()], (source) => feeds(source, read, isKnown))
    : sources.nearest(address, isKnown ? [] : dependencies, (source) => source.after.hasUnknown);
  if (!likely) return { subject, predicate: isKnown ? EDITED : "will be known only after apply" };
  return { subject, predicate: `probably follows ${formatInstance(likely.source.address)}`, link: likely };
}

/** Whether something that is read of the source changes: to a known value, or else to an unknown one. */
function feeds({ address, before, after }: Source<Cause>, read: Reads, isKnown: boolean): boolean {
  const attributes = read.get(formatConfigResource(address));
  const unknown = [...entriesOf(after)].flatMap(([name, value]) => (value.hasUnknown ? [name] : []));
  const changing = isKnown ? changedAttributes(before, after).filter((name) => !unknown.includes(name)) : unknown;
  return changing.some((name) => attributes?.has(name) || attributes?.has(undefined));
}

function causeFrom(address: InstanceAddress, findings: readonly Finding[]): Cause {
  const subjects = new Map<string, Set<string>>();
  for (const { subject, predicate } of findings)
    subjects.set(predicate, (subjects.get(predicate) ?? new Set()).add(subject));
  // The clause that links to another object comes last, next to the trail that continues it.
  const linked = findings.find(({ link }) => link);
  const clauses = [...subjects]
    .sort(([a], [b]) => Number(a === linked?.predicate) - Number(b === linked?.predicate))
    .map(([predicate, names]) => `${nameList([...names])} ${predicate}`);
  const upstream = linked?.link?.source.explanation;
  return { address, text: clauses.join("; "), upstream, root: upstream?.root ?? upstream };
}

/** Stops where the value is sensitive, since the keys inside it are secret too. */
function displayPath({ before, after }: ResourceChange, path: Path): string {
  const secretAt = path.findIndex((_, at) =>
    [before, after].some((side) => hasSensitiveMark(valueAt(side, path.slice(0, at + 1)))),
  );
  return formatPath(secretAt === -1 ? path : path.slice(0, secretAt + 1)).replace(/^\./, "");
}

function changedAttributes(before: Value, after: Value): string[] {
  return [...entriesOf(after)]
    .filter(([name, value]) => !identical(entriesOf(before).get(name) ?? value, value))
    .map(([name]) => name);
}

function nameList(names: readonly string[]): string {
  const more = names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : "";
  return (names.slice(0, MAX_NAMES).join(", ") || "an attribute") + more;
}
