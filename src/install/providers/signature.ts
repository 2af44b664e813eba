import {
  config,
  createMessage,
  enums,
  type Key,
  readKeys,
  readSignature,
  type Signature,
  SignaturePacket,
  verify,
} from "openpgp";
import { messageOf } from "../../diagnostics/diagnostic.ts";

/** Published providers are signed with keys that the library refuses by default for their age, such as DSA. */
const TOLERANT = {
  rejectPublicKeyAlgorithms: new Set<enums.publicKey>(),
  rejectMessageHashAlgorithms: new Set([...config.rejectMessageHashAlgorithms].filter((h) => h !== enums.hash.sha1)),
  minRSABits: 1024,
  allowMissingKeyFlags: true,
  allowInsecureVerificationWithReformattedKeys: true,
};

interface Signer {
  readonly keyId: string;
  readonly expired: boolean;
}

/**
 * Checks a detached, binary OpenPGP signature against ASCII-armoured public keys. A registry may list several copies of
 * one key, and keys that cannot be read: one good key is enough, and one that has not expired is preferred.
 */
export async function verifySignature(
  document: Uint8Array,
  binarySignature: Uint8Array,
  armoredKeys: readonly string[],
): Promise<Signer> {
  try {
    const signature = await readSignature({ binarySignature });
    const read = await Promise.allSettled(armoredKeys.map((text) => readKeys({ armoredKeys: text })));
    const ids = signature.getSigningKeyIDs();
    const keys = fulfilled(read)
      .flat()
      .filter((key) => ids.some((id) => key.getKeys(id).length > 0));
    const verdicts = await Promise.allSettled(keys.map((key) => verifyWith(key, document, signature)));
    const signers = fulfilled(verdicts);
    const signer = signers.find(({ expired }) => !expired) ?? signers[0];
    if (signer) return signer;
    const failure = [...verdicts, ...read].find((result) => result.status === "rejected");
    throw failure?.reason ?? new Error("it was made with a key that the registry does not list");
  } catch (cause) {
    throw new Error(`the signature of its SHA256SUMS is not valid: ${messageOf(cause)}`);
  }
}

function fulfilled<T>(results: readonly PromiseSettledResult<T>[]): T[] {
  return results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
}

/** Expiry is for the caller to weigh, even from before the signature: authors extend keys and do not submit them again. */
async function verifyWith(key: Key, document: Uint8Array, signature: Signature): Promise<Signer> {
  const parts = [key, ...signature.getSigningKeyIDs().flatMap((id) => key.getSubkeys(id))];
  const expiries = await Promise.all(parts.map((part) => part.getExpirationTime()));
  const message = await createMessage({ binary: document });
  await verify({
    message,
    signature,
    verificationKeys: withoutExpiry(key),
    expectSigned: true,
    date: null,
    config: TOLERANT,
  });
  const expired = expiries.some((expiry) => expiry instanceof Date && expiry < new Date());
  return { keyId: key.getKeyID().toHex().toUpperCase(), expired };
}

/** The library has no option for this. It checks a certification by its stored bytes, which stay as they are. */
function withoutExpiry(key: Key): Key {
  for (const packet of key.toPacketList()) if (packet instanceof SignaturePacket) packet.keyNeverExpires = true;
  return key;
}
