import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { DATA, FrameReader, MAX_PAYLOAD } from "../../../src/providers/rpc/http2/frames.ts";

function encode(payload: Buffer, streamId: number) {
  const header = Buffer.alloc(9);
  header.writeUInt32BE((payload.length << 8) | DATA);
  header.writeUInt32BE(streamId, 5);
  return Buffer.concat([header, payload]);
}

test("frames stay whole however their bytes arrive", () => {
  const size = fc.oneof(fc.nat(40), fc.nat(MAX_PAYLOAD), fc.constant(MAX_PAYLOAD));
  const sizes = fc.array(size, { minLength: 20, maxLength: 40 });
  const cuts = fc.array(fc.oneof(fc.integer({ min: 1, max: 12 }), fc.integer({ min: 1, max: 100_000 })));
  const check = (lengths: number[], reads: number[]) => {
    const payloads = lengths.map((length, index) => Buffer.alloc(length, `${index}:frame`));
    const bytes = Buffer.concat(payloads.map(encode));
    const frames = [];
    const reader = new FrameReader();
    for (let sent = 0, turn = 0; sent < bytes.length; turn++) {
      const count = reads[turn % reads.length] ?? 5000;
      reader.read(bytes.subarray(sent, sent + count), ({ streamId, payload }) => frames.push([streamId, payload]));
      sent += count;
    }
    assert.deepEqual(frames, [...payloads.entries()]);
  };
  fc.assert(fc.property(sizes, cuts, check), { seed: 1, numRuns: 40 });
});
