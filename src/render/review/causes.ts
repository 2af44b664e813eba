import { formatInstance, formatResource } from "../../addresses/resource.ts";
import { isReplace } from "../../engine/actions.ts";
import type { Plan, ResourceChange } from "../../engine/plan.ts";
import { differsAt, Histories, type History } from "../../engine/provenance/history.ts";
import {
  type InstanceRecord,
  identityOfRead,
  isAttributeRead,
  type PlaceRecord,
  type Read,
} from "../../engine/provenance/reads.ts";
import { addToGroup } from "../../support/groups.ts";
import { cached } from "../../support/memoize.ts";
import { formatPath, type Path } from "../../values/path.ts";
import { valueAt } from "../../values/walk.ts";
import { describeReason } from "../change.ts";
import { attributeName, type Cause, type CauseKind, describeLink, type Link, mergeCauses, nameList } from "./cause.ts";
import { hasDrifted, isOnlyReportedAnew, isProvidersChoice, overlaps } from "./places.ts";

interface Followed extends Pick<Read, "isIndirect"> {
  readonly link: Link;
}

const MAX_INPUTS = 5;
const NO_RECORD: InstanceRecord = { places: [], repetition: [], triggers: [], provider: [] };

/** Derives causes from the plan's record of what each argument read. Without a record, it gives only what the plan states. */
export class Causes {
  private readonly histories: Histories;
  private readonly requested: ReadonlySet<string>;
  private readonly isFirst: boolean;
  private readonly links = new Map<string, Link>();
  private readonly byReads = new Map<readonly Read[], readonly Followed[]>();
  private readonly byObject = new Map<History, readonly Cause[]>();
  private readonly byLink = new Map<Link, readonly Cause[]>();

  constructor(private readonly plan: Plan) {
    this.histories = new Histories(plan);
    this.isFirst =
      plan.drift.length === 0 && !plan.priorState.objects().some(({ address }) => address.mode === "managed");
    this.requested = new Set(plan.replace.map(formatInstance));
  }

  of(change: ResourceChange): Cause[] {
    const { address, previousAddress, importing, deposed, action } = change;
    if (deposed !== undefined) return [plain(change, "deposed", "left over from a failed replacement")];
    const history = action === "no-op" ? undefined : this.histories.get(address);
    return [
      ...(previousAddress ? [plain(change, "moved", `moved from ${formatInstance(previousAddress)}`)] : []),
      ...(importing ? [plain(change, "imported", "imported")] : []),
      ...(history ? this.ofObject(history) : []),
    ];
  }

  /** The causes of what is followed, one step back. */
  behind(link: Link): readonly Cause[] {
    const { objects, path } = link;
    return cached(this.byLink, link, () =>
      mergeCauses(objects.flatMap((object) => (path ? this.ofValue(object, path) : this.ofAnyChange(object)))),
    );
  }

  private recordOf({ address }: History): InstanceRecord {
    return this.plan.reads?.get(formatInstance(address)) ?? NO_RECORD;
  }

  private ofObject(history: History): readonly Cause[] {
    return cached(this.byObject, history, () => mergeCauses(this.explain(history)));
  }

  /** An object that is replaced would still change for the reasons that do not force that. */
  private ofAnyChange(history: History): readonly Cause[] {
    const isReplaced = history.change !== undefined && isReplace(history.change.action);
    return [...this.ofObject(history), ...(isReplaced ? this.ofEdits(history) : [])];
  }

  /** The differences, but for what the provider computes. */
  private ofEdits(history: History): Cause[] {
    return this.ofDifferences(history, () => true).filter(({ kind }) => kind !== "provider");
  }

  private explain(history: History): Cause[] {
    const { address, change, stored, refreshed, planned } = history;
    if (address.mode === "data") return this.ofData(history);
    if (change && planned.kind === "null") return this.ofRemoval(history, change);
    if (stored.kind === "null") return this.ofRepetition(history, "added", "new in the configuration");
    if (refreshed.kind === "null")
      return [plain(history, "drift", "deleted outside Tufa"), ...this.ofArguments(history)];
    if (!change) return [plain(history, "drift", "changed outside Tufa")];
    return isReplace(change.action) ? this.ofReplacement(history, change) : this.ofUpdate(history);
  }

  private ofRemoval(history: History, change: ResourceChange): Cause[] {
    if (this.plan.mode === "destroy") return [plain(history, "requested", "destroy was requested")];
    if (change.action === "forget")
      return [plain(history, "removed", "removed from the configuration, and left running")];
    return this.ofRepetition(
      history,
      "removed",
      describeReason(change)?.replace(/^because /, "") ?? "no longer wanted",
    );
  }

  /** An instance comes or goes by an edit, or by whatever its `count` or `for_each` reads. */
  private ofRepetition(history: History, kind: CauseKind, predicate: string): Cause[] {
    // In a first plan everything is new, whatever it reads.
    const repetition = this.isFirst ? [] : this.recordOf(history).repetition;
    const inputs = inputsOf(repetition);
    const own = inputs.length > 0 ? `${predicate}, possibly through ${nameList(inputs, MAX_INPUTS)}` : predicate;
    // Which instances there would have been without those changes is not worked out.
    const followed = this.linksOf(repetition).map(({ link }) => {
      return {
        ...plain(history, "dependency", `its instances may follow ${describeLink(link)}`),
        link,
        isUncertain: true,
      };
    });
    return [{ ...plain(history, kind, own), variables: variablesOf(repetition) }, ...followed];
  }

  private ofData(history: History): Cause[] {
    const { change, stored } = history;
    if (change?.reason === "read_because_check_nested")
      return [plain(history, "check", "read again for a check block")];
    const found = [...this.ofTriggers(history, "waits for"), ...this.ofArguments(history)];
    if (found.length > 0) return found;
    if (change) return [plain(history, "data", describeReason(change) ?? "read during the apply")];
    if (stored.kind === "null") return [plain(history, "added", "new in the configuration")];
    return [plain(history, "data", "changed since it was last read")];
  }

  private ofReplacement(history: History, change: ResourceChange): Cause[] {
    const { reason, replacePaths } = change;
    const isTainted = reason === "replace_because_tainted" || this.plan.priorState.get(change)?.tainted;
    const isRequested = reason === "replace_by_request" || this.requested.has(formatInstance(change.address));
    const forcing = innermost(replacePaths);
    const found = [
      // The provider is not asked what in a tainted object would force its replacement, so any difference may.
      ...(isTainted ? [plain(history, "tainted", "tainted"), ...this.ofEdits(history)] : []),
      ...(isRequested ? [plain(history, "requested", "requested with -replace")] : []),
      ...this.ofTriggers(history, "replace_triggered_by names"),
      ...this.ofDifferences(history, (path) => forcing.some((other) => overlaps(path, other))),
    ];
    if (found.length > 0) return found;
    if (reason === "replace_by_triggers")
      return [plain(history, "trigger", "something in replace_triggered_by changes")];
    return this.plan.reads ? [plain(history, "provider", "its provider requires it")] : [];
  }

  private ofUpdate(history: History): Cause[] {
    const found = this.ofDifferences(history, () => true);
    const isOnlyMarked = !differsAt(history.refreshed, history.planned, []);
    return isOnlyMarked ? [plain(history, "configuration", "sensitivity changed")] : found;
  }

  private ofTriggers(history: History, verb: string): Cause[] {
    return this.recordOf(history).triggers.flatMap(({ address, path, isOfEveryInstance }) => {
      const all = isOfEveryInstance ? this.histories.of(address) : [this.histories.get(address) ?? []].flat();
      const key = `${verb} ${isOfEveryInstance ? formatResource(address) : formatInstance(address)}${formatPath(path)}`;
      const link = this.link(key, () => ({
        objects: all.filter(({ change }) => change),
        path: path.length > 0 ? path : undefined,
      }));
      return link.objects.length > 0 ? [{ ...plain(history, "trigger", `${verb} ${describeLink(link)}`), link }] : [];
    });
  }

  /** Why the plan differs from the object as it is now, at the places that count. */
  private ofDifferences(history: History, counts: (path: Path) => boolean): Cause[] {
    const { stored, refreshed, planned } = history;
    const places = this.recordOf(history).places.filter(
      ({ path }) => counts(path) && differsAt(refreshed, planned, path),
    );
    const chosen = places.filter((place) => this.isProvidersChoice(history, place));
    const configured = places.filter((place) => !chosen.includes(place));
    // What a provider computes follows from the arguments, unless it is a key that none of them has, as a default tag is.
    const keyed = configured.filter(({ path }) => path.length > 1 || valueAt(planned, path)?.type.kind === "map");
    const standsAlone = ({ path: [, ...keys] }: PlaceRecord): boolean =>
      typeof keys[0] === "string" && !keyed.some(({ path }) => overlaps(path.slice(1), keys));
    return [...configured, ...(configured.length > 0 ? chosen.filter(standsAlone) : chosen)].flatMap((place) => {
      const drift = hasDrifted(history, place.path) ? [this.ofDrift(history, place.path)] : [];
      if (!differsAt(stored, planned, place.path)) return drift;
      return [
        ...drift,
        ...(chosen.includes(place) ? [this.ofProvider(history, place.path)] : this.ofArgument(history, place)),
      ];
    });
  }

  /** Why one part of an object is not what the last run left. */
  private ofValue(history: History, path: Path): readonly Cause[] {
    const { address, change, stored, refreshed, planned } = history;
    if (stored.kind === "null" || planned.kind === "null") return this.ofObject(history);
    if (!change && address.mode === "managed" && path.length > 0) return [this.ofDrift(history, path)];
    const places = this.recordOf(history).places.filter(
      (place) => overlaps(place.path, path) && differsAt(stored, planned, place.path),
    );
    const causes = places.flatMap((place) => {
      const isAcceptedDrift = hasDrifted(history, place.path) && !differsAt(refreshed, planned, place.path);
      if (isAcceptedDrift) return [this.ofDrift(history, place.path)];
      return this.isProvidersChoice(history, place) ? this.ofObject(history) : this.ofArgument(history, place);
    });
    return causes.length > 0 ? causes : this.ofObject(history);
  }

  /** Of every argument that is not what the last run left. */
  private ofArguments(history: History): Cause[] {
    const { places } = this.recordOf(history);
    if (history.stored.kind === "null") return places.flatMap((place) => this.follows(history, place));
    return places
      .filter(
        (place) => differsAt(history.stored, history.planned, place.path) && !this.isProvidersChoice(history, place),
      )
      .flatMap((place) => this.ofArgument(history, place));
  }

  private ofArgument(history: History, place: PlaceRecord): Cause[] {
    const { path, reads = [], replay } = place;
    const followed = this.follows(history, place);
    if (followed.length > 0 && replay === "stored") return followed;
    const inputs = inputsOf(reads);
    const through = inputs.length > 0 ? ` or through ${nameList(inputs, MAX_INPUTS)}` : "";
    const isUncertain = followed.length > 0;
    const edited = `${isUncertain ? "may also have changed" : "changed"} in the configuration${through}`;
    const predicate = history.change?.importing ? "differs from the configuration" : edited;
    return [
      ...followed,
      { ...about(history, path, "configuration", predicate), variables: variablesOf(reads), isUncertain },
    ];
  }

  private follows(history: History, { path, reads = [], replay }: PlaceRecord): Cause[] {
    // What a program had as plain data keeps its present value in a replay.
    const links = this.linksOf(reads).filter(({ isIndirect }) => replay !== (isIndirect ? "stored" : "planned"));
    return links.map(({ isIndirect, link }) => {
      const predicate = `${isIndirect ? "may follow" : "follows"} ${describeLink(link)}`;
      return { ...about(history, path, "dependency", predicate), link, isUncertain: isIndirect };
    });
  }

  private ofDrift(history: History, path: Path): Cause {
    if (isOnlyReportedAnew(history, path)) return this.ofProvider(history, path);
    return about(history, path, "drift", "changed outside Tufa");
  }

  private ofProvider(history: History, path: Path): Cause {
    if (valueAt(history.planned, path)?.hasUnknown) return about(history, path, "provider", "will be computed again");
    const { provider } = this.recordOf(history);
    const inputs = inputsOf(provider);
    const through = inputs.length > 0 ? `, possibly through ${nameList(inputs, MAX_INPUTS)}` : "";
    return {
      ...about(history, path, "provider", `changed by its provider${through}`),
      variables: variablesOf(provider),
    };
  }

  private isProvidersChoice(history: History, place: PlaceRecord): boolean {
    const isFollowing = place.replay !== "planned" && this.linksOf(place.reads ?? []).length > 0;
    return !isFollowing && isProvidersChoice(history, place);
  }

  /** For what the reads find changed. The same part of several instances of a resource is one link. */
  private linksOf(reads: readonly Read[]): readonly Followed[] {
    const known = this.byReads.get(reads);
    if (known) return known;
    const groups = new Map<string, Followed[]>();
    for (const read of reads.filter(isAttributeRead)) {
      const { path, isIndirect } = read;
      const link = this.link(identityOfRead(read), () => ({ objects: this.histories.changedFor(read), path }));
      const key = identityOfRead({ ...read, isOfEveryInstance: true });
      if (link.objects.length > 0) addToGroup(groups, key, { link, isIndirect });
    }
    const followed = [...groups.values()].flatMap(joinLinks);
    this.byReads.set(reads, followed);
    return followed;
  }

  /** All who read the same share one link, so that what is behind it is worked out once. */
  private link(key: string, create: () => Link): Link {
    return cached(this.links, key, () => create());
  }
}

function joinLinks(group: readonly Followed[]): Followed[] {
  const [first] = group;
  if (!first || group.length === 1) return [...group];
  const objects = [...new Set(group.flatMap(({ link }) => link.objects))];
  return [{ ...first, link: { ...first.link, objects } }];
}

function plain({ address }: Pick<History, "address">, kind: CauseKind, predicate: string): Cause {
  return { address, kind, predicate, attributes: [], variables: [] };
}

function about(history: History, path: Path, kind: CauseKind, predicate: string): Cause {
  const name = path.length > 0 ? attributeName(history, path) : "an argument";
  return { ...plain(history, kind, predicate), attributes: [name] };
}

function inputsOf(reads: readonly Read[]): string[] {
  return [...new Set(reads.flatMap((read) => (read.kind === "attribute" ? [] : [read.name])))];
}

function variablesOf(reads: readonly Read[]): string[] {
  return inputsOf(reads.filter(({ kind }) => kind === "variable"));
}

/** A provider may name a block as well as the attribute in it that has changed. */
function innermost(paths: readonly Path[]): Path[] {
  const outer = new Set(paths.flatMap((path) => path.map((_, length) => formatPath(path.slice(0, length)))));
  return paths.filter((path) => !outer.has(formatPath(path)));
}
