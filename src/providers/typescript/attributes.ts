// How a provider's author describes attributes, and the TypeScript types that follow from a description.

// biome-ignore lint/suspicious/noExplicitAny: where a schema gives no type, any use of the value must pass.
export type Untyped = any;

/** A type as the configuration language writes it. */
export type TypeName =
  "string" | "number" | "bool" | "any" | `${"list" | "set" | "map" | "object" | "tuple"}(${string})`;

/** The JavaScript form of a type's values. Only nested attributes give an object's fields their types. */
export type TypeOf<Name> = Name extends "string"
  ? string
  : Name extends "number"
    ? number
    : Name extends "bool"
      ? boolean
      : Name extends `${"list" | "set"}(${infer Element})`
        ? TypeOf<Element>[]
        : Name extends `map(${infer Element})`
          ? Record<string, TypeOf<Element>>
          : Name extends `object(${string})`
            ? Record<string, unknown>
            : Name extends `tuple(${string})`
              ? unknown[]
              : unknown;

interface Described {
  readonly description?: string;
  readonly deprecated?: boolean;
  /** A change to this replaces the object instead of updating it. */
  readonly forcesReplacement?: boolean;
}

interface Flags extends Described {
  readonly required?: boolean;
  /** The default, unless the attribute is required or computed. */
  readonly optional?: boolean;
  /** The provider gives it a value. With `optional`, only where the configuration gives none. */
  readonly computed?: boolean;
  /** For a computed attribute, such as an ID: an update does not change it. */
  readonly stable?: boolean;
  readonly sensitive?: boolean;
  /** `create` and `update` get it, and no plan or state holds it. */
  readonly writeOnly?: boolean;
  readonly default?: unknown;
  /**
   * Whether a new value differs from the old one only in spelling, which plans no change. Neither is null or unknown.
   * The objects that hold them come last, with `undefined` for what is unknown.
   */
  equivalent?(now: Untyped, before: Untyped, objectNow: Untyped, objectBefore: Untyped): boolean;
}

export interface SimpleAttribute extends Flags {
  readonly type: TypeName;
}

/** Written `name = { ... }`, or as a list or map of such objects. */
export interface NestedAttribute extends Flags {
  readonly nested: "single" | "list" | "set" | "map";
  readonly attributes: AttributeDefinitions;
}

/** Written `name { ... }`. */
export interface NestedBlock extends Described {
  readonly block: "single" | "list" | "set";
  readonly attributes: AttributeDefinitions;
  readonly minItems?: number;
  readonly maxItems?: number;
}

export type AttributeDefinition = SimpleAttribute | NestedAttribute | NestedBlock;
export type AttributeDefinitions = { readonly [name: string]: AttributeDefinition };

type View = "input" | "state" | "result" | "partial";
type Is<Flag extends string> = { readonly [Name in Flag]: true };
type Defaulted = { readonly default: NonNullable<unknown> };
type Repeats = { readonly block: "list" | "set" };
type Flatten<T> = { [Name in keyof T]: T[Name] } & {};

/** A copy, since TypeScript 5 holds an inferred literal's other properties against it in `extends`. */
type AttributeOf<S, Name extends keyof S> = Flatten<S[Name]>;

type Nest<Mode, Item> = Mode extends "single" ? Item : Mode extends "map" ? Record<string, Item> : Item[];

type Content<A, V extends View> = A extends { readonly type: infer Name }
  ? TypeOf<Name>
  : A extends { readonly attributes: infer Inner } & ({ readonly nested: infer Mode } | { readonly block: infer Mode })
    ? Nest<Mode, Shape<Inner, V>>
    : never;

type IsSettable<A> = A extends Is<"computed"> ? (A extends Is<"optional"> | Defaulted ? true : false) : true;

/** Whether, in that view, the attribute is absent, always has a value, may be null, or may be left out as well. */
type Presence<A, V extends View> = V extends "input"
  ? IsSettable<A> extends false
    ? "absent"
    : A extends Is<"required"> | Defaulted | Repeats
      ? "always"
      : "nullable"
  : A extends Is<"writeOnly">
    ? V extends "state"
      ? "absent"
      : "omissible"
    : V extends "state"
      ? A extends Is<"required"> | Is<"computed"> | Defaulted | Repeats
        ? "always"
        : "nullable"
      : [V, A] extends ["result", Is<"required"> | Is<"computed">]
        ? "always"
        : "omissible";

type Having<S, V extends View, P> = {
  [Name in keyof S]: Presence<AttributeOf<S, Name>, V> extends P ? Name : never;
}[keyof S];

type Shape<S, V extends View> = Flatten<
  { [Name in Having<S, V, "always">]: Content<AttributeOf<S, Name>, V> } & {
    [Name in Having<S, V, "nullable">]: Content<AttributeOf<S, Name>, V> | null;
  } & { [Name in Having<S, V, "omissible">]?: Content<AttributeOf<S, Name>, V> | null }
>;

/** What the configuration gives, with defaults filled in. */
export type InputShape<S> = Shape<S, "input">;
/** An object as it was last stored. */
export type StoredShape<S> = Shape<S, "state">;
/** What a handler returns. An attribute that it leaves out keeps its planned value. */
export type Result<S> = Shape<S, "result">;
export type PartialResult<S> = Shape<S, "partial">;
