import { createHash, randomUUID } from "node:crypto";
import { createReadStream, readdirSync, readFileSync, statSync } from "node:fs";
import { cp, mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import path from "node:path";
import { codeOf, isAbsent } from "../diagnostics/causes.ts";
import { fail, messageOf } from "../diagnostics/diagnostic.ts";
import { rename } from "../support/rename.ts";
import { decodeFile } from "../support/text.ts";
import { unlessThrown } from "../support/unless-thrown.ts";

const STAGING_PREFIX = ".tufa-staging-";
const ABANDONED_MS = 24 * 60 * 60 * 1000;

/** The text without any byte order mark, or undefined if there is no such file. */
export function readOptionalText(file: string): string | undefined {
  try {
    return decodeFile(readFileSync(file));
  } catch (cause) {
    if (isAbsent(cause)) return undefined;
    return fail("Cannot read a file", `${file} could not be read: ${messageOf(cause)}.`);
  }
}

/** The sorted names in a folder; none if there is no such folder. */
export function namesIn(directory: string): string[] {
  return isDirectory(directory) ? readdirSync(directory).sort() : [];
}

export function isDirectory(name: string): boolean {
  return unlessThrown(() => statSync(name).isDirectory()) ?? false;
}

export function isInside(parent: string, child: string): boolean {
  const relative = path.relative(parent, child);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

export async function fileDigest(file: string, algorithm: string): Promise<string> {
  const hash = createHash(algorithm);
  for await (const chunk of createReadStream(file, { highWaterMark: 1 << 20 })) hash.update(chunk);
  return hash.digest("hex");
}

/** A reader sees the old text or the new, never a part. */
export async function replaceFile(file: string, text: string): Promise<void> {
  const draft = path.join(path.dirname(file), `.${randomUUID()}.tmp`);
  try {
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(draft, text);
    await rename(draft, file);
  } catch (cause) {
    await rm(draft, { force: true }).catch(() => undefined);
    fail("Cannot write a file", `${file} could not be written: ${messageOf(cause)}.`);
  }
}

/** Lends an empty folder inside `parent`, so that what is built there can be renamed into place. */
export async function withStaging<T>(parent: string, work: (staging: string) => Promise<T>): Promise<T> {
  await mkdir(parent, { recursive: true });
  await removeAbandoned(parent);
  const staging = await mkdtemp(path.join(parent, STAGING_PREFIX));
  try {
    return await work(staging);
  } finally {
    await rm(staging, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** A process that is killed leaves its staging folder behind, perhaps with a gigabyte in it. */
async function removeAbandoned(parent: string): Promise<void> {
  for (const name of namesIn(parent).filter((each) => each.startsWith(STAGING_PREFIX))) {
    const folder = path.join(parent, name);
    const age = Date.now() - (statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? Date.now());
    if (age > ABANDONED_MS) await rm(folder, { recursive: true, force: true }).catch(() => undefined);
  }
}

/** Moves a finished folder or link out of its staging folder. What it displaces goes there, to be removed with it. */
export async function moveIntoPlace(staged: string, target: string): Promise<void> {
  await mkdir(path.dirname(target), { recursive: true });
  await rename(target, `${staged}.displaced`).catch((cause: unknown) => {
    if (!isAbsent(cause)) throw cause;
  });
  await rename(staged, target);
}

/** Copies the folder where the file system has no links, as on a network share or a memory stick. */
export async function linkDirectory(existing: string, link: string): Promise<void> {
  try {
    // A junction is the kind of link that Windows allows to everyone; other systems ignore the kind.
    await symlink(existing, link, "junction");
  } catch (cause) {
    if (codeOf(cause) === "EEXIST") throw cause;
    await cp(existing, link, { recursive: true, dereference: true });
  }
}
