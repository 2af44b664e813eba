import { formatInstance } from "../../addresses/resource.ts";
import { does, isReplace } from "../../engine/actions.ts";
import type { Plan, ResourceChange } from "../../engine/plan.ts";
import { differsAt } from "../../engine/provenance/history.ts";
import { addToGroup } from "../../support/groups.ts";
import { plural } from "../../support/plural.ts";
import { entriesOf } from "../../values/walk.ts";
import { listedChanges } from "../plan-parts.ts";
import { type Cause, describeCause, identityOfCause, mergeCauses, nameList } from "./cause.ts";
import { Causes } from "./causes.ts";
import { Trails } from "./trails.ts";

/** From the most destructive to the least. */
export const KINDS = ["destroy", "replace", "forget", "update", "create", "import", "move", "read"] as const;
export type Kind = (typeof KINDS)[number];

export interface Entry {
  readonly change: ResourceChange;
  /** The most destructive thing that it does. */
  readonly kind: Kind;
  readonly causes: readonly Cause[];
}

/** Where changes start: an object, or the variables that edited arguments read. */
export interface Root {
  readonly subject: string;
  readonly text: string;
  /** Absent for variables. */
  readonly cause?: Cause;
  readonly effects: readonly Entry[];
}

/** A plan arranged for a reviewer. The summary, the page and the comment are views of it. */
export interface Review {
  /** Destructive ones first. */
  readonly entries: readonly Entry[];
  /** Those that reach beyond one object, the most destructive first. */
  readonly roots: readonly Root[];
  readonly trails: Trails;
}

const NOUNS: Readonly<Record<Kind, string>> = {
  destroy: "deletion",
  replace: "replacement",
  forget: "removal",
  update: "update",
  create: "creation",
  import: "import",
  move: "move",
  read: "read",
};

export function reviewOf(plan: Plan): Review {
  const causes = new Causes(plan);
  const trails = new Trails(causes);
  const entries = listedChanges(plan)
    .map((change) => ({ change, kind: kindOf(change), causes: causes.of(change) }))
    .sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
  const roots = [...variableRoots(entries, trails), ...objectRoots(entries, trails)];
  const rank = ({ effects: [first] }: Root): number => KINDS.indexOf(first?.kind ?? "read");
  return { entries, trails, roots: roots.sort((a, b) => rank(a) - rank(b) || b.effects.length - a.effects.length) };
}

export function isDestructive({ kind }: Entry): boolean {
  return kind === "destroy" || kind === "replace";
}

/** Each cause with its trail. Where the plan holds no record, only what changes can be told. */
export function describeEntry({ change, causes }: Entry, trails: Trails, dim = (text: string) => text): string {
  const texts = causes.map((cause) => {
    const trail = trails.describe(cause);
    return describeCause(cause) + (trail && dim(trail));
  });
  const isExplained = change.action === "no-op" || causes.some(({ kind }) => kind !== "moved" && kind !== "imported");
  return [...texts, ...(isExplained ? [] : [describeDifference(change)])].join("; ");
}

function describeDifference({ before, after, replacePaths }: ResourceChange): string {
  const forcing = replacePaths.map(([name]) => String(name));
  const differing = [...entriesOf(after).keys()].filter((name) => differsAt(before, after, [name]));
  const names = [...new Set(forcing.length > 0 ? forcing : differing)];
  return names.length > 0 ? `${nameList(names)} will change` : "its provider requires it";
}

/** `6 replacements, 1 update`. An import or move that also changes its object is counted twice. */
export function describeEffects(effects: readonly Entry[]): string {
  const counts = KINDS.map((kind) => [kind, effects.filter((entry) => kindsOf(entry).includes(kind)).length] as const);
  return counts.flatMap(([kind, count]) => (count > 0 ? [plural(count, NOUNS[kind])] : [])).join(", ");
}

export function kindsOf({ kind, change: { importing, previousAddress } }: Entry): Kind[] {
  return KINDS.filter(
    (each) => each === kind || (each === "import" && importing) || (each === "move" && previousAddress),
  );
}

/** The totals that an entry counts towards. The first five are those of the `Plan:` line. */
export const TOTALS = {
  import: ({ importing }) => importing !== undefined,
  add: ({ action }) => does(action, "create"),
  change: ({ action }) => does(action, "update"),
  destroy: ({ action }) => does(action, "delete"),
  forget: ({ action }) => does(action, "forget"),
  replace: ({ action }) => isReplace(action),
  move: ({ previousAddress }) => previousAddress !== undefined,
  read: ({ action }) => does(action, "read"),
} satisfies Record<string, (change: ResourceChange) => boolean>;

function rootCausesOf({ causes }: Entry, trails: Trails): Cause[] {
  return causes.flatMap((cause) => trails.rootsOf(cause));
}

function objectRoots(entries: readonly Entry[], trails: Trails): Root[] {
  const groups = new Map<string, { readonly causes: Set<Cause>; readonly effects: Set<Entry> }>();
  for (const entry of entries) {
    for (const cause of rootCausesOf(entry, trails).filter(({ variables }) => variables.length === 0)) {
      const key = identityOfCause(cause);
      const group = groups.get(key) ?? { causes: new Set(), effects: new Set() };
      groups.set(key, { causes: group.causes.add(cause), effects: group.effects.add(entry) });
    }
  }
  return [...groups.values()].flatMap(({ causes, effects }) => {
    const [cause] = mergeCauses([...causes]);
    const subject = cause ? formatInstance(cause.address) : "";
    const reachesOthers = [...effects].some(({ change }) => formatInstance(change.address) !== subject);
    return cause && reachesOthers ? [{ subject, text: describeCause(cause), cause, effects: [...effects] }] : [];
  });
}

/** Variables that may be behind the very same changes share a line. */
function variableRoots(entries: readonly Entry[], trails: Trails): Root[] {
  const positions = new Map<string, number[]>();
  for (const [position, entry] of entries.entries()) {
    const variables = new Set(rootCausesOf(entry, trails).flatMap((cause) => cause.variables));
    for (const variable of variables) addToGroup(positions, variable, position);
  }
  const alike = new Map<string, string[]>();
  for (const [variable, list] of positions) addToGroup(alike, list.join(), variable);
  return [...alike.values()].map((variables) => ({
    subject: nameList(variables),
    text: "may have changed",
    effects: (positions.get(variables[0] ?? "") ?? []).flatMap((position) => entries[position] ?? []),
  }));
}

function kindOf({ action, previousAddress }: ResourceChange): Kind {
  if (isReplace(action)) return "replace";
  if (action === "delete") return "destroy";
  if (action === "create" || action === "update" || action === "forget" || action === "read") return action;
  return previousAddress ? "move" : "import";
}
