import { formatKey, formatModuleNames, type InstanceKey, withinModule } from "./resource.ts";

export const DEFAULT_REGISTRY = "registry.opentofu.org";
/** The registry that Terraform assumes where a source names none. */
export const TERRAFORM_REGISTRY = "registry.terraform.io";
export const BUILTIN_PROVIDER = "terraform.io/builtin/terraform";

/** One configuration of a provider, as state records it. */
export interface ProviderAddress {
  /** The module that holds the configuration. Such a module is never repeated, so names suffice. */
  readonly module: readonly string[];
  /** Fully qualified: `registry.opentofu.org/hashicorp/aws`. */
  readonly source: string;
  readonly alias?: string;
  /** The instance, for a provider block with `for_each`. */
  readonly key?: InstanceKey;
}

/** `module.a.provider["registry.opentofu.org/hashicorp/aws"].west["x"]` */
export function formatProvider(address: ProviderAddress): string {
  const alias = address.alias === undefined ? "" : `.${address.alias}`;
  const local = `provider["${address.source}"]${alias}${formatKey(address.key)}`;
  return withinModule(formatModuleNames(address.module), local);
}
