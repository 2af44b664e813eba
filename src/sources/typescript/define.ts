// What a program's author writes, and the types that follow from it. `init` fills in the two global tables.

import type { TypeName, TypeOf } from "../../providers/typescript/attributes.ts";
import type { Environment } from "../../support/environment.ts";
import type { Input, Lazy, Output, Resolved, Untyped } from "./output-types.ts";

declare global {
  /** By source, then `@version`, then `#` and the parameterization's name. */
  interface TufaProviders {}
  /** By source alone. Of several versions, it has the one that is declared first. */
  interface TufaProviderSources {}
  /** Those of HCL, by name. */
  interface TufaFunctions {}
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
  readonly ephemeral: object;
  readonly functions: object;
}

interface UncheckedBlock {
  args: Anything;
  attributes: Untyped;
}

interface UncheckedProvider {
  readonly config: Anything;
  readonly resources: Record<string, UncheckedBlock>;
  readonly data: Record<string, UncheckedBlock>;
  readonly ephemeral: Record<string, UncheckedBlock>;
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
  /** Its earlier address, from this module or component: `random_pet.old`, `module.old`, `../random_pet.name`. */
  readonly movedFrom?: string | readonly string[];
}

export interface Condition {
  readonly condition: Input<boolean>;
  /** What to say if it is false. */
  readonly message: Input<string>;
}

interface CheckedOptions<Self> extends InstanceOptions {
  /** Must hold before the object is planned, and again before it is changed. */
  readonly preconditions?: readonly Condition[];
  /** Must hold of the object itself. If one does not, whatever depends on the object is held back. */
  readonly postconditions?: (self: Output<Self>) => readonly Condition[];
}

export interface ResourceOptions<Name extends string = string, Self = Untyped>
  extends MovableOptions,
    CheckedOptions<Self> {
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

// A name that the table lacks is refused by itself. If it failed a constraint instead, the checker would go on with
// every name at once, and give up with "union type too complex".
type Known<Table, Type> = Type extends keyof Table ? Type : keyof Table;
type BlockOf<Table, Type> = unknown extends Table ? UncheckedBlock : Listed<Table, Type, UncheckedBlock>;
type TypesAt<Source> = Extract<
  Listed<TufaProviders, Source, Listed<TufaProviderSources, Source, UncheckedProvider>>,
  ProviderTypes
>;

/** The handle of a provider, by its source as the program writes it: `ProviderHandle<"hashicorp/aws">`. Or of any. */
export type ProviderHandle<Source extends string = string> = Handle<string extends Source ? Untyped : TypesAt<Source>>;
/** What a resource takes: `ResourceArgs<"hashicorp/aws", "aws_s3_bucket">`. */
export type ResourceArgs<Source extends string, Type extends string> = Args<
  BlockOf<TypesAt<Source>["resources"], Type>
>;
/** What declaring a resource gives. */
export type Resource<Source extends string, Type extends string> = Output<
  Attributes<BlockOf<TypesAt<Source>["resources"], Type>>
>;

type OptionsOf<Self> = ResourceOptions<Extract<keyof Self, string>, Self>;

interface Handle<P extends ProviderTypes> {
  resource<Type extends string>(
    type: Known<P["resources"], Type>,
    name: string,
    args: NoInfer<Args<BlockOf<P["resources"], Type>>>,
    options?: NoInfer<OptionsOf<Attributes<BlockOf<P["resources"], Type>>>>,
  ): Output<Attributes<BlockOf<P["resources"], Type>>>;
  data<Type extends string>(
    type: Known<P["data"], Type>,
    name: string,
    args: NoInfer<Args<BlockOf<P["data"], Type>>>,
    options?: NoInfer<CheckedOptions<Attributes<BlockOf<P["data"], Type>>>>,
  ): Output<Attributes<BlockOf<P["data"], Type>>>;
  /** Opens something that is never stored, such as a token. */
  ephemeral<Type extends string>(
    type: Known<P["ephemeral"], Type>,
    name: string,
    args: NoInfer<Args<BlockOf<P["ephemeral"], Type>>>,
    options?: NoInfer<CheckedOptions<Attributes<BlockOf<P["ephemeral"], Type>>>>,
  ): Output<Attributes<BlockOf<P["ephemeral"], Type>>>;
  /** Has `tufa plan -generate-config-out=FILE.ts` write the declaration of an existing object. */
  import(type: keyof P["resources"], name: string, id: Input<string>, options?: Pick<InstanceOptions, "key">): void;
  /** Calls one of the provider's functions. */
  call<Name extends keyof P["functions"]>(
    name: Name,
    ...args: Parameters<P["functions"][Name]>
  ): Output<Member<P["functions"][Name], "returns">>;
  /** Another configuration of the same provider, as a provider block with an alias is. */
  configure(alias: string, config: Input<P["config"]>): Handle<P>;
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
  /** It is then an Output, which no plan or state may hold. */
  readonly ephemeral?: boolean;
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
  readonly [Name in keyof V]: V[Name] extends
    | { readonly sensitive: true }
    | { readonly ephemeral: true }
    | { readonly deferred: true }
    ? Output<PlainOf<V[Name]>>
    : PlainOf<V[Name]>;
};

type Config<D, V> = Input<TypesOf<D>["config"]> | ((vars: Vars<V>) => Input<TypesOf<D>["config"]>);
type Field<Name extends keyof ProviderRequest, T> = {
  readonly [Local in keyof T]: { readonly [Key in Name]?: T[Local] };
};

/** Declares what its function declares as the module `module.NAME`, and gives what that returns. */
export type Component = <Result>(name: string, build: () => Result, options?: MovableOptions) => Result;

/** What every `run` is given, besides its providers, modules and variables. */
export interface RunContext {
  readonly component: Component;
  /** Warns if the condition does not hold, and stops nothing. */
  readonly check: (name: string, condition: Condition) => void;
  /** Has the objects at this address, which is no longer declared, forgotten and not deleted. */
  readonly removed: (address: string) => void;
  /** HCL's. Each gives a plain value, or an Output if it is given one. */
  readonly functions: keyof TufaFunctions extends never
    ? Record<string, (...args: unknown[]) => Untyped>
    : TufaFunctions;
  /** The name of the workspace. */
  readonly workspace: string;
  /** The workspace's folder and environment. Under an inline module, those of the process are the caller's. */
  readonly dir: string;
  readonly env: Environment;
}

type BackendArgument<V> = ((vars: Vars<V>) => unknown) | object | string | number | boolean | null | undefined;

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
  /** Only the root module says where state is kept. An argument may be a function of the variables. */
  readonly backend?: { readonly type: string; readonly [argument: string]: NoInfer<BackendArgument<Variables>> };
  /** Declares the resources, and returns the outputs. It runs once to plan and once to apply. */
  run(
    context: RunContext & {
      readonly providers: {
        readonly [Local in keyof Sources]: Handle<TypesOf<Requested<Local, Sources, Versions, Parameterizations>>>;
      };
      readonly modules: {
        readonly [Local in keyof Modules]: ModuleHandle<
          Listed<TufaModules, KeyOf<Modules[Local]>, { args: Anything; attributes: Untyped }>
        >;
      };
      readonly vars: Vars<Variables>;
    },
  ): Outputs | Promise<Outputs>;
}): ModuleDefinition<Outputs> {
  const marked = { ...definition, [DEFINED_AT]: new Error() };
  return marked;
}

interface Requested<Local, Sources, Versions, Parameterizations> {
  readonly source: Listed<Sources, Local, undefined>;
  readonly version: Listed<Versions, Local, undefined>;
  readonly parameterization: Listed<Parameterizations, Local, undefined>;
}
