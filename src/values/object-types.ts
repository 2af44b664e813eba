import type { ObjectType, Type } from "./type.ts";

type Entries = ReadonlyMap<string, { readonly type: Type }>;

/**
 * Objects mostly come in long runs of one shape. Giving them one type halves their memory, and lets their types be
 * compared by identity. This holds the latest small type for each first attribute name; it changes no result.
 */
const latestByFirstName = new Map<string, ObjectType>();
const MAX_REMEMBERED = 512;
const MAX_ATTRIBUTES = 64;

/** The type of an object with these entries, which are in key order. */
export function typeOfEntries(entries: Entries): ObjectType {
  if (entries.size > MAX_ATTRIBUTES) return newType(entries);
  const firstName: string = entries.keys().next().value ?? "";
  const latest = latestByFirstName.get(firstName);
  if (latest && describes(latest, entries)) return latest;
  if (latestByFirstName.size >= MAX_REMEMBERED) latestByFirstName.clear();
  const type = newType(entries);
  latestByFirstName.set(firstName, type);
  return type;
}

function newType(entries: Entries): ObjectType {
  const attributes = new Map<string, Type>();
  entries.forEach(({ type }, name) => {
    attributes.set(name, type);
  });
  return { kind: "object", attributes, optional: undefined };
}

function describes({ attributes }: ObjectType, entries: Entries): boolean {
  if (attributes.size !== entries.size) return false;
  let isSame = true;
  entries.forEach(({ type }, name) => {
    isSame &&= isPlainlySame(attributes.get(name), type);
  });
  return isSame;
}

/** Looks no further than a collection's element, so that building an object never walks what is inside it. */
function isPlainlySame(a: Type | undefined, b: Type): boolean {
  if (a === b) return true;
  return a?.kind === b.kind && "element" in a && "element" in b && a.element === b.element;
}
