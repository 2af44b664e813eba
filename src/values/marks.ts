import { addToGroup } from "../support/groups.ts";
import { memoize } from "../support/memoize.ts";
import type { Path, PathStep } from "./path.ts";
import {
  childAt,
  children,
  isMapping,
  isSequence,
  listValue,
  type Marks,
  mapValue,
  objectOfType,
  tupleValue,
  type Value,
} from "./value.ts";

const ALL: Marks = ~0;

/** Adds marks to the value itself. */
export function mark<T extends Value>(value: T, marks: Marks): T {
  if ((value.marks | marks) === value.marks) return value;
  return { ...value, marks: value.marks | marks, deepMarks: value.deepMarks | marks };
}

/** What the children of each marked composite carry, so that taking its own marks off needs no walk. */
const contentMarks = memoize((content: readonly Value[] | ReadonlyMap<string, Value>): Marks => {
  let marks = 0;
  for (const child of content.values()) marks |= child.deepMarks;
  return marks;
});

function innerMarks(value: Value): Marks {
  if (!isSequence(value) && !isMapping(value)) return 0;
  return contentMarks(isSequence(value) ? value.items : value.entries);
}

/** Takes marks (all, unless some are named) off the value itself, and leaves those inside it. */
export function unmark<T extends Value>(value: T, marks: Marks = ALL): T {
  if ((value.marks & marks) === 0) return value;
  const kept = value.marks & ~marks;
  return { ...value, marks: kept, deepMarks: kept | innerMarks(value) };
}

/** Rebuilds a value from children that differ only in their marks. Those of a set have none. */
function remarkChildren(value: Value, change: (child: Value, step: PathStep) => Value): Value {
  if (value.kind === "list") return mark(listValue(value.type.element, value.items.map(change)), value.marks);
  if (value.kind === "tuple") return mark(tupleValue(value.items.map(change)), value.marks);
  if (!isMapping(value)) return value;
  const entries = new Map<string, Value>();
  for (const [key, child] of value.entries) entries.set(key, change(child, key));
  const rebuilt = value.kind === "map" ? mapValue(value.type.element, entries) : objectOfType(value.type, entries);
  return mark(rebuilt, value.marks);
}

/** Takes marks (all, unless some are named) off the value and everything inside it. */
export function unmarkDeep(value: Value, marks: Marks = ALL): Value {
  const outer = unmark(value, marks);
  if ((outer.deepMarks & marks) === 0) return outer;
  return remarkChildren(outer, (child) => unmarkDeep(child, marks));
}

/** The places that carry any of the marks, outer ones first. */
export function markedPaths(value: Value, marks: Marks): Path[] {
  const found: Path[] = [];
  const visit = (current: Value, path: Path): void => {
    if (current.marks & marks) found.push(path);
    for (const [step, child] of children(current)) {
      if (child.deepMarks & marks) visit(child, [...path, step]);
    }
  };
  if (value.deepMarks & marks) visit(value, []);
  return found;
}

/** Marks each place that exists in the value. A path that leads into a set marks the set. */
export function markPaths(value: Value, paths: readonly Path[], marks: Marks): Value {
  const below = new Map<PathStep, Path[]>();
  let own = 0;
  for (const [step, ...rest] of paths) {
    if (step === undefined || value.kind === "set") own = marks;
    else if (childAt(value, step)) addToGroup(below, step, rest);
  }
  if (below.size === 0) return mark(value, own);
  const marked = remarkChildren(value, (child, step) => {
    const inside = below.get(step);
    return inside ? markPaths(child, inside, marks) : child;
  });
  return mark(marked, own);
}
