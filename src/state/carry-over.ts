import { type Dialect, twinSource } from "../addresses/dialect.ts";
import type { State } from "./state.ts";

/**
 * A provider under either public registry's name is one provider. Its objects take the name that the configuration
 * uses, or else the dialect's.
 */
export function carryOverProviders(state: State, requiredSources: Iterable<string>, { registry }: Dialect): void {
  const required = new Set(requiredSources);
  for (const object of state.objects()) {
    const { source } = object.provider;
    const twin = required.has(source) ? undefined : twinSource(source);
    if (twin && (required.has(twin) || twin.startsWith(`${registry}/`))) {
      state.put({ ...object, provider: { ...object.provider, source: twin } });
    }
  }
}
