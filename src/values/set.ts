import { identical } from "./equality.ts";
import { mark, unmarkDeep } from "./marks.ts";
import { compareNumbers } from "./number.ts";
import { formatNumber } from "./number-text.ts";
import { compareStrings } from "./order.ts";
import { sortKey } from "./sort-key.ts";
import { setType, type Type } from "./type.ts";
import { listValue, type SetValue, type Value } from "./value.ts";

/** The items must already be of the element type. Those with anything unknown in them never count as duplicates. */
export function setValue(element: Type, given: readonly Value[]): SetValue {
  let marks = 0;
  for (const item of given) marks |= item.deepMarks;
  const bare = marks === 0 ? given : given.map((item) => unmarkDeep(item));
  const items = bare.length < 2 ? bare : distinctInOrder(bare);
  return mark({ ...listValue(element, items), kind: "set", type: setType(element) }, marks);
}

interface Member {
  readonly value: Value;
  readonly key: string;
}

/** Equal members have equal keys. */
function keyOf(value: Value): string {
  if (value.kind === "string") return value.value;
  return value.kind === "number" && typeof value.value === "number" ? formatNumber(value.value) : sortKey(value);
}

function distinctInOrder(items: readonly Value[]): Value[] {
  const members: Member[] = [];
  const seen = new Map<string, Value[]>();
  for (const value of items) {
    const key = keyOf(value);
    if (!value.hasUnknown) {
      const alike = seen.get(key);
      if (alike?.some((other) => identical(other, value))) continue;
      if (alike) alike.push(value);
      else seen.set(key, [value]);
    }
    members.push({ value, key });
  }
  return members.sort(compareMembers).map((member) => member.value);
}

/** Known values come first, then unknown ones, then null. */
function rank(value: Value): number {
  if (value.kind === "null") return 2;
  return value.kind === "unknown" ? 1 : 0;
}

function compareMembers(a: Member, b: Member): number {
  if (a.value.kind === "number" && b.value.kind === "number") return compareNumbers(a.value.value, b.value.value);
  return rank(a.value) - rank(b.value) || compareStrings(a.key, b.key);
}
