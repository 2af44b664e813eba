import type { Environment } from "../../support/environment.ts";
import type {
  AttributeDefinitions,
  InputShape,
  PartialResult,
  Result,
  StoredShape,
  TypeName,
  TypeOf,
} from "./attributes.ts";

type Eventually<T> = T | Promise<T>;
type None = Record<never, never>;

/** The last argument of every handler. */
export interface HandlerContext<Config = AttributeDefinitions> {
  /** The provider's configuration. */
  readonly config: InputShape<Config>;
  /** The workspace's folder and environment. Under an inline module, those of the process are the caller's. */
  readonly dir: string;
  readonly env: Environment;
  /** Fires when the run is interrupted. */
  readonly signal: AbortSignal;
}

export interface ChangeContext<S, Config> extends HandlerContext<Config> {
  /** Says what exists so far. If the handler then throws, that is what goes into state; a new object as tainted. */
  checkpoint(state: PartialResult<S>): void;
}

export interface UpdateContext<S, Config> extends ChangeContext<S, Config> {
  readonly prior: StoredShape<S>;
}

export interface ResourceDefinition<S = AttributeDefinitions, Config = AttributeDefinitions> {
  readonly description?: string;
  readonly attributes: S;
  /** Of the attributes' layout, from 0. Raise it together with `upgrade`. */
  readonly version?: number;
  /** Throws to refuse a configuration. Called once all of it is known. */
  validate?(input: InputShape<S>): Eventually<void>;
  create(input: InputShape<S>, context: ChangeContext<S, Config>): Eventually<Result<S>>;
  /** Null means that the object is gone. Without this handler, state is believed. */
  read?(prior: StoredShape<S>, context: HandlerContext<Config>): Eventually<Result<S> | null>;
  /** Without this handler, every change replaces the object. */
  update?(input: InputShape<S>, context: UpdateContext<S, Config>): Eventually<Result<S>>;
  delete(prior: StoredShape<S>, context: HandlerContext<Config>): Eventually<unknown>;
  /** Gives enough for `read` to find the rest, or null if there is no such object. */
  import?(id: string, context: HandlerContext<Config>): Eventually<PartialResult<S> | null>;
  /** Brings what an earlier `version` stored up to this one. */
  upgrade?(stored: Record<string, unknown>, fromVersion: number): Eventually<PartialResult<S>>;
}

export interface DataSourceDefinition<S = AttributeDefinitions, Config = AttributeDefinitions> {
  readonly description?: string;
  readonly attributes: S;
  validate?(input: InputShape<S>): Eventually<void>;
  read(input: InputShape<S>, context: HandlerContext<Config>): Eventually<Result<S>>;
}

export type Parameters = { readonly [name: string]: TypeName };

/** Must be pure: it may be called any number of times, before the provider is configured. */
export interface ProviderFunctionDefinition<P = Parameters, Returns = TypeName> {
  readonly description?: string;
  /** In the order in which callers give them. */
  readonly parameters: P;
  readonly returns: Returns;
  call(args: { [Name in keyof P]: TypeOf<P[Name]> }): Eventually<TypeOf<Returns>>;
}

/** A provider with its types erased, as `defineProvider` returns it. */
export interface ProviderDefinition {
  readonly name: string;
  readonly config?: AttributeDefinitions;
  readonly resources?: Readonly<Record<string, object>>;
  readonly dataSources?: Readonly<Record<string, object>>;
  readonly functions?: Readonly<Record<string, object>>;
  /** Gives the provider that a request with this parameterization value gets. */
  parameterize?(value: string): Eventually<ProviderDefinition>;
}

/** Declares a provider, and types its handlers from its attributes. Make the result the file's default export. */
export function defineProvider<
  const Config extends AttributeDefinitions = None,
  const Resources extends Record<string, AttributeDefinitions> = None,
  const DataSources extends Record<string, AttributeDefinitions> = None,
  const Arguments extends Record<string, Parameters> = None,
  const Returns extends Record<string, TypeName> = None,
>(definition: {
  readonly name: string;
  readonly config?: Config;
  readonly resources?: { [Type in keyof Resources]: ResourceDefinition<Resources[Type], Config> };
  readonly dataSources?: { [Type in keyof DataSources]: DataSourceDefinition<DataSources[Type], Config> };
  readonly functions?: { [Name in keyof Returns]: { readonly returns: Returns[Name] } } & {
    [Name in keyof Arguments]: ProviderFunctionDefinition<Arguments[Name], NoInfer<Returns[Name & keyof Returns]>>;
  };
  parameterize?(value: string): Eventually<ProviderDefinition>;
}): ProviderDefinition {
  return definition;
}
