// Pairs the objects that a plan deletes with those that it creates just like them.

import { formatProvider } from "../../addresses/provider.ts";
import { formatConfigResource, formatInstance, formatModule, type ModulePath } from "../../addresses/resource.ts";
import type { State } from "../../state/state.ts";
import { addToGroup, groupBy } from "../../support/groups.ts";
import { cached } from "../../support/memoize.ts";
import { childAt, children, type Value } from "../../values/value.ts";
import type { ResourceChange } from "../plan.ts";
import { fingerprint, fits } from "./likeness.ts";

/** Each sweep settles one more link of a chain in which every object's arguments are made from the one before. */
const MOST_SWEEPS = 50;
/** More look-alikes than this are not compared one by one. */
const MOST_CANDIDATES = 100;

export interface Creation {
  readonly change: ResourceChange;
  /** Whether an argument is unknown, and not only what the provider computes. */
  readonly hasUnknownArgument: boolean;
}

export class Matching {
  /** By the deletion. */
  readonly pairs = new Map<ResourceChange, ResourceChange>();
  private readonly byAddress: ReadonlyMap<string, ResourceChange>;
  private readonly byType = new Map<string, ResourceChange[]>();
  /** By type and known attributes, and then by the fingerprint of those. */
  private readonly indexes = new Map<string, Map<string, ResourceChange[]>>();
  /** By resource: those that its paired instances come from. */
  private readonly formerNames = new Map<string, Set<string>>();
  /** By module instance: the one that all its paired objects come from under the same names, or null. */
  private readonly formerModules = new Map<string, ModulePath | null>();
  private open: readonly Creation[];

  constructor(
    deletions: readonly ResourceChange[],
    creations: readonly Creation[],
    private readonly state: State,
  ) {
    this.byAddress = new Map(deletions.map((change) => [formatInstance(change.address), change]));
    for (const change of deletions) addToGroup(this.byType, change.address.type, change);
    this.open = creations;
    for (let sweep = 0; sweep < MOST_SWEEPS; sweep++) if (!this.sweep()) break;
  }

  /** Whether knowing more values might pair more objects. */
  get mayImprove(): boolean {
    const hasCandidates = (type: string): boolean =>
      this.byType.get(type)?.some((each) => !this.pairs.has(each)) ?? false;
    const types = new Set(
      this.open.flatMap(({ change, hasUnknownArgument }) => (hasUnknownArgument ? [change.address.type] : [])),
    );
    return [...types].some(hasCandidates);
  }

  /** Pairs those that have only each other. Says whether there were any. */
  private sweep(): boolean {
    const unpaired = new Set(this.open.map(({ change }) => formatConfigResource(change.address)));
    const claims = new Map<ResourceChange, number>();
    const sure: [ResourceChange, Creation][] = [];
    for (const creation of this.open) {
      const candidates = this.candidatesFor(creation, unpaired);
      for (const each of candidates) claims.set(each, (claims.get(each) ?? 0) + 1);
      if (candidates.length === 1 && candidates[0]) sure.push([candidates[0], creation]);
    }
    const found = sure.filter(([deletion]) => claims.get(deletion) === 1);
    for (const [deletion, { change }] of found) this.pair(deletion, change);
    const paired = new Set(found.map(([, creation]) => creation));
    this.open = this.open.filter((creation) => !paired.has(creation));
    return found.length > 0;
  }

  private candidatesFor({ change, hasUnknownArgument }: Creation, unpaired: ReadonlySet<string>): ResourceChange[] {
    if (!this.byType.has(change.address.type)) return [];
    const isLike = (deletion: ResourceChange): boolean =>
      !this.pairs.has(deletion) &&
      formatProvider(deletion.provider) === formatProvider(change.provider) &&
      fits(change.after, deletion.before);
    // Where the rest of its module has come from says more than any argument.
    const module = this.formerModules.get(formatModule(change.address.module));
    const namesake = module && this.byAddress.get(formatInstance({ ...change.address, module }));
    if (namesake && isLike(namesake)) return [namesake];
    if (!hasUnknownArgument) return this.lookAlikes(change).filter(isLike);

    // An unknown argument counts as equal only if it comes from objects that move, and that the old one used too.
    if (change.dependencies.some((name) => unpaired.has(name))) return [];
    const moved = change.dependencies.flatMap((name) => this.formerNames.get(name) ?? []);
    const usedThose = (deletion: ResourceChange): boolean => {
      const recorded = this.state.get(deletion)?.dependencies ?? [];
      return moved.every((names) => recorded.some((name) => names.has(name)));
    };
    return moved.length === 0 ? [] : this.lookAlikes(change).filter((each) => isLike(each) && usedThose(each));
  }

  private lookAlikes({ address: { type }, after }: ResourceChange): readonly ResourceChange[] {
    const known = [...children(after)].flatMap(([name, value]) => (value.hasUnknown ? [] : [name]));
    const keyOf = (object: Value): string => known.map((name) => fingerprint(childAt(object, name))).join("\n");
    const shape = `${type} ${known}`;
    const index = cached(this.indexes, shape, () =>
      groupBy(this.byType.get(type) ?? [], ({ before }) => keyOf(before)),
    );
    const found = index.get(keyOf(after)) ?? [];
    return found.length > MOST_CANDIDATES ? [] : found;
  }

  private pair(deletion: ResourceChange, creation: ResourceChange): void {
    const [from, to] = [deletion.address, creation.address];
    this.pairs.set(deletion, creation);
    const resource = formatConfigResource(to);
    this.formerNames.set(
      resource,
      (this.formerNames.get(resource) ?? new Set<string>()).add(formatConfigResource(from)),
    );
    if (to.module.length === 0) return;
    const module = formatModule(to.module);
    const earlier = this.formerModules.get(module);
    const keepsName = from.name === to.name && from.key === to.key;
    const agrees = earlier === undefined || (earlier !== null && formatModule(earlier) === formatModule(from.module));
    this.formerModules.set(module, keepsName && agrees ? from.module : null);
  }
}
