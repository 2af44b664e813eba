import { explaining } from "../backends/explain.ts";
import type { Settings } from "../backends/settings.ts";
import type { Tls } from "../net/connections.ts";
import { HttpClient } from "../net/http-client.ts";
import { retrying } from "../net/retry.ts";

const PATIENCE_MS = 10_000;

/** Runs one exchange with a key service, again if the service is away or busy. */
export type AskService = <T>(exchange: (client: HttpClient) => Promise<T>) => Promise<T>;

interface KeyService {
  /** For messages, as is `key`. */
  readonly name: string;
  readonly key: string;
  tls?(): Promise<Tls>;
}

export function keyService({ surroundings }: Settings, service: KeyService): AskService {
  const ask: AskService = async (exchange) => {
    const client = new HttpClient(surroundings, await service.tls?.());
    return retrying({ patienceMs: PATIENCE_MS }, () => exchange(client)).finally(() => client.close());
  };
  return (exchange) => explaining(`Cannot get a key from ${service.name}`, service.key, ask(exchange));
}
