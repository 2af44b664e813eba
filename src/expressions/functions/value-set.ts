import { equals } from "../../values/equality.ts";
import { formatNumber } from "../../values/number-text.ts";
import { children, type Value } from "../../values/value.ts";

/** Membership of known values by the language's equality, in constant time. */
export class ValueSet {
  private readonly buckets = new Map<string, Value[]>();

  constructor(members: readonly Value[] = []) {
    for (const member of members) this.add(member);
  }

  has(value: Value): boolean {
    return holds(this.buckets.get(fingerprint(value)) ?? [], value);
  }

  /** Returns whether the value was new. */
  add(value: Value): boolean {
    const key = fingerprint(value);
    const bucket = this.buckets.get(key) ?? [];
    if (holds(bucket, value)) return false;
    this.buckets.set(key, [...bucket, value]);
    return true;
  }
}

function holds(bucket: readonly Value[], value: Value): boolean {
  return bucket.some((member) => {
    const verdict = equals(member, value);
    return verdict.kind === "bool" && verdict.value;
  });
}

/** Equal values have the same one. */
function fingerprint(value: Value): string {
  if (value.kind === "string" || value.kind === "bool") return String(value.value);
  if (value.kind === "number") return formatNumber(value.value || 0);
  let text = "(";
  for (const [step, child] of children(value)) text += `${step}=${fingerprint(child)},`;
  return `${text})`;
}
