import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";
import { Bucket } from "../../backends/google/bucket.ts";
import { READ_POLICY } from "../../backends/retrier.ts";
import { Settings } from "../../backends/settings.ts";
import { retrying } from "../../net/retry.ts";
import { nullValue } from "../../values/value.ts";
import { entryGuard } from "../archive.ts";
import type { Installation } from "../installation.ts";
import type { PackageAddress } from "./address.ts";

export function downloadObject(installation: Installation, address: PackageAddress, file: string): Promise<void> {
  const generation = address.url.hash.slice(1) || undefined;
  return withBucket(installation, address, async (bucket, name) => {
    await save(file, await download(installation, bucket, name, generation));
  });
}

/** Downloads every object below the name. */
export function downloadFolder(installation: Installation, address: PackageAddress, target: string): Promise<void> {
  return withBucket(installation, address, async (bucket, name) => {
    const prefix = name === "" || name.endsWith("/") ? name : `${name}/`;
    const listed = await retrying({ ...READ_POLICY, signal: installation.signal }, () => bucket.list(prefix));
    const files = listed.filter((file) => file !== "" && !file.endsWith("/"));
    if (files.length === 0) throw new Error(`the bucket ${bucket.name} has nothing under "${prefix}"`);
    const check = entryGuard();
    for (const file of files) {
      const data = await download(installation, bucket, prefix + file);
      const problem = check(file, data.length);
      if (problem) throw problem;
      await save(path.join(target, file), data);
    }
  });
}

async function download({ signal }: Installation, bucket: Bucket, name: string, generation?: string): Promise<Buffer> {
  signal.throwIfAborted();
  const object = await retrying({ ...READ_POLICY, signal }, () => bucket.get(name, {}, generation));
  if (!object) throw new Error(`the bucket ${bucket.name} has no object "${name}"`);
  return object.data;
}

async function save(file: string, data: Buffer): Promise<void> {
  await mkdir(path.dirname(file), { recursive: true });
  await writeFile(file, data);
}

/** The address only names the object: credentials go to the service that the gcs backend would use. */
async function withBucket(
  installation: Installation,
  { url }: PackageAddress,
  work: (bucket: Bucket, name: string) => Promise<void>,
): Promise<void> {
  const [, bucketName, name = ""] = /^\/storage\/[^/]+\/([^/]+)\/?(.*)$/s.exec(decodeURIComponent(url.pathname)) ?? [];
  if (!bucketName || !url.hostname.endsWith(".googleapis.com")) {
    throw new Error("a Cloud Storage address has the form gcs::https://www.googleapis.com/storage/v1/BUCKET/PATH");
  }
  const bucket = await Bucket.open(
    new Settings(nullValue(), installation, { owner: "a gcs module source" }),
    bucketName,
  );
  await work(bucket, name).finally(() => bucket.close());
}
