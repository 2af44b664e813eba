import { generateKeyPairSync, randomBytes, sign, X509Certificate } from "node:crypto";

export interface ClientCertificate {
  /** Both in PEM. */
  readonly cert: string;
  readonly key: string;
}

const HOUR_MS = 3_600_000;

// The DER encodings of the few fixed parts. Node can read certificates but has no way to make one.
const VERSION_3 = Buffer.from("a003020102", "hex");
const ECDSA_WITH_SHA256 = Buffer.from("300a06082a8648ce3d040302", "hex");
const COMMON_NAME = Buffer.from("0603550403", "hex");
const IS_AUTHORITY = Buffer.from("a3133011300f0603551d130101ff040530030101ff", "hex");

function lengthBytes(size: number): number[] {
  if (size < 0x80) return [size];
  return size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
}

function element(tag: number, ...parts: Uint8Array[]): Buffer {
  const content = Buffer.concat(parts);
  return Buffer.concat([Uint8Array.of(tag, ...lengthBytes(content.length)), content]);
}

const sequence = (...parts: Uint8Array[]): Buffer => element(0x30, ...parts);

function generalizedTime(ms: number): Buffer {
  return element(0x18, Buffer.from(new Date(ms).toISOString().replace(/[-:T]|\.\d+/g, "")));
}

/** A self-signed certificate by which one provider process knows its client. It is never stored. */
export function createClientCertificate(): ClientCertificate {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const name = sequence(element(0x31, sequence(COMMON_NAME, element(0x0c, Buffer.from("localhost")))));
  const body = sequence(
    VERSION_3,
    element(0x02, Uint8Array.of(1), randomBytes(15)),
    ECDSA_WITH_SHA256,
    name,
    sequence(generalizedTime(Date.now() - HOUR_MS), generalizedTime(Date.now() + 24 * HOUR_MS)),
    name,
    publicKey.export({ type: "spki", format: "der" }),
    IS_AUTHORITY,
  );
  const signature = element(0x03, Uint8Array.of(0), sign("sha256", body, privateKey));
  return {
    cert: new X509Certificate(sequence(body, ECDSA_WITH_SHA256, signature)).toString(),
    key: privateKey.export({ type: "pkcs8", format: "pem" }).toString(),
  };
}
