export interface Resolvable<T> {
  readonly promise: Promise<T>;
  readonly resolve: (value: T | PromiseLike<T>) => void;
}

/** A promise that is resolved from outside. Node 20 has no Promise.withResolvers. */
export function withResolvers<T = void>(): Resolvable<T> {
  let resolve: Resolvable<T>["resolve"] = () => undefined;
  const promise = new Promise<T>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}
