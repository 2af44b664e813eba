import {
  type CollectionType,
  dynamicType,
  type ObjectType,
  objectType,
  type TupleType,
  type Type,
  tupleType,
} from "./type.ts";
import { childTypes, isCollectionType, isPrimitiveType, typesEqual } from "./type-relations.ts";

// Whether types convert and what they unify to are defined in terms of each other, so both are here.

/** Whether some value of the first type converts to the second. */
export function isConvertible(from: Type, to: Type): boolean {
  if (from === to || from.kind === "dynamic" || to.kind === "dynamic") return true;
  switch (to.kind) {
    case "string":
      return isPrimitiveType(from);
    case "number":
    case "bool":
      return from.kind === to.kind || from.kind === "string";
    case "tuple":
      if (from.kind !== "tuple" || from.elements.length !== to.elements.length) return false;
      return from.elements.every((element, index) => isConvertible(element, to.elements[index] ?? dynamicType));
    case "object":
      return isConvertibleToObject(from, to);
    default: {
      const element = elementTarget(from, to);
      return element !== undefined && childTypes(from).every((child) => isConvertible(child, element));
    }
  }
}

function isConvertibleToObject(from: Type, to: ObjectType): boolean {
  if (from.kind !== "map" && from.kind !== "object") return false;
  return [...to.attributes].every(([name, wanted]) => {
    const isOptional = to.optional?.has(name) ?? false;
    if (from.kind !== "object") return isOptional || isConvertible(from.element, wanted);
    const given = from.attributes.get(name);
    return given ? isConvertible(given, wanted) : isOptional;
  });
}

/** Whether a type is of a kind that can become the collection. */
export function canCollect(from: Type, to: CollectionType): boolean {
  if (to.kind === "map") return from.kind === "map" || from.kind === "object";
  return from.kind === "list" || from.kind === "set" || from.kind === "tuple";
}

/** The type that elements convert to on their way into the collection, or undefined when there is none. */
export function elementTarget(from: Type, to: CollectionType): Type | undefined {
  if (!canCollect(from, to)) return undefined;
  if (to.element.kind !== "dynamic") return to.element;
  const elements = childTypes(from);
  if (elements.every((element) => element.kind === "dynamic")) return dynamicType;
  const common = unify(elements);
  return common?.kind === "dynamic" && to.kind !== "map" ? undefined : common;
}

/** The one type that all of these convert to, or undefined when there is none. */
export function unify(types: readonly Type[]): Type | undefined {
  const [first] = types;
  if (!first || types.every((type) => typesEqual(type, first))) return first;
  const kinds = new Set(types.map((type) => type.kind));
  const someDynamic = kinds.delete("dynamic");
  const known = types.find((type) => type.kind !== "dynamic") ?? first;
  if (kinds.size === 1 && !isPrimitiveType(known)) return someDynamic ? dynamicType : unifySameKind(known, types);
  if (kinds.has("object") && kinds.has("tuple")) return undefined;
  if (kinds.size === 2 && kinds.has("map") && kinds.has("object")) return unifyMixed("map", "object", types);
  if (kinds.size === 2 && kinds.has("list") && kinds.has("tuple")) return unifyMixed("list", "tuple", types);
  return mostGeneral(types);
}

function acceptingAll(candidate: Type, types: readonly Type[]): Type | undefined {
  return types.every((type) => isConvertible(type, candidate)) ? candidate : undefined;
}

function unifySameKind(first: Type, types: readonly Type[]): Type | undefined {
  if (isCollectionType(first)) return unifyAsCollection(first.kind, types);
  if (first.kind !== "object" && first.kind !== "tuple") return first;
  const collection = first.kind === "object" ? "map" : "list";
  if (!types.every((type) => sameShape(first, type))) return unifyAsCollection(collection, types);
  const rows = types.map(childTypes);
  const columns: Type[] = [];
  for (const index of childTypes(first).keys()) {
    const column = unify(rows.map((row) => row[index] ?? dynamicType));
    if (!column) return undefined;
    columns.push(column);
  }
  return acceptingAll(withChildTypes(first, columns), types) ?? unifyAsCollection(collection, types);
}

function withChildTypes(shape: ObjectType | TupleType, types: readonly Type[]): Type {
  if (shape.kind === "tuple") return tupleType(types);
  return objectType(Array.from(shape.attributes.keys(), (name, index) => [name, types[index] ?? dynamicType]));
}

function sameShape(a: Type, b: Type): boolean {
  if (a.kind === "tuple" && b.kind === "tuple") return a.elements.length === b.elements.length;
  if (a.kind !== "object" || b.kind !== "object" || a.attributes.size !== b.attributes.size) return false;
  return [...a.attributes.keys()].every((name) => b.attributes.has(name));
}

function unifyAsCollection(kind: CollectionType["kind"], types: readonly Type[]): Type | undefined {
  const element = unify(types.flatMap(childTypes));
  return element && acceptingAll({ kind, element }, types);
}

/** Objects among maps, or tuples among lists: the former are first made one collection type. */
function unifyMixed(kind: "map" | "list", structure: Type["kind"], types: readonly Type[]): Type | undefined {
  const structures = types.filter((type) => type.kind === structure);
  const collected = unifyAsCollection(kind, structures);
  const common = collected && unify(types.map((type) => (type.kind === structure ? collected : type)));
  return common?.kind === kind ? common : mostGeneral(types);
}

/** The first of the types themselves that accepts all the others, trying more general ones first. */
function mostGeneral(types: readonly Type[]): Type | undefined {
  let candidates: Type[] = [];
  for (const type of types) {
    if (!candidates.some((other) => typesEqual(other, type))) candidates.push(type);
  }
  const distinct = candidates;
  while (candidates.length > 0) {
    const remaining = candidates;
    const best = remaining.filter((type) => !remaining.some((other) => generality(other, type) > 0));
    const found = best.find((type) => acceptingAll(type, distinct));
    if (found || best.length === 0) return found;
    candidates = remaining.filter((type) => !best.includes(type));
  }
  return undefined;
}

/** Within a family, a kind of higher rank is the more general. */
const KIND_ORDER: Readonly<Record<Exclude<Type["kind"], "dynamic">, { family: string; rank: number }>> = {
  string: { family: "primitive", rank: 1 },
  number: { family: "primitive", rank: 0 },
  bool: { family: "primitive", rank: 0 },
  list: { family: "sequence", rank: 2 },
  tuple: { family: "sequence", rank: 1 },
  set: { family: "sequence", rank: 0 },
  map: { family: "mapping", rank: 1 },
  object: { family: "mapping", rank: 0 },
};

/** Positive when `a` is the more general, negative when `b` is, and zero when neither is. */
function generality(a: Type, b: Type): number {
  if (a.kind === "dynamic" || b.kind === "dynamic") return Number(b.kind === "dynamic") - Number(a.kind === "dynamic");
  if (a.kind !== b.kind) {
    const [left, right] = [KIND_ORDER[a.kind], KIND_ORDER[b.kind]];
    return left.family === right.family ? left.rank - right.rank : 0;
  }
  if (!isCollectionType(a) && !sameShape(a, b)) return 0;
  const others = childTypes(b);
  const verdicts = childTypes(a).map((child, index) => generality(child, others[index] ?? child));
  return Number(verdicts.some((verdict) => verdict > 0)) - Number(verdicts.some((verdict) => verdict < 0));
}
