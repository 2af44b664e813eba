import type { KeyObject } from "node:crypto";
import { stringType } from "../../values/type.ts";
import { base64Of } from "./bytes.ts";
import { declare, type FunctionTable, param, reject, stringFunction } from "./declare.ts";
import { library } from "./libraries.ts";

export interface Digest {
  readonly name: string;
  /** Completes "Returns the ...". */
  readonly title: string;
  compute(chunks: Iterable<string | Buffer>): string;
}

function digest(title: string, encoding: "hex" | "base64"): Digest {
  const algorithm = title.replace("-", "").toLowerCase();
  return {
    name: encoding === "hex" ? algorithm : `base64${algorithm}`,
    title: `${encoding === "hex" ? "hexadecimal" : "Base64"} ${title} hash`,
    compute(chunks) {
      const hash = library("node:crypto").createHash(algorithm);
      for (const chunk of chunks) hash.update(chunk);
      return hash.digest(encoding);
    },
  };
}

/** Each exists as a function of a string and as one of a file. */
export const DIGESTS: readonly Digest[] = [
  ...["MD5", "SHA-1", "SHA-256", "SHA-512"].map((title) => digest(title, "hex")),
  ...["SHA-256", "SHA-512"].map((title) => digest(title, "base64")),
];

const UUID = /^(?:urn:uuid:|[ -~](?=.{37}$))?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:(?<=^.{37})[ -~])?$/i;
const UUID_NAMESPACES = new Map(Object.entries({ dns: 0, url: 1, oid: 2, x500: 4 }));
const BCRYPT = { leastCost: 4, defaultCost: 10, greatestCost: 31, longestPassword: 72 };
const LEAST_RSA_PADDING = 8;

function namespaceBytes(namespace: string): Buffer {
  const wellKnown = UUID_NAMESPACES.get(namespace);
  if (wellKnown !== undefined) return Buffer.from(`6ba7b81${wellKnown}9dad11d180b400c04fd430c8`, "hex");
  const hex = /^[0-9a-f]{32}$/i.test(namespace) ? namespace : UUID.exec(namespace)?.[1]?.replaceAll("-", "");
  return hex ? Buffer.from(hex, "hex") : reject('must be "dns", "url", "oid", "x500" or a UUID', 0);
}

function nameBasedUuid(namespace: string, name: string): string {
  const bytes = library("node:crypto").createHash("sha1").update(namespaceBytes(namespace)).update(name).digest();
  bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | 0x50, 6);
  bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8);
  return bytes.toString("hex", 0, 16).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

function bcrypt(password: string, cost: number): string {
  if (Buffer.byteLength(password) > BCRYPT.longestPassword)
    reject(`must be at most ${BCRYPT.longestPassword} bytes`, 0);
  if (cost > BCRYPT.greatestCost) reject(`must be at most ${BCRYPT.greatestCost}`, 1);
  const { genSaltSync, hashSync } = library("bcryptjs");
  const salt = genSaltSync(cost < BCRYPT.leastCost ? BCRYPT.defaultCost : cost);
  return hashSync(password, salt.replace("$2b$", "$2a$"));
}

function rsaKey(text: string): KeyObject {
  const openSsh = text.includes("BEGIN OPENSSH PRIVATE KEY") ? library("ssh2").utils.parseKey(text.trim()) : undefined;
  const pem = openSsh && !(openSsh instanceof Error) ? openSsh.getPrivatePEM() : text;
  let key: KeyObject;
  try {
    key = library("node:crypto").createPrivateKey({ key: pem, passphrase: "" });
  } catch {
    reject("a private key in PEM or OpenSSH form, without a passphrase, is required", 1);
  }
  return key.asymmetricKeyType === "rsa" ? key : reject("the key must be an RSA key", 1);
}

/** Node no longer removes PKCS #1 v1.5 padding itself. */
function rsaDecrypt(ciphertext: Buffer, key: KeyObject): string {
  const { privateDecrypt, constants } = library("node:crypto");
  const mismatch = "this was not encrypted for the given key";
  let block: Buffer;
  try {
    block = privateDecrypt({ key, padding: constants.RSA_NO_PADDING }, ciphertext);
  } catch {
    reject(mismatch, 0);
  }
  const paddingEnd = block.indexOf(0, 2);
  if (block.readUInt16BE(0) !== 2 || paddingEnd < 2 + LEAST_RSA_PADDING) reject(mismatch, 0);
  return block.toString("utf8", paddingEnd + 1);
}

export const cryptographyFunctions: FunctionTable = {
  ...Object.fromEntries(
    DIGESTS.map(({ name, title, compute }) => [
      name,
      stringFunction(`Returns the ${title} of a string.`, (text) => compute([text])),
    ]),
  ),
  bcrypt: declare({
    description:
      "Hashes a password with bcrypt and a random salt, at a cost of 10 unless one is given. It is unknown until apply.",
    parameters: [param.string("str")],
    variadic: param.integer("cost"),
    returns: stringType,
    call([password, cost = BCRYPT.defaultCost, ...excess]) {
      return excess.length > 0 ? reject("there can be only one cost", 2) : bcrypt(password, cost);
    },
  }),
  rsadecrypt: declare({
    description: "Decrypts Base64 ciphertext, padded as in PKCS #1 v1.5, with an RSA private key.",
    parameters: [param.string("ciphertext"), param.string("privatekey")],
    returns: stringType,
    call: ([ciphertext, key]) => rsaDecrypt(base64Of(ciphertext, 0), rsaKey(key)),
  }),
  uuid: declare({
    description: "Returns a random UUID. It is unknown until apply, and different in every run.",
    parameters: [],
    returns: stringType,
    call: () => library("node:crypto").randomUUID(),
  }),
  uuidv5: declare({
    description: "Returns the version 5 UUID of a name in a namespace: `dns`, `url`, `oid`, `x500` or a UUID.",
    parameters: [param.string("namespace"), param.string("name")],
    returns: stringType,
    call: ([namespace, name]) => nameBasedUuid(namespace, name),
  }),
};
