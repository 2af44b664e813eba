import { createPrivateKey, X509Certificate } from "node:crypto";
import forge from "node-forge";

/** The private key in a PKCS #12 file and the certificate that goes with it, as PEM. Throws if it cannot be opened. */
export function pemOfPkcs12(file: Buffer, password: string): string {
  const { safeContents } = forge.pkcs12.pkcs12FromAsn1(forge.asn1.fromDer(file.toString("binary")), password);
  const bags = safeContents.flatMap(({ safeBags }) => safeBags);
  const [key] = bags.flatMap((bag) => (bag.key ? forge.pki.privateKeyToPem(bag.key) : []));
  if (!key) throw new Error("it has no RSA key");
  // The certificates of its issuers may come first.
  const certificate = bags
    .flatMap((bag) => (bag.cert ? forge.pki.certificateToPem(bag.cert) : []))
    .find((pem) => new X509Certificate(pem).checkPrivateKey(createPrivateKey(key)));
  if (!certificate) throw new Error("it has no certificate for its key");
  return certificate + key;
}
