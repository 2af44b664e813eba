import { fail } from "../../diagnostics/diagnostic.ts";
import { formatObjectId } from "../../state/state.ts";
import { findCycle } from "../../support/cycles.ts";
import type { ResourceChange } from "../plan.ts";

/** How firmly one task waits for another. In a loop, the weakest wait gives way. */
export enum Firmness {
  /** Between objects that may be one and the same under two names. */
  Precaution,
  /** Spares a remote system an order that it may not like. */
  Courtesy,
  /** Keeps an object alive for a user of it, such as one that another provider manages. */
  Wish,
  /** May hold where the source evaluates, unseen by the order. It serves only to find loops. */
  Possible,
  /** What an object depended on when it was made. */
  Recorded,
  /** What the source says now. Its loops are only apparent: they pass through different instances of a resource. */
  Declared,
  Necessary,
}

/** A side effect, or, without a change, a barrier that stands for many. */
export interface Task {
  readonly kind: "build" | "remove" | "barrier";
  readonly change?: ResourceChange;
  readonly waits: Map<Task, Firmness>;
  /** For a barrier that holds tasks back: those tasks. */
  readonly heldBack?: readonly Task[];
}

const GIVING_WAY = [
  Firmness.Precaution,
  Firmness.Courtesy,
  Firmness.Wish,
  Firmness.Possible,
  Firmness.Recorded,
  Firmness.Declared,
];

/** Taking a barrier apart costs the product of its two sides. */
const MOST_TO_TELL_APART = 16;

/** The firmer wait stands, if there are two. */
export function addWait(task: Task, other: Task, firmness: Firmness): void {
  task.waits.set(other, Math.max(firmness, task.waits.get(other) ?? firmness));
}

/** Drops the weakest wait of each loop. Throws for a loop in which all are necessary. */
export function breakLoops(tasks: readonly Task[]): void {
  const settled = new Set<Task>();
  const loopFrom = (start: Task): Task[] | undefined => findCycle([start], (task) => task.waits.keys(), settled);
  for (const start of tasks.filter(({ waits }) => waits.size > 0)) {
    for (let loop = loopFrom(start); loop; loop = loopFrom(start)) dropWeakest(loop);
  }
}

function dropWeakest(loop: readonly Task[]): void {
  const links = loop.map((task, index) => {
    const other = loop[(index + 1) % loop.length] ?? task;
    return { task, other, firmness: task.waits.get(other) ?? Firmness.Necessary };
  });
  const weakest = GIVING_WAY.map((level) => links.find(({ firmness }) => firmness === level)).find(Boolean);
  const { task, other, firmness } = weakest ?? refuse(loop);
  task.waits.delete(other);
  // The loop may pass through only some of the tasks behind a barrier. The others go on waiting.
  const { heldBack = [] } = task;
  if (heldBack.length <= MOST_TO_TELL_APART) for (const member of heldBack) addWait(member, other, firmness);
}

function refuse(loop: readonly Task[]): never {
  const names = loop.flatMap(({ kind, change }) =>
    change ? [formatObjectId(change) + (kind === "remove" ? " (destroy)" : "")] : [],
  );
  return fail(
    "Cycle",
    `These operations wait for each other: ${names.join(", ")}. Apply them in two steps with -target.`,
  );
}
