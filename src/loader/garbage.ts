/** Collects now, without the command-line flag that `gc()` needs. */
export async function collectGarbage(): Promise<void> {
  const { Session } = await import("node:inspector/promises");
  const session = new Session();
  session.connect();
  // The answer comes in a task that would not keep the process alive.
  const keepAlive = setInterval(() => undefined, 10);
  try {
    await session.post("HeapProfiler.collectGarbage");
  } finally {
    clearInterval(keepAlive);
    // The inspector cannot be left from within its own callback.
    await new Promise(setImmediate);
    session.disconnect();
  }
}
