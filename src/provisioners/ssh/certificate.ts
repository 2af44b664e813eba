// ssh2 cannot log in with a certificate: it names one algorithm for both the key and the signature, and a certificate
// needs two. So that one request (RFC 4252, section 7) is built here, on internals of the pinned version of ssh2.
import { createRequire } from "node:module";
import type { Client, ParsedKey } from "ssh2";
import { readPublicLine } from "./keys.ts";
import { invalidConnection } from "./settings.ts";
import { wire } from "./wire.ts";

type Sign = (data: Buffer, signed: (signature: Buffer) => void) => void;

interface Protocol {
  authPK(user: string, key: ParsedKey, algorithm: string | undefined, sign?: Sign): void;
  _authsQueue: string[];
  _kex: { sessionID: Buffer };
  _packetRW: { write: { allocStart: number; alloc(size: number): Buffer; finalize(packet: Buffer): Buffer } };
}

interface ProtocolUtilities {
  sendPacket(protocol: Protocol, packet: Buffer): void;
  convertSignature(signature: Buffer, keyType: string): Buffer;
}

const SUFFIX = "-cert-v01@openssh.com";
const USERAUTH_REQUEST = 50;

export function readCertificate(text: string): Buffer {
  const line = readPublicLine(text);
  if (line?.type.endsWith(SUFFIX)) return line.blob;
  return invalidConnection(
    "The certificate cannot be read. Give the text of a -cert.pub file, not a plain public key.",
  );
}

/** Makes a connecting client present the certificate wherever it would present its key. */
export function presentCertificate(client: Client, certified: ParsedKey, certificate: Buffer): void {
  const utilities: ProtocolUtilities = createRequire(import.meta.url)("ssh2/lib/protocol/utils.js");
  const protocol: Protocol = Reflect.get(client, "_protocol");
  const offerPlainKey = protocol.authPK.bind(protocol);

  const send = (payload: Buffer): void => {
    const writer = protocol._packetRW.write;
    const packet = writer.alloc(payload.length);
    packet.set(payload, writer.allocStart);
    protocol._authsQueue.push("publickey");
    utilities.sendPacket(protocol, writer.finalize(packet));
  };

  protocol.authPK = (user, key, algorithm = key.type, sign) => {
    if (key !== certified) return offerPlainKey(user, key, algorithm, sign);
    const request = Buffer.concat([
      Buffer.from([USERAUTH_REQUEST]),
      wire(user, "ssh-connection", "publickey"),
      Buffer.from([sign ? 1 : 0]),
      wire(algorithm + SUFFIX, certificate),
    ]);
    if (!sign) return send(request);
    sign(Buffer.concat([wire(protocol._kex.sessionID), request]), (signature) => {
      send(Buffer.concat([request, wire(wire(algorithm, utilities.convertSignature(signature, key.type)))]));
    });
  };
}
