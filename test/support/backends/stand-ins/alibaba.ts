import { createHash, createHmac } from "node:crypto";
import protobuf from "protobufjs";
import type { Answer, Request, Service } from "./stand-in.ts";
import { XmlBucket, xmlError } from "./xml-bucket.ts";

export const ALIBABA = { bucket: "states", endpoint: "oss.example.test", sts_endpoint: "sts.example.test" };
export const TABLE = "locks";
/** By ID: the secret, and the token that goes with it. */
const KEYS = { user: ["user-secret"], role: ["role-secret", "role-token"] };

const sign = (secret: string, text: string) => createHmac("sha1", secret).update(text).digest("base64");
const encode = (text: string) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);

function headerLines(headers: Request["headers"], prefix: string): string {
  const names = Object.keys(headers).filter((name) => name.startsWith(prefix) && name !== "x-ots-signature");
  return names
    .sort()
    .map((name) => `${name}:${headers[name]}\n`)
    .join("");
}

function hasValidOssSignature({ method, url, headers }: Request): boolean {
  const [, id = "", given] = /^OSS (\w+):(.+)$/.exec(headers.authorization ?? "") ?? [];
  const [secret, token] = KEYS[id] ?? [];
  const resource = `/${ALIBABA.bucket}${decodeURIComponent(url.pathname)}${url.searchParams.has("objectMeta") ? "?objectMeta" : ""}`;
  const lines = [
    method,
    headers["content-md5"],
    headers["content-type"],
    headers.date,
    headerLines(headers, "x-oss-") + resource,
  ];
  return Boolean(secret) && sign(secret, lines.join("\n")) === given && headers["x-oss-security-token"] === token;
}

function tokenService({ method, url, body }: Request): Answer {
  const { Signature, ...fields } = Object.fromEntries([...url.searchParams, ...new URLSearchParams(body.toString())]);
  const query = Object.keys(fields)
    .sort()
    .map((name) => `${encode(name)}=${encode(fields[name])}`);
  const expected = sign(`${KEYS[fields.AccessKeyId]?.[0]}&`, `${method}&%2F&${encode(query.join("&"))}`);
  if (Signature !== expected) return { status: 400, json: { Code: "SignatureDoesNotMatch" } };
  if (fields.RoleArn !== "deploy") return { status: 404, json: { Code: "EntityNotExist.Role" } };
  const Expiration = new Date(Date.now() + Number(fields.DurationSeconds) * 1000).toISOString();
  return {
    json: {
      Credentials: { AccessKeyId: "role", AccessKeySecret: "role-secret", SecurityToken: "role-token", Expiration },
    },
  };
}

function message(...fields: [number, string | Uint8Array | number][]): Buffer {
  const writer = protobuf.Writer.create();
  for (const [id, value] of fields) {
    if (typeof value === "number") writer.uint32(id << 3).int32(value);
    else writer.uint32((id << 3) | 2).bytes(Buffer.from(value));
  }
  return Buffer.from(writer.finish());
}

function bytesFields(body: Buffer): Buffer[] {
  const reader = protobuf.Reader.create(body);
  const fields: Buffer[] = [];
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if ((tag & 7) === 2) fields[tag >> 3] = Buffer.from(reader.bytes());
    else reader.skipType(tag & 7);
  }
  return fields;
}

function crc8(bytes: Iterable<number>): number {
  let remainder = 0;
  for (const byte of bytes) {
    for (let bit = 7; bit >= 0; bit--) {
      remainder = ((remainder << 1) & 0xff) ^ ((remainder >> 7) ^ ((byte >> bit) & 1) ? 7 : 0);
    }
  }
  return remainder;
}

/** The names and values of a row of strings, and the row as it is served, with a time in each column. */
function checkedRow(row: Buffer): { cells: string[][]; served: Buffer } | undefined {
  const [cells, sums, servedSums, pieces]: [string[][], number[], number[], Uint8Array[]] = [[], [], [], []];
  let at = 4;
  while (row[at] === 1 || row[at] === 2 || row[at] === 3) {
    const start = at;
    if (row[at] !== 3) at++;
    const name = row.subarray(at + 6, at + 6 + row.readInt32LE(at + 2));
    at += 6 + name.length;
    const value = row.subarray(at + 5, at + 5 + row.readInt32LE(at + 1));
    at += 5 + value.length;
    if (row[at] !== 10 || row[at + 1] !== crc8([...name, ...value])) return undefined;
    const time = cells.length === 0 ? [] : [3, 9, 10, 3, 4, 5, 0, 0];
    const servedSum = crc8([...name, ...value, ...time]);
    pieces.push(row.subarray(start, at), Buffer.from([...(time.length > 0 ? [7, ...time] : []), 10, servedSum]));
    cells.push([name.toString(), value.subarray(5).toString()]);
    sums.push(row[at + 1]);
    servedSums.push(servedSum);
    at += 2;
  }
  // A row that is being deleted may be marked as such.
  const deleted = Number(row[at] === 8);
  if (row.readInt32LE(0) !== 0x75 || row[at + deleted + 1] !== crc8([...sums, deleted])) return undefined;
  return { cells, served: Buffer.concat([row.subarray(0, 4), ...pieces, Buffer.from([9, crc8([...servedSums, 0])])]) };
}

function tablestore(rows: Map<string, ReturnType<typeof checkedRow>>): Service {
  const failure = (status: number, code: string): Answer => ({ status, body: message([1, code], [2, "Refused."]) });
  const capacity = message([1, message([1, 1], [2, 1])]);
  return ({ url, headers, body }) => {
    const [secret, token] = KEYS[String(headers["x-ots-accesskeyid"])] ?? [];
    const signature = sign(secret ?? "", `${url.pathname}\nPOST\n\n${headerLines(headers, "x-ots-")}`);
    const isIntact = headers["x-ots-contentmd5"] === createHash("md5").update(body).digest("base64");
    if (!secret || signature !== headers["x-ots-signature"] || !isIntact || headers["x-ots-ststoken"] !== token) {
      return failure(403, "OTSAuthFailed");
    }
    const [, table, encodedRow, condition] = bytesFields(body);
    if (table.toString() !== TABLE) return failure(404, "OTSObjectNotExist");
    if (url.pathname === "/DescribeTable") {
      const throughput = message([1, message([1, 0], [2, 0])], [2, 0]);
      return { body: message([1, message([1, TABLE])], [2, throughput], [3, message([1, 1], [2, 1], [5, 1])], [4, 1]) };
    }
    const row = checkedRow(encodedRow);
    if (row?.cells[0][0] !== "LockID") return failure(400, "OTSParameterInvalid");
    const key = row.cells[0][1];
    if (url.pathname === "/GetRow") return { body: message([1, capacity], [2, rows.get(key)?.served ?? ""]) };
    // The condition is 0 for none, 1 if the row must exist, and 2 if it must not.
    if (condition[1] === (rows.has(key) ? 2 : 1)) return failure(403, "OTSConditionCheckFail");
    if (url.pathname === "/PutRow") rows.set(key, row);
    else rows.delete(key);
    return { body: message([1, capacity]) };
  };
}

/** Alibaba Cloud's object storage and token service, and Tablestore, whose SDK knows of no proxy. */
export function alibabaCloud() {
  const bucket = new XmlBucket("oss");
  const rows = new Map<string, ReturnType<typeof checkedRow>>();
  const services: Record<string, Service> = {
    [`${ALIBABA.bucket}.${ALIBABA.endpoint}`]: (request) =>
      hasValidOssSignature(request) ? bucket.handle(request) : xmlError(403, "SignatureDoesNotMatch"),
    [`absent.${ALIBABA.endpoint}`]: () => xmlError(404, "NoSuchBucket"),
    [ALIBABA.sts_endpoint]: tokenService,
    "127.0.0.1": tablestore(rows),
  };
  return { bucket, rows, services };
}
