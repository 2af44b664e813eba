import { config, createMessage, enums, readKeys, readSignature, verify } from "openpgp";
import { messageOf } from "../../diagnostics/diagnostic.ts";

/** Published providers are signed with keys that the library refuses by default for their age, such as DSA. */
const TOLERANT = {
  rejectPublicKeyAlgorithms: new Set<enums.publicKey>(),
  rejectMessageHashAlgorithms: new Set([...config.rejectMessageHashAlgorithms].filter((h) => h !== enums.hash.sha1)),
  minRSABits: 1024,
  allowMissingKeyFlags: true,
  allowInsecureVerificationWithReformattedKeys: true,
};

/** Checks a detached, binary OpenPGP signature against ASCII-armoured public keys. */
export async function verifySignature(
  document: Uint8Array,
  binarySignature: Uint8Array,
  armoredKeys: readonly string[],
): Promise<{ keyId: string; expired: boolean }> {
  try {
    const keys = (await Promise.all(armoredKeys.map((text) => readKeys({ armoredKeys: text })))).flat();
    const signature = await readSignature({ binarySignature });
    const signers = signature.getSigningKeyIDs();
    const key = keys.find((candidate) => signers.some((id) => candidate.getKeys(id).length > 0));
    if (!key) throw new Error("it was made with a key that the registry does not list");
    const message = await createMessage({ binary: document });
    // The key is judged as of the day it signed; expiry since then is for the caller to weigh.
    await verify({ message, signature, verificationKeys: key, expectSigned: true, date: null, config: TOLERANT });
    const expiry = await key.getExpirationTime();
    return { keyId: key.getKeyID().toHex().toUpperCase(), expired: expiry instanceof Date && expiry < new Date() };
  } catch (cause) {
    throw new Error(`the signature of its SHA256SUMS is not valid: ${messageOf(cause)}`);
  }
}
