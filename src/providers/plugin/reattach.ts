import { parseProviderSource } from "../../addresses/provider-source.ts";
import { fail, messageOf } from "../../diagnostics/diagnostic.ts";
import type { Environment } from "../../support/environment.ts";
import { type Endpoint, parseProtocol, parseSocketAddress } from "./endpoint.ts";

/** The running providers that TF_REATTACH_PROVIDERS names, by their fully qualified source. */
export function reattachedEndpoints(env: Environment, registry?: string): ReadonlyMap<string, Endpoint> {
  try {
    const servers = Object.entries(asObject(JSON.parse(env.TF_REATTACH_PROVIDERS || "{}") ?? {}));
    return new Map(
      servers.map(([source, server]) => [parseProviderSource(source, undefined, registry), parseServer(server)]),
    );
  } catch (cause) {
    return fail(
      "Invalid TF_REATTACH_PROVIDERS",
      `The variable must hold the JSON that a provider prints when it is started for debugging: ${messageOf(cause)}`,
    );
  }
}

function parseServer(server: unknown): Endpoint {
  const transport = member(server, "Protocol") || "grpc";
  if (transport !== "grpc") throw new RangeError(`the protocol must be "grpc", not ${JSON.stringify(transport)}`);
  const address = member(server, "Addr");
  return {
    // Providers from before protocol 6 leave the version out.
    protocol: parseProtocol(Number(member(server, "ProtocolVersion") || 5)),
    address: parseSocketAddress(String(member(address, "Network") ?? ""), String(member(address, "String") ?? "")),
  };
}

/** Go, which writes and reads this format, ignores the case of names. */
function member(object: unknown, name: string): unknown {
  return Object.entries(asObject(object)).find(([key]) => key.toLowerCase() === name.toLowerCase())?.[1];
}

function asObject(value: unknown): object {
  if (typeof value === "object" && value !== null && !Array.isArray(value)) return value;
  throw new RangeError(`expected an object, and found ${JSON.stringify(value) ?? "nothing"}`);
}
