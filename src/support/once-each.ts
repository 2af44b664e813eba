/** Makes an asynchronous function do its work once for each key. */
export function onceEach<T>(work: (key: string) => Promise<T>): (key: string) => Promise<T> {
  const started = new Map<string, Promise<T>>();
  return (key) => {
    const result = started.get(key) ?? work(key);
    started.set(key, result);
    return result;
  };
}
