/** Orders strings by their UTF-8 bytes, which differs from UTF-16 order only around surrogates. */
export function compareStrings(a: string, b: string): number {
  if (a === b) return 0;
  const length = Math.min(a.length, b.length);
  for (let index = 0; index < length; index++) {
    const left = a.charCodeAt(index);
    const right = b.charCodeAt(index);
    if (left !== right) return codePointRank(left) - codePointRank(right);
  }
  return a.length - b.length;
}

function codePointRank(unit: number): number {
  const isSurrogate = unit >= 0xd800 && unit <= 0xdfff;
  return isSurrogate ? unit + 0x10000 : unit;
}

/** The entries as a map that iterates in key order. A map that already does is kept, not copied. */
export function sortedMap<T>(entries: Iterable<readonly [string, T]>): ReadonlyMap<string, T> {
  const map: ReadonlyMap<string, T> = entries instanceof Map ? entries : new Map(entries);
  let previous: string | undefined;
  for (const key of map.keys()) {
    if (previous !== undefined && compareStrings(previous, key) > 0) {
      return inKeyOrder(map);
    }
    previous = key;
  }
  return map;
}

const SURROGATE = /[\ud800-\udfff]/;

/** Sorts in place, by UTF-8 bytes. Without surrogates the built-in order is the same, and much faster. */
export function sortStrings(texts: string[]): string[] {
  return texts.some((text) => SURROGATE.test(text)) ? texts.sort(compareStrings) : texts.sort();
}

function inKeyOrder<T>(map: ReadonlyMap<string, T>): ReadonlyMap<string, T> {
  const sorted = new Map<string, T>();
  for (const key of sortStrings([...map.keys()])) sorted.set(key, map.get(key) as T);
  return sorted;
}
