import type { ProviderAddress } from "../../addresses/provider.ts";
import type { InstanceAddress, ModulePath } from "../../addresses/resource.ts";
import type { ModuleNode } from "../../config/module-node.ts";
import type { GivenValue } from "../../config/variables.ts";
import type { BlockSchema, ResourceSchema } from "../../providers/schema.ts";
import type { Secrets } from "../../secrets/secrets.ts";
import type { Value } from "../../values/value.ts";

/** Whose deprecated variables, outputs and attributes draw a warning. */
export type DeprecationLevel = "module:all" | "module:local" | "module:none";

export interface ImportedObject {
  /** The program's name for the provider. */
  readonly handle: string;
  readonly address: InstanceAddress;
  readonly id: string;
  readonly value: Value;
  readonly block: BlockSchema;
}

export interface SourceOptions {
  readonly root: ModuleNode;
  readonly variables: ReadonlyMap<string, GivenValue>;
  /** The root module's folder, absolute. */
  readonly dir: string;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Is told of what the configuration declares sensitive, and of what it reveals. */
  readonly secrets?: Secrets;
  /** The version of a provider that a module has to itself, if it does not share the locked one. */
  readonly versionFor: (module: readonly string[], source: string) => string | undefined;
  /** Lets a test put something else in the place of a module that a program calls. A node always gives the same. */
  readonly adaptCalled?: (node: ModuleNode) => ModuleNode;
  /** The same for single instances of a call, in any language. */
  readonly standInFor?: (node: ModuleNode, path: ModulePath) => ModuleNode | undefined;
  /** A test must not configure such a provider. */
  readonly isMocked?: (provider: ProviderAddress) => boolean;
  readonly deprecation?: DeprecationLevel;
  /** Gets a required argument that a root provider configuration lacks. */
  readonly askProvider?: (provider: string, argument: string, description: string, secret: boolean) => Promise<string>;
  /** Writes the block for an import that has none. Without it, such an import is an error. */
  readonly generateConfig?: (
    address: InstanceAddress,
    provider: string | undefined,
    value: Value,
    schema: ResourceSchema,
  ) => string;
  /** The same for a program. It also gives the arguments that the text has. */
  readonly generateCode?: (imported: ImportedObject) => { readonly text: string; readonly config: Value };
}
