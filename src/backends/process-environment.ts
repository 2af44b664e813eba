import type { Settings } from "./settings.ts";

/** Those of the variables in which the workspace's environment is not the process's. */
export function differingFromProcess(settings: Settings, names: readonly string[]): string[] {
  return names.filter((name) => settings.variable(name) !== (process.env[name] || undefined));
}

/**
 * For a way of signing in whose SDK reads these variables only from the process. Under an inline module that is the
 * host, whose identity must not stand in for the workspace's.
 */
export function requireSameAsProcess(settings: Settings, way: string, names: readonly string[]): void {
  const differing = differingFromProcess(settings, names);
  if (differing.length === 0) return;
  throw new Error(
    `${way} can take ${differing.join(", ")} only from this process, where it differs from the workspace's env. ` +
      "Sign in another way, or put the inline module in a file, which runs in a process of its own",
  );
}
