export interface Address {
  readonly bits: 32 | 128;
  readonly value: bigint;
}

/** `value` is the first address of the network. */
export interface Network extends Address {
  readonly prefix: number;
}

const IPV4 = /^(\d+)\.(\d+)\.(\d+)\.(\d+)$/;
const IPV4_MAPPED = 0xffffn;

/** Leading zeros are allowed, and do not mean octal. */
function parseIpv4(text: string): number | undefined {
  const octets = IPV4.exec(text)?.slice(1).map(Number);
  return octets?.every((octet) => octet <= 255) ? octets.reduce((sum, octet) => sum * 256 + octet) : undefined;
}

function parseGroups(text: string, mayEndInIpv4: boolean): number[] {
  if (text === "") return [];
  return text.split(":").flatMap((group, index, all) => {
    const embedded = mayEndInIpv4 && index === all.length - 1 ? parseIpv4(group) : undefined;
    if (embedded !== undefined) return [embedded >>> 16, embedded & 0xffff];
    return /^[0-9a-f]+$/i.test(group) ? Number.parseInt(group, 16) : Number.NaN;
  });
}

function parseIpv6(text: string): bigint | undefined {
  const [head = "", tail, excess] = text.split("::");
  const before = parseGroups(head, tail === undefined);
  const after = parseGroups(tail ?? "", true);
  const missing = 8 - before.length - after.length;
  if (excess !== undefined || (tail === undefined ? missing !== 0 : missing < 1)) return undefined;
  const groups = [...before, ...new Array<number>(missing).fill(0), ...after];
  if (!groups.every((group) => group <= 0xffff)) return undefined;
  return groups.reduce((sum, group) => (sum << 16n) | BigInt(group), 0n);
}

export function parseAddress(text: string): Address | undefined {
  const ipv4 = parseIpv4(text);
  if (ipv4 !== undefined) return { bits: 32, value: BigInt(ipv4) };
  const ipv6 = parseIpv6(text);
  return ipv6 === undefined ? undefined : { bits: 128, value: ipv6 };
}

export function parseNetwork(text: string): Network | undefined {
  const [, host = "", digits] = /^([^/]*)\/(\d+)$/.exec(text) ?? [];
  const address = parseAddress(host);
  const prefix = Number(digits);
  if (!address || prefix > address.bits) return undefined;
  const hostBits = BigInt(address.bits - prefix);
  return { bits: address.bits, prefix, value: (address.value >> hostBits) << hostBits };
}

export function networkSize({ bits, prefix }: Pick<Network, "bits" | "prefix">): bigint {
  return 1n << BigInt(bits - prefix);
}

/** An IPv4 address written in the IPv6 form `::ffff:a.b.c.d` counts as IPv4. */
export function unmapped(address: Address): Address {
  const isMapped = address.value >> 32n === IPV4_MAPPED;
  return isMapped ? { bits: 32, value: address.value & 0xffffffffn } : address;
}

export function formatAddress(address: Address): string {
  const { bits, value } = unmapped(address);
  if (bits === 32) {
    const number = Number(value);
    return `${number >>> 24}.${(number >>> 16) & 255}.${(number >>> 8) & 255}.${number & 255}`;
  }
  const groups = Array.from({ length: 8 }, (_, index) => (value >> BigInt(112 - 16 * index)) & 0xffffn);
  const text = `:${groups.map((group) => group.toString(16)).join(":")}:`;
  const [longestZeros] = (text.match(/(?::0){2,}:/g) ?? []).sort((a, b) => b.length - a.length);
  return (longestZeros ? text.replace(longestZeros, "::") : text).replace(/^:(?!:)|(?<!:):$/g, "");
}

export function formatNetwork(network: Network): string {
  const dropped = network.bits - unmapped(network).bits;
  return `${formatAddress(network)}/${Math.max(0, network.prefix - dropped)}`;
}
