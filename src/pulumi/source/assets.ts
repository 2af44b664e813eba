// A plugin learns from the `hash` of an asset or archive that its content has changed. The SDK leaves that to the engine.
import { createHash } from "node:crypto";
import { readdir, readFile, stat } from "node:fs/promises";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { fail, messageOf, TufaError } from "../../diagnostics/diagnostic.ts";
import { isDirectory } from "../../install/files.ts";
import { sortStrings } from "../../values/order.ts";
import {
  type Bag,
  bagOf,
  hasPart,
  hasUnknown,
  isSigned,
  type Property,
  reveal,
  textOf,
} from "../properties/properties.ts";
import { TAR_END, tarEntry } from "./tar-entry.ts";

/** The SDK sends these along, and Pulumi drops them. */
const SDK_MARKERS = ["__pulumiAsset", "__pulumiArchive"];

export interface AssetPlaces {
  /** What paths are relative to. */
  readonly dir: string;
  download(url: URL): Promise<Uint8Array>;
}

type Entry = readonly [name: string, content: Uint8Array];

const isContent = (part: Property): boolean => isSigned(part, "asset") || isSigned(part, "archive");

export async function withHashes(bag: Bag, places: AssetPlaces): Promise<Bag> {
  try {
    return bagOf(await addHashes(bag, places));
  } catch (cause) {
    if (cause instanceof TufaError) throw cause;
    return fail("Cannot read an asset", `${messageOf(cause)}.`);
  }
}

async function addHashes(property: Property, places: AssetPlaces): Promise<Property> {
  if (!hasPart(property, isContent)) return property;
  if (Array.isArray(property)) return Promise.all(property.map((item) => addHashes(item, places)));
  const fields = Object.entries(bagOf(property)).filter(
    ([name]) => !isContent(property) || !SDK_MARKERS.includes(name),
  );
  const entries: [string, Property][] = [];
  for (const [name, part] of fields) entries.push([name, await addHashes(part, places)]);
  if (isContent(property) && !hasUnknown(property))
    entries.push(["hash", await hashOf(bagOf(reveal(property)), places)]);
  return Object.fromEntries(entries);
}

/** That of a folder or a map of assets is the hash of the tar file that Pulumi would make of it. */
async function hashOf(item: Bag, places: AssetPlaces): Promise<string> {
  const hash = createHash("sha256");
  if (!hasMembers(item, places)) return hash.update(await contentOf(item, places)).digest("hex");
  const seen = new Set<string>();
  for await (const [name, content] of entriesOf(item, "", places)) {
    if (seen.has(name)) continue;
    seen.add(name);
    for (const part of tarEntry(name, content)) hash.update(part);
  }
  return hash.update(TAR_END).digest("hex");
}

function hasMembers(item: Bag, { dir }: AssetPlaces): boolean {
  const file = textOf(item.path);
  return isSigned(item, "archive") && (file ? isDirectory(path.resolve(dir, file)) : item.uri === undefined);
}

async function contentOf({ path: file, uri, text }: Bag, places: AssetPlaces): Promise<Uint8Array> {
  if (textOf(file)) return readFile(path.resolve(places.dir, String(file)));
  if (!textOf(uri)) return Buffer.from(textOf(text) ?? "");
  const url = new URL(String(uri));
  return url.protocol === "file:" ? readFile(fileURLToPath(url)) : places.download(url);
}

async function* entriesOf(item: Bag, name: string, places: AssetPlaces): AsyncGenerator<Entry> {
  if (!hasMembers(item, places)) yield [name, await contentOf(item, places)];
  else if (textOf(item.path)) yield* filesIn(path.resolve(places.dir, String(item.path)), name);
  else {
    const members = bagOf(item.assets);
    for (const key of sortStrings(Object.keys(members))) {
      yield* entriesOf(bagOf(members[key]), path.posix.join(name, key), places);
    }
  }
}

/** Links to files count as files, and links to folders are left out. */
async function* filesIn(dir: string, prefix: string): AsyncGenerator<Entry> {
  const entries = new Map((await readdir(dir, { withFileTypes: true })).map((entry) => [entry.name, entry]));
  for (const name of sortStrings([...entries.keys()]).filter((each) => each !== ".pulumi")) {
    const [file, member] = [path.join(dir, name), path.posix.join(prefix, name)];
    if (entries.get(name)?.isDirectory()) yield* filesIn(file, member);
    else if ((await stat(file)).isFile()) yield [member, await readFile(file)];
  }
}
