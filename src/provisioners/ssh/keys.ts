import { createPrivateKey, type KeyObject } from "node:crypto";
import ssh2, { type ParsedKey } from "ssh2";
import { sha256 } from "../../support/sha256.ts";
import { invalidConnection } from "./settings.ts";
import { wire } from "./wire.ts";

/** OpenSSH's own key file, the only form in which ssh2 reads an Ed25519 key. */
function openSshEd25519(key: KeyObject): string {
  const { d = "", x = "" } = key.export({ format: "jwk" });
  const [seed, point] = [Buffer.from(d, "base64url"), Buffer.from(x, "base64url")];
  const padding = Buffer.from([1, 2, 3, 4, 5]);
  const secret = Buffer.concat([wire(0, 0, "ssh-ed25519", point, Buffer.concat([seed, point]), ""), padding]);
  const fields = wire("none", "none", "", 1, wire("ssh-ed25519", point), secret);
  const body = Buffer.concat([Buffer.from("openssh-key-v1\0"), fields]).toString("base64");
  return `-----BEGIN OPENSSH PRIVATE KEY-----\n${body}\n-----END OPENSSH PRIVATE KEY-----`;
}

/** ssh2 does not read PKCS #8, which is what the tls provider writes. */
function fromPkcs8(text: string): string | Buffer {
  try {
    const key = createPrivateKey(text);
    if (key.asymmetricKeyType === "ed25519") return openSshEd25519(key);
    return key.export({ format: "pem", type: key.asymmetricKeyType === "ec" ? "sec1" : "pkcs1" });
  } catch {
    return text;
  }
}

/** PEM allows other text around a key, such as the parameters and attributes that OpenSSL writes before it. */
const KEY_BLOCK = /-----BEGIN ([A-Z ]*PRIVATE KEY)-----.*?-----END \1-----/s;

export function readPrivateKey(file: string): ParsedKey {
  const text = KEY_BLOCK.exec(file)?.[0] ?? file;
  const key = ssh2.utils.parseKey(text.includes("BEGIN PRIVATE KEY") ? fromPkcs8(text) : text);
  if (!(key instanceof Error) && key.isPrivateKey()) return key;
  const hasPassphrase = key instanceof Error && /encrypted/i.test(key.message + text.slice(0, 40));
  return invalidConnection(
    hasPassphrase
      ? "The private key has a passphrase. Decrypt it, or add it to an SSH agent."
      : 'The private key cannot be read. Give the text of the key, not its path: file("id_ed25519").',
  );
}

/** A line of a .pub file. */
export function readPublicLine(text: string): { type: string; blob: Buffer } | undefined {
  const [, type, encoded] = /(?:^|\s)((?:ssh|ecdsa)-\S+)\s+(AAAA[A-Za-z0-9+/=]+)/.exec(text) ?? [];
  return type && encoded ? { type, blob: Buffer.from(encoded, "base64") } : undefined;
}

/** As `ssh-keygen -l` prints it. */
export function fingerprint(blob: Buffer): string {
  return `SHA256:${sha256(blob, "base64").replace(/=+$/, "")}`;
}
