import { magnitude } from "../../values/number.ts";
import { boolType, listType, stringType } from "../../values/type.ts";
import { declare, type FunctionTable, param, reject, stringFunction, stringList } from "./declare.ts";
import { formatAddress, formatNetwork, type Network, networkSize, parseAddress, parseNetwork, unmapped } from "./ip.ts";

function networkOf(text: string, argument = 0): Network {
  return parseNetwork(text) ?? reject(`"${text}" is no prefix in CIDR notation, such as "10.0.0.0/16"`, argument);
}

function lastAddress(network: Network): bigint {
  return network.value + networkSize(network) - 1n;
}

function narrowed(network: Network, newBits: number, argument: number): Network {
  const prefix = network.prefix + newBits;
  if (prefix < 0) reject("this makes the length of the prefix negative", argument);
  if (prefix > network.bits)
    reject(`this makes the prefix longer than the ${network.bits} bits of an address`, argument);
  return { bits: network.bits, value: network.value, prefix };
}

/** OpenTofu lets negative arguments through, so what it makes of them may be in use. */
function numberedSubnet(network: Network, newBits: number, number: bigint): Network {
  const subnet = narrowed(network, newBits, 1);
  const value = magnitude(subnet.value | (number * networkSize(subnet)));
  const isTooLarge = newBits >= 0 && magnitude(number) >> BigInt(newBits) > 0n;
  if (isTooLarge || value >> BigInt(subnet.bits) > 0n) reject(`does not fit in ${newBits} new bits`, 2);
  return { ...subnet, value };
}

function consecutiveSubnets(network: Network, sizes: readonly number[]): string[] {
  const most = network.bits;
  let free = network.value;
  return sizes.map((newBits, index) => {
    if (newBits < 1 || newBits > most) reject(`must be from 1 to ${most}`, index + 1);
    const subnet = narrowed(network, newBits, index + 1);
    const size = networkSize(subnet);
    const value = ((free + size - 1n) / size) * size;
    free = value + size;
    if (value > lastAddress(network)) reject("there is no room left for a subnet of this size", index + 1);
    return formatNetwork({ ...subnet, value });
  });
}

function contains(outer: Network, inner: Network): boolean {
  const [first, innerFirst] = [unmapped(outer), unmapped(inner)];
  if (first.bits !== innerFirst.bits) reject("both must be IPv4, or both IPv6");
  const room = first.value + networkSize(outer) - innerFirst.value;
  return innerFirst.value >= first.value && networkSize(inner) <= room;
}

export const networkFunctions: FunctionTable = {
  cidrcontains: declare({
    description: "Tells whether an address, or all of a prefix, lies inside a prefix of the same IP version.",
    parameters: [param.string("containing_prefix"), param.string("contained_ip_or_prefix")],
    returns: boolType,
    mayBeNull: true,
    call([outer, inner]) {
      const address = parseAddress(inner);
      return contains(networkOf(outer), address ? { ...address, prefix: address.bits } : networkOf(inner, 1));
    },
  }),
  cidrhost: declare({
    description: "Returns the address with a given number inside a prefix. A negative number counts from the end.",
    parameters: [param.string("prefix"), param.bigInteger("hostnum")],
    returns: stringType,
    call([prefix, number]) {
      const network = networkOf(prefix);
      const size = networkSize(network);
      if (number >= size || number < -size) reject("the prefix has too few addresses for this number", 1);
      return formatAddress({ bits: network.bits, value: network.value + ((number + size) % size) });
    },
  }),
  cidrnetmask: stringFunction(
    "Writes the length of an IPv4 prefix as a dotted netmask.",
    (prefix) => {
      const network = networkOf(prefix);
      if (unmapped(network).bits !== 32) reject("only IPv4 has netmasks", 0);
      return formatAddress({ bits: network.bits, value: (1n << BigInt(network.bits)) - networkSize(network) });
    },
    "prefix",
  ),
  cidrsubnet: declare({
    description: "Lengthens a prefix by some bits, and returns the subnet with a given number.",
    parameters: [param.string("prefix"), param.integer("newbits"), param.bigInteger("netnum")],
    returns: stringType,
    call: ([prefix, newBits, number]) => formatNetwork(numberedSubnet(networkOf(prefix), newBits, number)),
  }),
  cidrsubnets: declare({
    description: "Lays out consecutive subnets in a prefix, each longer than it by the given number of bits.",
    parameters: [param.string("prefix")],
    variadic: param.integer("newbits"),
    returns: listType(stringType),
    call: ([prefix, ...sizes]) => stringList(consecutiveSubnets(networkOf(prefix), sizes)),
  }),
};
