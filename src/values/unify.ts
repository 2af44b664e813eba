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
  const model = types.find((type) => type.kind !== "dynamic") ?? first;
  const isOneKind = types.every((type) => type.kind === model.kind || type.kind === "dynamic");
  if (!isOneKind || isPrimitiveType(model)) return acrossKinds(types);
  if (hasKind(types, "dynamic")) return dynamicType;
  if (isCollectionType(model)) return pooled(model.kind, types);
  if (model.kind !== "object" && model.kind !== "tuple") return model;
  // Structures of one shape keep it if they can, and are refused if any one place has no common type.
  const rows = types.every((type) => sameShape(model, type)) ? types.map(childTypes) : [];
  const columns = rows[0]?.map((_, index) => unify(rows.map((row) => row[index] ?? dynamicType)));
  if (columns && !columns.every((column) => column !== undefined)) return undefined;
  const shaped = columns && withChildTypes(model, columns);
  return shaped && acceptsAll(shaped, types) ? shaped : pooled(COLLECTION_OF[model.kind], types);
}

const COLLECTION_OF = { object: "map", tuple: "list" } as const;

const hasKind = (types: readonly Type[], kind: Type["kind"]) => types.some((type) => type.kind === kind);
const acceptsAll = (target: Type, types: readonly Type[]) => types.every((type) => isConvertible(type, target));

/** The collection whose elements can be any part of any of the types. */
function pooled(kind: CollectionType["kind"], types: readonly Type[]): Type | undefined {
  const element = unify(types.flatMap(childTypes));
  return element && acceptsAll({ kind, element }, types) ? { kind, element } : undefined;
}

/** Maps take in objects, and lists tuples. Failing that, the answer is one of the types themselves. */
function acrossKinds(types: readonly Type[]): Type | undefined {
  if (types.every(isPrimitiveType)) return types.find((type) => type.kind === "string");
  const structure = hasKind(types, "object") ? "object" : "tuple";
  if (structure === "object" && hasKind(types, "tuple")) return undefined;
  const kind = COLLECTION_OF[structure];
  const structures = types.filter((type) => type.kind === structure);
  const onlyCollectionsRemain = types.every(
    (type) => type.kind === structure || type.kind === kind || type.kind === "dynamic",
  );
  const pool = structures.length > 0 && onlyCollectionsRemain ? pooled(kind, structures) : undefined;
  const common = pool && unify(types.map((type) => (type.kind === structure ? pool : type)));
  return common?.kind === kind ? common : mostGeneralAccepting(types);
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

/** The first of the types that accepts all the others. None is tried before those that are more general than it. */
function mostGeneralAccepting(types: readonly Type[]): Type | undefined {
  const distinct: Type[] = [];
  for (const type of types) if (!distinct.some((other) => typesEqual(other, type))) distinct.push(type);
  const among = (untried: readonly Type[]): Type | undefined => {
    const best = untried.filter((type) => !untried.some((other) => generality(other, type) > 0));
    if (best.length === 0) return undefined;
    return best.find((type) => acceptsAll(type, distinct)) ?? among(untried.filter((type) => !best.includes(type)));
  };
  return among(distinct);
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
