import type { Untyped } from "../../providers/typescript/attributes.ts";

export type { Untyped };

declare const VALUE: unique symbol;

/** Any Output of this type. */
export interface Lazy<T> {
  readonly [VALUE]: T;
}

interface Applicable<T> extends Lazy<T> {
  /** Computes another value from this one. While this one is not known, the function is not called. */
  apply<Result>(compute: (value: T) => Result): Output<Resolved<Awaited<Result>>>;
}

type IsUntyped<T> = 0 extends 1 & T ? true : false;

type Lifted<T> =
  IsUntyped<T> extends true
    ? { readonly [name: string]: Untyped }
    : [T] extends [readonly (infer Item)[]]
      ? { readonly [index: number]: Output<Item>; readonly length: Output<number> }
      : [T] extends [object]
        ? { readonly [Name in keyof T]-?: Output<T[Name]> }
        : [T] extends [string]
          ? { readonly length: Output<number> }
          : unknown;

/** A value that may be unknown until the apply, or sensitive, and that remembers which resources it came from. */
export type Output<T> = Applicable<T> & Lifted<IsUntyped<T> extends true ? T : NonNullable<T>>;

/** A value in which any part may be an Output. */
export type Input<T> = Lazy<T | null> | (T extends object ? { readonly [Name in keyof T]: Input<T[Name]> } : T);

/** The same data with the value of each Output in its place. */
export type Resolved<T> =
  IsUntyped<T> extends true
    ? T
    : T extends Lazy<infer Value>
      ? Value
      : T extends object
        ? { -readonly [Name in keyof T]: Resolved<T[Name]> }
        : T;
