/** Environment variables, as given to a provider and as read for its settings. */
export type Environment = Readonly<Record<string, string | undefined>>;

/** Windows ignores the case of names, and spells this one `Path`. A copy of `process.env` does not know that. */
export function searchPath(env: Environment, platform = process.platform): string | undefined {
  return Object.entries(env).find(([name]) => canonical(name, platform) === "PATH")?.[1];
}

/** Each override replaces the variable that the platform takes for the same one. */
export function withVariables(env: Environment, overrides: Environment, platform = process.platform): Environment {
  const replaced = new Set(Object.keys(overrides).map((name) => canonical(name, platform)));
  const kept = Object.entries(env).filter(([name]) => !replaced.has(canonical(name, platform)));
  return { ...Object.fromEntries(kept), ...overrides };
}

function canonical(name: string, platform: NodeJS.Platform): string {
  return platform === "win32" ? name.toUpperCase() : name;
}
