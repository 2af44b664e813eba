import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { strToU8, zipSync } from "fflate";
import { Header, type HeaderData } from "tar";
import { type ArchiveFormat, extract } from "../../../src/install/archive.ts";
import { withStaging } from "../../../src/install/files.ts";

const root = mkdtempSync(path.join(os.tmpdir(), "tufa-archive-"));
after(() => rmSync(root, { recursive: true }));

async function unpack(format: ArchiveFormat, bytes: Uint8Array): Promise<string> {
  const folder = mkdtempSync(path.join(root, "case-"));
  writeFileSync(path.join(folder, "archive"), bytes);
  await extract(path.join(folder, "archive"), format, path.join(folder, "out"), new AbortController().signal);
  return path.join(folder, "out");
}

function tarball(...entries: (HeaderData & { content?: Buffer })[]): Buffer {
  const blocks = entries.flatMap(({ content = Buffer.alloc(0), ...fields }) => {
    const header = Buffer.alloc(512);
    new Header({ type: "File", mode: 0o644, size: content.length, ...fields }).encode(header, 0);
    return [header, content, Buffer.alloc(-content.length & 511)];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}

test("a tar keeps its inner links and loses setuid bits", async () => {
  const program = { path: "a/run", mode: 0o4755, content: Buffer.from("text") };
  const out = await unpack("gzip", tarball(program, { path: "b/link", type: "SymbolicLink", linkpath: "../a/run" }));
  assert.equal(readFileSync(path.join(out, "b/link"), "utf8"), "text");
  assert.equal(statSync(path.join(out, "a/run")).mode & 0o7700, 0o700);
});

test("a tar that is cut off, oversized or reaches outside is refused", async () => {
  const whole = tarball({ path: "a", content: randomBytes(100_000) }, { path: "b" });
  await assert.rejects(unpack("gzip", whole.subarray(0, 50_000)), /unexpected end|truncated/i);
  await assert.rejects(unpack("gzip", whole.subarray(0, -4)), /unexpected end|truncated/i);
  await assert.rejects(unpack("gzip", Buffer.from("<html>")), /Unrecognized archive format/);
  await assert.rejects(unpack("gzip", tarball({ path: "big", size: 5 * 2 ** 30 })), /limit of 4 GiB/);
  await assert.rejects(unpack("gzip", tarball({ path: path.join(root, "absolute") })), /outside its folder/);
  await assert.rejects(unpack("gzip", tarball({ path: "l", type: "SymbolicLink", linkpath: root })), /linkpath/);
  await assert.rejects(unpack("gzip", tarball({ path: "l", type: "Link", linkpath: "../archive" })), /linkpath/);
});

test("a zip with a damaged entry, or one larger than it declares, is refused", async () => {
  const stored = Buffer.from(zipSync({ "main.tf": strToU8("count = 1") }, { level: 0 }));
  stored.write("count = 9", stored.indexOf("count = 1"));
  await assert.rejects(unpack("zip", stored), /"main.tf" is damaged/);

  const lying = Buffer.from(zipSync({ big: new Uint8Array(1_000_000) }));
  lying.writeUInt32LE(10, lying.indexOf("PK\x01\x02") + 24);
  await assert.rejects(unpack("zip", lying), /too many bytes/);
});

test("a staging folder that a killed process left is removed after a day", async () => {
  const parent = path.join(root, "store");
  for (const name of [".tufa-staging-old", ".tufa-staging-new"])
    mkdirSync(path.join(parent, name), { recursive: true });
  utimesSync(path.join(parent, ".tufa-staging-old"), 0, 0);
  await withStaging(parent, async () => undefined);
  assert.deepEqual(readdirSync(parent), [".tufa-staging-new"]);
});
