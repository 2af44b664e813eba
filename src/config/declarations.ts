import type { TriggerEvent } from "../addresses/action.ts";
import type { Dialect } from "../addresses/dialect.ts";
import type { ResourceMode } from "../addresses/resource.ts";
import type { Target } from "../addresses/target.ts";
import type { Range } from "../diagnostics/range.ts";
import type { Reference } from "../expressions/references.ts";
import type { Scope } from "../expressions/scope.ts";
import type { TypeConstraint } from "../expressions/type-constraint.ts";
import type { Expression } from "../hcl/ast.ts";
import type { Body } from "../hcl/body.ts";
import type { ProviderRequest } from "../providers/provider.ts";
import type { Cipher } from "../state/cipher.ts";
import type { Path } from "../values/path.ts";
import type { Value } from "../values/value.ts";

/** The code of a module that is not HCL. Only the source of its kind knows more of it. */
export interface Program {
  readonly kind: "typescript" | "pulumi";
  /** Changes whenever the code does. */
  readonly hash: string;
  readonly ciphers?: ProgramCiphers;
  /** For a program that declares no variables, and takes whatever the caller gives as its settings. */
  configure?(settings: ReadonlyMap<string, Value>): void;
}

/** What keeps a program's secrets out of stored documents, where no encryption block covers those. */
export interface ProgramCiphers {
  readonly state: Cipher;
  readonly plan?: Cipher;
}

/** All files of a folder, with overrides applied. Maps iterate in the order of declaration. */
export interface ModuleConfig {
  /** The names of the files that were loaded. A folder without configuration has none. */
  readonly files: readonly string[];
  /** The same for every module of a tree. */
  readonly dialect: Dialect;
  /** Set when the module is code. It then lists only what can be known without running: no resources or outputs. */
  readonly program?: Program;
  readonly backend?: BackendBlock;
  /** The `encryption` block of the ordinary files, then those of override files, to be merged in this order. */
  readonly encryption: readonly OpaqueBlock[];
  /** By local name; only those that `required_providers` lists. */
  readonly requiredProviders: ReadonlyMap<string, RequiredProvider>;
  /** By the provider's fully qualified source. */
  readonly providerMetas: ReadonlyMap<string, OpaqueBlock>;
  /** By `name` or `name.alias`. */
  readonly providers: ReadonlyMap<string, ProviderConfig>;
  readonly variables: ReadonlyMap<string, Variable>;
  readonly locals: ReadonlyMap<string, Local>;
  readonly outputs: ReadonlyMap<string, Output>;
  readonly calls: ReadonlyMap<string, ModuleCall>;
  /** Of every mode, the data sources of `check` blocks too, keyed by `formatLocalResource`. */
  readonly resources: ReadonlyMap<string, Resource>;
  /** By `TYPE.NAME`. */
  readonly actions: ReadonlyMap<string, ProviderAction>;
  /** By `TYPE.NAME`. They come from query files, which only `query` and `init` load. */
  readonly lists: ReadonlyMap<string, ListBlock>;
  readonly checks: ReadonlyMap<string, Check>;
  readonly moved: readonly Moved[];
  readonly removed: readonly Removed[];
  readonly imports: readonly Import[];
}

export interface Declared {
  /** The header of the block, or the whole of an argument. */
  readonly range: Range;
}

/** A block whose body somebody else gives a meaning. */
export interface OpaqueBlock extends Declared {
  readonly body: Body;
}

export interface BackendBlock extends OpaqueBlock {
  readonly type: string;
  readonly typeRange: Range;
  /** For a program, whose arguments may be functions of the variables. It takes the place of `body`. */
  bodyIn?(scope: Scope): Body;
}

/** Already checked: `parseConstraints` accepts the text. */
export interface VersionConstraint extends Declared {
  readonly text: string;
}

export interface RequiredProvider extends Declared {
  readonly name: string;
  /** Fully qualified. */
  readonly source: string;
  /** The source as written has the host name in it. */
  readonly namesRegistry?: boolean;
  readonly version?: VersionConstraint;
  /** For a provider written in TypeScript: its path from the module's folder, and the value for its `parameterize`. */
  readonly file?: string;
  readonly parameter?: string;
  /** A program's whole request. One that names a version or a URL has no part in the lock file. */
  readonly request?: ProviderRequest;
  /** From `configuration_aliases`; undefined stands for the default configuration. */
  readonly aliases: readonly (string | undefined)[];
}

export interface ProviderConfig extends OpaqueBlock {
  readonly name: string;
  readonly alias?: string;
  /** Fully qualified. */
  readonly source: string;
  readonly version?: VersionConstraint;
  /** To be evaluated in the module's static scope. */
  readonly forEach?: Expression;
  /** For a block from outside the module, such as a test's: what all its expressions are evaluated in instead. */
  readonly scope?: Scope;
}

/** `aws`, `aws.west` or `aws.by_region[each.key]`. */
export interface ProviderReference extends Declared {
  readonly name: string;
  readonly alias?: string;
  readonly key?: Expression;
}

/** A `validation`, `precondition`, `postcondition` or `assert` block. */
export interface CheckRule extends Declared {
  readonly condition: Expression;
  readonly errorMessage: Expression;
}

export interface Variable extends Declared {
  readonly name: string;
  readonly description?: string;
  /** Accepts anything when no type is declared. */
  readonly constraint: TypeConstraint;
  /** Whether text from `-var` or the environment is the value itself, or an expression. */
  readonly textIsLiteral: boolean;
  /** Already of the declared type, and unmarked. Absent when the variable is required. */
  readonly default?: Value;
  readonly nullable: boolean;
  /** Whether the value must be known while the configuration loads, or must not be needed then. Usually neither. */
  readonly isConst?: boolean;
  readonly sensitive: boolean;
  readonly ephemeral: boolean;
  readonly deprecated?: string;
  readonly validations: readonly CheckRule[];
}

export interface Local extends Declared {
  readonly name: string;
  readonly expression: Expression;
}

export interface Output extends Declared {
  readonly name: string;
  readonly description?: string;
  readonly expression: Expression;
  readonly constraint?: TypeConstraint;
  readonly sensitive: boolean;
  readonly ephemeral: boolean;
  readonly deprecated?: string;
  readonly dependsOn: readonly Reference[];
  readonly preconditions: readonly CheckRule[];
}

/** At most one of these is present. */
export interface Repetition {
  readonly count?: Expression;
  readonly forEach?: Expression;
  readonly enabled?: Expression;
}

export interface PassedProvider {
  readonly inChild: ProviderReference;
  readonly inParent: ProviderReference;
}

export interface ModuleCall extends Declared, Repetition {
  readonly name: string;
  readonly source: Expression;
  readonly version?: Expression;
  /** The input variables. The loader has checked their names against the called module. */
  readonly body: Body;
  /** Empty when the default configurations are inherited. */
  readonly providers: readonly PassedProvider[];
  readonly dependsOn: readonly Reference[];
  /** Nothing inside the called module is warned of for using a deprecated value. */
  readonly ignoresNestedDeprecations?: boolean;
}

export interface ProvisionerBlock extends OpaqueBlock {
  readonly type: string;
  readonly when: "create" | "destroy";
  readonly onFailure: "fail" | "continue";
  readonly connection?: OpaqueBlock;
}

/** One element of `replace_triggered_by`: `type.name`, perhaps `[key]`, perhaps a path inside the instance. */
export interface ReplaceTrigger extends Declared {
  readonly type: string;
  readonly name: string;
  /** Refers to nothing but `count.index` and `each.key`, as do the steps of the path. */
  readonly key?: Expression;
  /** Each key gives a string or a number; an attribute name is a string literal. */
  readonly path: readonly { readonly key: Expression; readonly isAttribute: boolean }[];
  /** The whole, in the native syntax. */
  readonly expression: Expression;
}

/** What only a managed resource can have is empty or false for the other modes. */
export interface Resource extends OpaqueBlock, Repetition {
  readonly mode: ResourceMode;
  readonly type: string;
  readonly name: string;
  readonly typeRange: Range;
  /** The `provider` argument, or else the local name that the type implies. */
  readonly provider: ProviderReference;
  /** Fully qualified. */
  readonly providerSource: string;
  readonly dependsOn: readonly Reference[];
  readonly preconditions: readonly CheckRule[];
  readonly postconditions: readonly CheckRule[];
  /** The name of the `check` block that this data source is scoped to. */
  readonly check?: string;
  readonly createBeforeDestroy: boolean;
  readonly preventDestroy?: Expression;
  /** `destroy = false`: its objects are forgotten wherever they would be destroyed. */
  readonly skipDestroy: boolean;
  readonly actionTriggers: readonly ActionTrigger[];
  readonly ignoreChanges: "all" | readonly IgnoredPath[];
  readonly replaceTriggeredBy: readonly ReplaceTrigger[];
  readonly connection?: OpaqueBlock;
  readonly provisioners: readonly ProvisionerBlock[];
}

/** An `action` block. Its body is that of the `config` block. */
export interface ProviderAction extends OpaqueBlock, Repetition {
  readonly type: string;
  readonly name: string;
  readonly provider: ProviderReference;
  /** Fully qualified. */
  readonly providerSource: string;
}

/** A `list` block. Its body is that of the `config` block. */
export interface ListBlock extends ProviderAction {
  readonly limit?: Expression;
  readonly includeResource?: Expression;
}

/** An `action_trigger` block. */
export interface ActionTrigger extends Declared {
  readonly events: readonly TriggerEvent[];
  readonly condition?: Expression;
  /** In the order in which they run. `action` is a key of the module's `actions`. */
  readonly actions: readonly (Declared & { readonly action: string; readonly key?: Expression })[];
}

export interface IgnoredPath extends Declared {
  readonly path: Path;
  /** The last step is a string in brackets. */
  readonly endsInKey: boolean;
}

export interface Check extends Declared {
  readonly name: string;
  /** The key of its data source in the module's `resources`. */
  readonly data?: string;
  readonly asserts: readonly CheckRule[];
}

/** Both ends are relative to the declaring module, and both are resources or both are modules. */
export interface Moved extends Declared {
  readonly from: Target;
  readonly to: Target;
}

export interface Removed extends Declared {
  /** Relative to the declaring module, and without instance keys. */
  readonly from: Target;
  /** Otherwise the objects are forgotten. */
  readonly destroy: boolean;
  readonly connection?: OpaqueBlock;
  readonly provisioners: readonly ProvisionerBlock[];
}

/** The address of a managed resource instance, whose keys are still to be evaluated. */
export interface ImportTarget extends Declared {
  readonly module: readonly { readonly name: string; readonly key?: Expression }[];
  readonly type: string;
  readonly name: string;
  readonly key?: Expression;
}

export interface Import extends Declared {
  /** The `id` argument, or else the `identity`. */
  readonly id: Expression;
  readonly isIdentity: boolean;
  readonly to: ImportTarget;
  readonly forEach?: Expression;
  /** Only as written; it matters when configuration is generated. */
  readonly provider?: ProviderReference;
  /** Fully qualified, from `provider` or else from the type, as the root module names providers. */
  readonly providerSource: string;
}

/** The key of a configuration in `ModuleConfig.providers`. */
export function providerKey({ name, alias }: { readonly name: string; readonly alias?: string }): string {
  return alias === undefined ? name : `${name}.${alias}`;
}
