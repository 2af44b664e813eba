import type { Backend, Hosts } from "../../backends/backend.ts";
import { explaining } from "../../backends/explain.ts";
import { openReliably } from "../../backends/reliable-store.ts";
import type { Services } from "../../install/services.ts";
import type { Context } from "../context.ts";
import { type BackendConfig, settingsOf } from "./backend-config.ts";

export function openBackend(context: Context, config: BackendConfig): Promise<Backend> {
  const opening = openReliably(config.type, settingsOf(context, config), hostsOf(context));
  return explaining("Cannot set up the backend", config.name, opening);
}

function hostsOf(context: Context): Hosts {
  const ask = async <T>(question: (services: Services) => Promise<T>): Promise<T> => {
    const { withInstallation } = await import("../install/installation.ts");
    return withInstallation(context, {}, ({ services }) => question(services));
  };
  return {
    token: (host) =>
      ask(async (services) => {
        const text = await services.token(host);
        return text ? { text, source: services.credentialSource(host) } : undefined;
      }),
    serviceUrl: (host, names) => ask((services) => services.serviceUrl(host, names)),
  };
}

export async function withBackend<T>(
  context: Context,
  config: BackendConfig,
  use: (backend: Backend) => Promise<T>,
): Promise<T> {
  const backend = await openBackend(context, config);
  try {
    return await use(backend);
  } finally {
    await backend.close();
  }
}
