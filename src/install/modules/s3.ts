import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";
import { GetObjectCommand, paginateListObjectsV2, S3Client } from "@aws-sdk/client-s3";
import { openAwsSession } from "../../backends/aws/session.ts";
import { Settings } from "../../backends/settings.ts";
import { fromPlain } from "../../values/plain.ts";
import { entryGuard } from "../archive.ts";
import type { Installation } from "../installation.ts";
import type { PackageAddress } from "./address.ts";

interface Location {
  readonly bucket: string;
  readonly key: string;
  readonly region: string;
  /** For a store other than Amazon's. */
  readonly endpoint?: string;
}

/** `[BUCKET.]s3[.REGION].amazonaws.com`, or the older form with a dash before the region. */
const AMAZON_HOST = /^(?:(.+)\.)?s3(?:[.-]([a-z0-9-]+))?\.amazonaws\.com(?:\.cn)?$/;

export function s3Location({ url, parameters }: PackageAddress): Location {
  const amazon = AMAZON_HOST.exec(url.hostname);
  const steps = decodeURIComponent(url.pathname).split("/").slice(1);
  const bucket = amazon?.[1] ?? steps.shift();
  if (!bucket) throw new Error("an S3 address must name a bucket and a key");
  const region = amazon?.[2] ?? parameters.get("region") ?? "us-east-1";
  const endpoint = amazon ? undefined : `${url.protocol === "http:" ? "http" : "https"}://${url.host}`;
  return { bucket, key: steps.join("/"), region, endpoint };
}

export function downloadObject(installation: Installation, address: PackageAddress, file: string): Promise<void> {
  const VersionId = address.parameters.get("version") ?? undefined;
  return withClient(installation, address, (client, { bucket, key }) =>
    save(client, new GetObjectCommand({ Bucket: bucket, Key: key, VersionId }), file, installation.signal),
  );
}

/** Downloads every object below the key. */
export function downloadFolder(installation: Installation, address: PackageAddress, target: string): Promise<void> {
  return withClient(installation, address, async (client, { bucket: Bucket, key }) => {
    const Prefix = key === "" || key.endsWith("/") ? key : `${key}/`;
    const check = entryGuard();
    let found = false;
    for await (const page of paginateListObjectsV2({ client }, { Bucket, Prefix })) {
      for (const { Key, Size = 0 } of page.Contents ?? []) {
        if (!Key || Key.endsWith("/")) continue;
        const name = Key.slice(Prefix.length);
        const problem = check(name, Size);
        if (problem) throw problem;
        await save(client, new GetObjectCommand({ Bucket, Key }), path.join(target, name), installation.signal);
        found = true;
      }
    }
    if (!found) throw new Error(`the bucket ${Bucket} has nothing under "${Prefix}"`);
  });
}

async function save(
  client: S3Client,
  command: GetObjectCommand,
  file: string,
  abortSignal: AbortSignal,
): Promise<void> {
  abortSignal.throwIfAborted();
  const { Body } = await client.send(command, { abortSignal });
  await mkdir(path.dirname(file), { recursive: true });
  await writeFile(file, (await Body?.transformToByteArray()) ?? "");
}

/** Credentials are found as for the s3 backend, unless the address has its own. */
async function withClient(
  installation: Installation,
  address: PackageAddress,
  work: (client: S3Client, location: Location) => Promise<void>,
): Promise<void> {
  const location = s3Location(address);
  const { parameters } = address;
  const given = fromPlain({
    region: location.region,
    endpoint: location.endpoint ?? null,
    profile: parameters.get("aws_profile"),
    access_key: parameters.get("aws_access_key_id"),
    secret_key: parameters.get("aws_access_key_secret"),
    token: parameters.get("aws_access_token"),
  });
  const session = await openAwsSession(new Settings(given, installation, { owner: "an S3 module source" }));
  try {
    const options = session.optionsFor("s3");
    await work(new S3Client({ ...options, forcePathStyle: options.endpoint !== undefined }), location);
  } finally {
    await session.close();
  }
}
