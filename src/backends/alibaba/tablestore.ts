import protobuf from "protobufjs/minimal.js";
import { codeOf } from "../../diagnostics/causes.ts";
import { type HttpAnswer, type HttpClient, md5, unexpected } from "../../net/http-client.ts";
import { Outage } from "../../net/outage.ts";
import type { Table } from "../lock-table.ts";
import { sortedFields } from "../xml-bucket.ts";
import { type AlibabaAccount, hmacSha1 } from "./credentials.ts";
import { decodeRow, encodeRow } from "./plain-buffer.ts";

const KEY = "LockID";
const EXPECT = { nothing: 0, absent: 2 };
/** Refusals that pass, although their status does not say so. */
const PASSING = ["OTSRowOperationConflict", "OTSNotEnoughCapacityUnit", "OTSTableNotReady", "OTSQuotaExhausted"];
const LENGTH_DELIMITED = 2;

/** The fields of a protobuf message, by number. */
type Message = Readonly<Record<number, string | Uint8Array | number>>;

/** A table of Tablestore whose primary key is the string `LockID`. */
export class Tablestore implements Table {
  readonly description: string;

  constructor(
    private readonly endpoint: URL,
    private readonly name: string,
    private readonly client: HttpClient,
    private readonly account: AlibabaAccount,
  ) {
    this.description = `the Tablestore table ${name}`;
  }

  async get(id: string, column: string): Promise<string | undefined> {
    // Field 5 asks for the latest version alone.
    const row = bytesField(await this.call("GetRow", { 2: encodeRow([KEY, id]), 5: 1 }), 2);
    return row?.length ? (decodeRow(row).get(column) ?? "") : undefined;
  }

  async put(id: string, column: string, value: string): Promise<void> {
    await this.putRow(id, column, value, EXPECT.nothing);
  }

  putIfAbsent(id: string, column: string, value: string): Promise<boolean> {
    return this.putRow(id, column, value, EXPECT.absent).then(
      () => true,
      (cause) => (codeOf(cause) === "OTSConditionCheckFail" ? false : Promise.reject(cause)),
    );
  }

  async delete(id: string): Promise<void> {
    await this.call("DeleteRow", { 2: encodeRow([KEY, id]), 3: encode({ 1: EXPECT.nothing }) });
  }

  private putRow(id: string, column: string, value: string, expectation: number): Promise<Buffer> {
    return this.call("PutRow", { 2: encodeRow([KEY, id], [column, value]), 3: encode({ 1: expectation }) });
  }

  private async call(action: string, fields: Message): Promise<Buffer> {
    const { id, secret, token, source } = await this.account.keys();
    const body = encode({ 1: this.name, ...fields });
    const signed = {
      "x-ots-accesskeyid": id,
      "x-ots-apiversion": "2015-12-31",
      "x-ots-contentmd5": md5(body, "base64"),
      "x-ots-date": new Date().toISOString(),
      "x-ots-instancename": this.endpoint.hostname.replace(/\..*/, ""),
      ...(token && { "x-ots-ststoken": token }),
    };
    const lines = sortedFields(signed).map(([name, value]) => `${name}:${value}\n`);
    const headers = { ...signed, "x-ots-signature": hmacSha1(secret, `/${action}\nPOST\n\n${lines.join("")}`) };
    const answer = await this.client.send(new URL(`/${action}`, this.endpoint), {
      method: "POST",
      headers,
      body,
      credentialSource: source,
    });
    if (answer.status !== 200) throw refusal(answer);
    return answer.body;
  }
}

function refusal(answer: HttpAnswer): Error {
  // A gateway in front of the service answers in text.
  if (!answer.body.subarray(2).toString().startsWith("OTS")) return unexpected(answer);
  const [code = "", message] = [1, 2].map((field) => bytesField(answer.body, field)?.toString());
  const failure = unexpected({ ...answer, body: Buffer.from(`${code}: ${message}`) });
  return PASSING.includes(code) ? new Outage(failure.message) : Object.assign(failure, { code });
}

function encode(message: Message): Uint8Array {
  const writer = protobuf.Writer.create();
  for (const [field, value] of Object.entries(message)) {
    if (typeof value === "number") writer.uint32(Number(field) << 3).int32(value);
    else writer.uint32((Number(field) << 3) | LENGTH_DELIMITED).bytes(Buffer.from(value));
  }
  return writer.finish();
}

function bytesField(message: Buffer, field: number): Buffer | undefined {
  const reader = protobuf.Reader.create(message);
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === ((field << 3) | LENGTH_DELIMITED)) return Buffer.from(reader.bytes());
    reader.skipType(tag & 7);
  }
  return undefined;
}
