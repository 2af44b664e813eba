import { memoize } from "../support/memoize.ts";
import { type CollectionType, objectType, type Type, tupleType } from "./type.ts";

export function isPrimitiveType(type: Type): boolean {
  return type.kind === "string" || type.kind === "number" || type.kind === "bool";
}

export function isCollectionType(type: Type): type is CollectionType {
  return type.kind === "list" || type.kind === "set" || type.kind === "map";
}

/** The types directly inside a type. */
export function childTypes(type: Type): readonly Type[] {
  if (type.kind === "object") return [...type.attributes.values()];
  if (type.kind === "tuple") return type.elements;
  return isCollectionType(type) ? [type.element] : [];
}

/** Whether two types are of one kind and shape, and `related` holds between their children. */
function matches(a: Type, b: Type, related: (a: Type, b: Type) => boolean): boolean {
  if (a.kind !== b.kind) return false;
  if (a.kind === "object" && b.kind === "object") {
    if (a.attributes.size !== b.attributes.size) return false;
    for (const [name, attribute] of a.attributes) {
      const other = b.attributes.get(name);
      if (!other || !related(attribute, other)) return false;
    }
    return true;
  }
  if (a.kind === "tuple" && b.kind === "tuple") {
    if (a.elements.length !== b.elements.length) return false;
    return a.elements.every((element, index) => related(element, b.elements[index] ?? element));
  }
  return isCollectionType(a) && isCollectionType(b) ? related(a.element, b.element) : true;
}

/** Takes no notice of which attributes are optional. */
export function typesEqual(a: Type, b: Type): boolean {
  return a === b || matches(a, b, typesEqual);
}

/** Whether the type is the constraint, with any type in the places where that is dynamic. */
export function conforms(type: Type, constraint: Type): boolean {
  return type === constraint || constraint.kind === "dynamic" || matches(type, constraint, conforms);
}

const hasDynamicChild = memoize((type: Type): boolean => childTypes(type).some(hasDynamic));

export function hasDynamic(type: Type): boolean {
  if (isCollectionType(type)) return hasDynamic(type.element);
  if (type.kind !== "object" && type.kind !== "tuple") return type.kind === "dynamic";
  return hasDynamicChild(type);
}

/** The type that values of this constraint have: every attribute is present. */
export function withoutOptional(type: Type): Type {
  return type.kind === "dynamic" || isPrimitiveType(type) ? type : stripped(type);
}

const stripped = memoize(stripOptional);

function stripOptional(type: Type): Type {
  const hasOptional = type.kind === "object" && type.optional !== undefined;
  if (!hasOptional && childTypes(type).every((child) => withoutOptional(child) === child)) return type;
  if (type.kind === "tuple") return tupleType(type.elements.map(withoutOptional));
  if (type.kind === "object") return objectType([...type.attributes].map(([name, t]) => [name, withoutOptional(t)]));
  return isCollectionType(type) ? { kind: type.kind, element: withoutOptional(type.element) } : type;
}

/** A few words for a message: "list of string", "object". */
export function describeType(type: Type): string {
  if (type.kind === "dynamic") return "any type";
  return isCollectionType(type) ? `${type.kind} of ${describeType(type.element)}` : type.kind;
}

/** The same with an article: "a list of string", "an object". */
export function describeOne(type: Type): string {
  if (type.kind === "dynamic") return "a value of any type";
  return `${type.kind === "object" ? "an" : "a"} ${describeType(type)}`;
}
