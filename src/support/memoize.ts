// The rules for caches:
// - What a run reads or starts (files, compiled programs, packages, processes) is held by its session, and ends with it.
// - At module level, only a pure function of an immutable object may be cached, for as long as that object lives. Such
//   a cache changes no result, so nothing ever has to clear it.

interface Cache<Key, Result> {
  get(key: Key): Result | undefined;
  set(key: Key, result: Result): unknown;
}

/** What the cache has under the key, which is computed first if it has nothing. */
export function cached<Key, Result>(cache: Cache<Key, Result>, key: Key, compute: () => NoInfer<Result>): Result {
  const known = cache.get(key);
  if (known !== undefined) return known;
  const result = compute();
  cache.set(key, result);
  return result;
}

/** Computes once for each object. */
export function memoize<Key extends object, Result extends NonNullable<unknown>>(
  compute: (key: Key) => Result,
): (key: Key) => Result {
  const results = new WeakMap<Key, Result>();
  return (key) => results.get(key) ?? cached(results, key, () => compute(key));
}

/** Makes an asynchronous function do its work once for each key. */
export function onceEach<T>(work: (key: string) => Promise<T>): (key: string) => Promise<T> {
  const started = new Map<string, Promise<T>>();
  return (key) => cached(started, key, () => work(key));
}
