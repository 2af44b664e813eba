import type { Protocol } from "./messages.ts";

export type SocketAddress = { readonly path: string } | { readonly host: string; readonly port: number };

/** Where a provider listens, and what it speaks there. */
export interface Endpoint {
  readonly protocol: Protocol;
  readonly address: SocketAddress;
  /** The provider's own certificate in DER, if it expects TLS. */
  readonly certificate?: Buffer;
}

/** Reads Go's form of an address. Throws a RangeError that says what is wrong with it. */
export function parseSocketAddress(network: string, text: string): SocketAddress {
  if (network === "unix" && text !== "") return { path: text };
  if (network !== "tcp") throw new RangeError(`"${network}" with "${text}" is neither a unix nor a tcp address`);
  const [, host = "", port] = /^\[?(.*?)\]?:(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65535) throw new RangeError(`"${text}" is not a host and a port`);
  return { host: host || "127.0.0.1", port: Number(port) };
}

export function parseProtocol(version: number): Protocol {
  if (version === 5 || version === 6) return version;
  throw new RangeError(`it speaks plugin protocol ${version}, and Tufa speaks 5 and 6`);
}

/** Reads the first line that a provider prints: `1|5|unix|<path>|grpc|<certificate>`. */
export function parseHandshake(line: string): Endpoint {
  const [core, version, network = "", address, transport = "netrpc", certificate] = line.trim().split("|");
  if (core !== "1" || address === undefined) {
    throw new RangeError(
      `its first line of output, ${JSON.stringify(line.slice(0, 200))}, is not a plugin's handshake`,
    );
  }
  const protocol = parseProtocol(Number(version));
  if (transport !== "grpc") throw new RangeError(`it speaks ${transport}, and Tufa speaks only grpc`);
  return {
    protocol,
    address: parseSocketAddress(network, address),
    certificate: certificate ? Buffer.from(certificate, "base64") : undefined,
  };
}
