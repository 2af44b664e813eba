/** For an event that any number of sessions or providers may wait for at once, which Node would take for a leak. */
export function addProcessListener(event: "beforeExit" | "exit", listener: () => void): void {
  const limit = process.getMaxListeners();
  process.setMaxListeners(0);
  process.on(event, listener);
  process.setMaxListeners(limit);
}
