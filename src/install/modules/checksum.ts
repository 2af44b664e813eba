import path from "node:path";
import { fileDigest } from "../files.ts";

const DIGESTS: Readonly<Record<number, string>> = { 32: "md5", 40: "sha1", 64: "sha256", 128: "sha512" };
/** As `sha256sum` writes it. A digest alone is for whichever file it is published beside. */
const GNU_LINE = /^(?<digest>[0-9a-f]+)(?:\s+\*?(?<name>.+))?$/i;
const BSD_LINE = /^\w+ ?\((?<name>.+)\) ?= (?<digest>[0-9a-f]+)$/i;

export async function verifyChecksum(file: string, checksum: string): Promise<void> {
  const [, named, expected = ""] = /^(?:(\w+):)?([0-9a-f]+)$/.exec(checksum.toLowerCase()) ?? [];
  const algorithm = DIGESTS[expected.length];
  if (!algorithm || (named ?? algorithm) !== algorithm) {
    throw new Error('"checksum" must be md5, sha1, sha256 or sha512, a colon and a digest in hexadecimal, or file:URL');
  }
  const actual = await fileDigest(file, algorithm);
  if (actual !== expected) throw new Error(`the archive's ${algorithm} checksum is ${actual}, not ${expected}`);
}

/** The digest that a list of checksums gives for an archive. Of several names that fit its path, the longest wins. */
export function listedChecksum(list: string, archive: URL): string {
  const archivePath = decodeURIComponent(archive.pathname);
  const entries = list.split("\n").flatMap((line) => {
    const { digest, name } = (GNU_LINE.exec(line.trim()) ?? BSD_LINE.exec(line.trim()))?.groups ?? {};
    return digest && DIGESTS[digest.length] ? [{ digest, suffix: name ? path.posix.join("/", name) : "" }] : [];
  });
  const [best] = entries
    .filter(({ suffix }) => archivePath.endsWith(suffix))
    .sort((a, b) => b.suffix.length - a.suffix.length);
  if (!best) throw new Error(`the checksum file has no line for ${path.posix.basename(archivePath)}`);
  return best.digest;
}
