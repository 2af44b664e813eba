import { createHash } from "node:crypto";
import type { Answer, Request } from "./stand-in.ts";

/** Small, so that clients have to follow pages. */
const PAGE_SIZE = 8;

export function xmlError(status: number, code: string): Answer {
  return { status, headers: { "content-type": "application/xml" }, body: `<Error><Code>${code}</Code></Error>` };
}

/** A bucket as OSS and COS both serve it, after the signature has been checked. */
export class XmlBucket {
  readonly objects = new Map<string, { data: Buffer; headers: Request["headers"] }>();

  /** `vendor` is in the names of its headers. */
  constructor(private readonly vendor: "oss" | "cos") {}

  handle({ method, url, headers, body }: Request): Answer {
    const key = decodeURIComponent(url.pathname.slice(1));
    if (key === "") return this.list(url.searchParams);
    const object = this.objects.get(key);
    if (method === "DELETE") {
      this.objects.delete(key);
      return { status: 204 };
    }
    if (method === "PUT") {
      const digest = createHash("md5").update(body).digest("base64");
      if ((headers["content-md5"] ?? digest) !== digest) return xmlError(400, "InvalidDigest");
      if (object && headers[`x-${this.vendor}-forbid-overwrite`] === "true") return xmlError(409, "FileAlreadyExists");
      this.objects.set(key, { data: body, headers });
      return { headers: this.vendor === "cos" ? { "x-cos-hash-crc64ecma": crc64(body) } : {} };
    }
    if (!object) return xmlError(404, "NoSuchKey");
    const metadata = Object.entries(object.headers).filter(([name]) => name.startsWith(`x-${this.vendor}-meta-`));
    return { headers: Object.fromEntries(metadata), body: object.data };
  }

  private list(query: URLSearchParams): Answer {
    const [prefix, marker] = [query.get("prefix") ?? "", query.get("marker") ?? ""];
    const encode = query.get("encoding-type") === "url" ? encodeURIComponent : String;
    const found = [...this.objects.keys()].filter((key) => key.startsWith(prefix) && key > marker).sort();
    const page = found.slice(0, PAGE_SIZE).map((key) => encode(key));
    const next = found.length > PAGE_SIZE ? `<NextMarker>${page.at(-1)}</NextMarker>` : "";
    const contents = page.map((key) => `<Contents><Key>${key}</Key></Contents>`).join("");
    const body = `<ListBucketResult><IsTruncated>${next !== ""}</IsTruncated>${next}${contents}</ListBucketResult>`;
    return { headers: { "content-type": "application/xml" }, body };
  }
}

const ALL_ONES = 2n ** 64n - 1n;
/** A larger upload is Tufa's, which does not look at the checksum. */
const MAX_CHECKED_BYTES = 100_000;

/** CRC-64/XZ, which Tencent's SDK expects in the answer to an upload. */
function crc64(data: Buffer): string {
  if (data.length > MAX_CHECKED_BYTES) return "";
  let crc = ALL_ONES;
  for (const byte of data) {
    crc ^= BigInt(byte);
    for (let bit = 0; bit < 8; bit++) crc = crc & 1n ? (crc >> 1n) ^ 0xc96c5795d7870f42n : crc >> 1n;
  }
  return `${crc ^ ALL_ONES}`;
}
