// What a program's author writes, and the types that follow from it. `init` fills in the two global tables.
import type { TypeName, TypeOf } from "../../providers/typescript/attributes.ts";
import type { Input, Lazy, Output, Resolved, Untyped } from "./output-types.ts";

declare global {
  /** By source, then `@version`, then `#` and the parameterization's name. */
  interface TufaProviders {}
  /** By source, then `@version`. */
  interface TufaModules {}
  /** The outputs of a program, from the type of its default export. */
  type TufaOutputs<Definition> = Definition extends ModuleDefinition<infer Outputs> ? Resolved<Outputs> : never;
}

export const DEFINED_AT = Symbol.for("tufa.definedAt");

type None = Record<never, never>;
type Anything = Record<string, Untyped>;

interface ProviderTypes {
  readonly config: object;
  readonly resources: object;
  readonly data: object;
  readonly functions: object;
}

interface UncheckedProvider {
  readonly config: Anything;
  readonly resources: Record<string, { args: Anything; attributes: Untyped }>;
  readonly data: Record<string, { args: Anything; attributes: Untyped }>;
  readonly functions: Record<string, { args: Untyped[]; returns: Untyped }>;
}

type Suffix<Mark extends string, Text> = Text extends string ? `${Mark}${Text}` : "";
type Member<T, Name extends string> = Name extends keyof T ? T[Name] : undefined;
type KeyOf<D> =
  `${Member<D, "source"> & string}${Suffix<"@", Member<D, "version">>}${Suffix<"#", Member<Member<D, "parameterization">, "name">>}`;
type Listed<Table, Key, Otherwise> = Key extends keyof Table ? Table[Key] : Otherwise;
type TypesOf<D> = Extract<Listed<TufaProviders, KeyOf<D>, UncheckedProvider>, ProviderTypes>;

interface InstanceOptions {
  /** Makes this one instance of several, as `for_each` (a string) or `count` (a number) does. */
  readonly key?: string | number;
  /** Resources, module calls, or anything computed from them. */
  readonly dependsOn?: readonly Lazy<unknown>[];
}

interface MovableOptions extends InstanceOptions {
  /** Its earlier address, from this module: `random_pet.old`, `local_file.note["a"]`, `module.old`. */
  readonly movedFrom?: string | readonly string[];
}

export interface ResourceOptions<Name extends string = string> extends MovableOptions {
  readonly createBeforeDestroy?: boolean;
  readonly preventDestroy?: boolean;
  /** Attributes, or places in them, such as `tags["Name"]`. */
  readonly ignoreChanges?: "all" | readonly (Name | `${Name}.${string}` | `${Name}[${string}`)[];
  /** Resources, or attributes of them, whose planned change replaces this one. */
  readonly replaceTriggeredBy?: readonly Lazy<unknown>[];
  /** Adopts this object, unless the state already has one. */
  readonly importId?: Input<string>;
}

// The brackets keep the checker from working these out for each of a provider's thousands of types.
type Args<Block> = [Block] extends [{ args: infer Given }] ? Input<Given> : never;
type Attributes<Block> = [Block] extends [{ attributes: infer Held }] ? Held : never;
type Parameters<F> = F extends { args: infer Given extends unknown[] }
  ? { [At in keyof Given]: Input<Given[At]> }
  : never;

export interface ProviderHandle<P extends ProviderTypes = UncheckedProvider> {
  resource<Type extends keyof P["resources"]>(
    type: Type,
    name: string,
    args: NoInfer<Args<P["resources"][Type]>>,
    options?: NoInfer<ResourceOptions<Extract<keyof Attributes<P["resources"][Type]>, string>>>,
  ): Output<Attributes<P["resources"][Type]>>;
  data<Type extends keyof P["data"]>(
    type: Type,
    name: string,
    args: NoInfer<Args<P["data"][Type]>>,
    options?: InstanceOptions,
  ): Output<Attributes<P["data"][Type]>>;
  /** Calls one of the provider's functions. */
  call<Name extends keyof P["functions"]>(
    name: Name,
    ...args: Parameters<P["functions"][Name]>
  ): Output<Member<P["functions"][Name], "returns">>;
  /** Another configuration of the same provider, as a provider block with an alias is. */
  configure(alias: string, config: Input<P["config"]>): ProviderHandle<P>;
}

interface CallOptions extends MovableOptions {
  /** By the called module's own names for them: `aws`, `aws.west`. */
  readonly providers?: Readonly<Record<string, { configure(alias: string, config: never): unknown }>>;
}

interface ModuleHandle<Types> {
  /** Makes `module.NAME`. */
  call(name: string, args?: Args<Types>, options?: CallOptions): Output<Attributes<Types>>;
}

interface ProviderRequest {
  /** `hashicorp/aws`, or the path of a provider written in TypeScript. */
  readonly source: string;
  /** One exact version. Without it, the lock file decides. */
  readonly version?: string;
  readonly downloadUrl?: string;
  readonly checksums?: readonly string[];
  readonly parameterization?: { readonly name: string; readonly version: string; readonly value: string };
}

interface VariableDeclaration {
  readonly type?: TypeName;
  readonly default?: unknown;
  readonly description?: string;
  /** It is then an Output. */
  readonly sensitive?: boolean;
  /** It is then an Output, and so may be unknown while planning. */
  readonly deferred?: boolean;
}

type Loosened<T> = unknown extends T
  ? Untyped
  : T extends readonly (infer Item)[]
    ? Loosened<Item>[]
    : T extends object
      ? { [Key in keyof T]: Loosened<T[Key]> }
      : T;
type PlainOf<D> = Loosened<TypeOf<Member<D, "type">>> | (D extends { readonly default: null } ? null : never);
type Vars<V> = {
  readonly [Name in keyof V]: V[Name] extends { readonly sensitive: true } | { readonly deferred: true }
    ? Output<PlainOf<V[Name]>>
    : PlainOf<V[Name]>;
};

type Config<D, V> = Input<TypesOf<D>["config"]> | ((vars: Vars<V>) => Input<TypesOf<D>["config"]>);
type Field<Name extends keyof ProviderRequest, T> = {
  readonly [Local in keyof T]: { readonly [Key in Name]?: T[Local] };
};

/** A module with its types erased, as `defineModule` returns it. */
export interface ModuleDefinition<Outputs = unknown> {
  run(context: never): Outputs | Promise<Outputs>;
}

/** Declares a module. Make the result the default export of main.tufa.ts. */
export function defineModule<
  const Sources extends Record<string, unknown> = None,
  const Versions extends Record<string, unknown> = None,
  const Parameterizations extends Record<string, unknown> = None,
  const Modules extends Record<string, { readonly source: string; readonly version?: string }> = None,
  const Variables extends Record<string, VariableDeclaration> = None,
  // biome-ignore lint/suspicious/noConfusingVoidType: a function with no return statement returns void.
  Outputs extends object | void = void,
>(definition: {
  // Each part of a request is inferred by itself, since a `config` function would keep the whole from being inferred.
  readonly providers?: Field<"source", Sources> &
    Field<"version", Versions> &
    Field<"parameterization", Parameterizations> &
    NoInfer<{
      readonly [Local in keyof Sources]: ProviderRequest & {
        readonly config?: Config<Requested<Local, Sources, Versions, Parameterizations>, Variables>;
      };
    }>;
  readonly modules?: Modules;
  readonly variables?: Variables;
  /** Only the root module says where state is kept. */
  readonly backend?: { readonly type: string; readonly [argument: string]: unknown };
  /** Declares the resources, and returns the outputs. It runs once to plan and once to apply. */
  run(context: {
    readonly providers: {
      readonly [Local in keyof Sources]: ProviderHandle<
        TypesOf<Requested<Local, Sources, Versions, Parameterizations>>
      >;
    };
    readonly modules: {
      readonly [Local in keyof Modules]: ModuleHandle<
        Listed<TufaModules, KeyOf<Modules[Local]>, { args: Anything; attributes: Untyped }>
      >;
    };
    readonly vars: Vars<Variables>;
  }): Outputs | Promise<Outputs>;
}): ModuleDefinition<Outputs> {
  const marked = { ...definition, [DEFINED_AT]: new Error() };
  return marked;
}

interface Requested<Local, Sources, Versions, Parameterizations> {
  readonly source: Listed<Sources, Local, undefined>;
  readonly version: Listed<Versions, Local, undefined>;
  readonly parameterization: Listed<Parameterizations, Local, undefined>;
}
