// The rules for caches:
// - What a run reads or starts (files, compiled programs, packages, processes) is held by its session, and ends with it.
// - At module level, only a pure function of an immutable object may be cached, for as long as that object lives. Such
//   a cache changes no result, so nothing ever has to clear it.

/** Computes once for each object. */
export function memoize<Key extends object, Result extends NonNullable<unknown>>(
  compute: (key: Key) => Result,
): (key: Key) => Result {
  const results = new WeakMap<Key, Result>();
  return (key) => {
    let result = results.get(key);
    if (result === undefined) {
      result = compute(key);
      results.set(key, result);
    }
    return result;
  };
}
