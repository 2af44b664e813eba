import type { ModuleNode } from "../../config/declarations.ts";
import { isReplace } from "../../engine/actions.ts";
import type { Plan, ResourceChange } from "../../engine/plan.ts";
import { addToGroup } from "../../support/groups.ts";
import { plural } from "../../support/plural.ts";
import { listedChanges } from "../plan-parts.ts";
import { type Cause, traceCauses } from "./causes.ts";

/** From the most destructive to the least. */
const KINDS = ["destroy", "replace", "forget", "update", "create", "import", "move", "read"] as const;
export type Kind = (typeof KINDS)[number];

export interface Entry {
  readonly change: ResourceChange;
  readonly kind: Kind;
  readonly cause: Cause;
}

/** A plan arranged for a reviewer. The summary and the page are two views of it. */
export interface Review {
  /** Destructive ones first. */
  readonly entries: readonly Entry[];
  /** The causes that reach beyond their own object, each with all that it leads to, the most destructive first. */
  readonly roots: readonly { readonly cause: Cause; readonly effects: readonly Entry[] }[];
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

const MAX_TRAIL = 3;

export function reviewOf(plan: Plan, config?: ModuleNode): Review {
  const causes = traceCauses(plan, config);
  const entries = listedChanges(plan)
    .flatMap((change) => {
      const cause = causes.get(change);
      return cause ? [{ change, kind: kindOf(change), cause }] : [];
    })
    .sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
  const effectsByRoot = new Map<Cause, Entry[]>();
  for (const entry of entries) {
    const root = entry.cause.root ?? entry.cause;
    addToGroup(effectsByRoot, root, entry);
  }
  const roots = [...effectsByRoot]
    .map(([cause, effects]) => ({ cause, effects }))
    .filter(({ effects }) => effects.some(({ cause }) => cause.root));
  return { entries, roots };
}

export function countByKind(entries: readonly Entry[]): [Kind, number][] {
  return KINDS.map((kind): [Kind, number] => [kind, entries.filter((entry) => entry.kind === kind).length]).filter(
    ([, count]) => count > 0,
  );
}

/** `6 replacements, 1 update` */
export function describeEffects(effects: readonly Entry[]): string {
  return countByKind(effects)
    .map(([kind, count]) => plural(count, NOUNS[kind]))
    .join(", ");
}

/** The causes behind one, nearest first and ending with the root. Undefined stands for those left out of a long trail. */
export function trailOf(cause: Cause): (Cause | undefined)[] {
  const trail: Cause[] = [];
  for (let step = cause.upstream; step; step = step.upstream) {
    if (trail.length === MAX_TRAIL && step !== cause.root) return [...trail, undefined, cause.root];
    trail.push(step);
  }
  return trail;
}

function kindOf({ action, previousAddress }: ResourceChange): Kind {
  if (isReplace(action)) return "replace";
  if (action === "delete") return "destroy";
  if (action === "create" || action === "update" || action === "forget" || action === "read") return action;
  return previousAddress ? "move" : "import";
}
