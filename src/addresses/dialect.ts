import { DEFAULT_REGISTRY, TERRAFORM_REGISTRY } from "./provider.ts";
import { COMPATIBLE_VERSION } from "./release.ts";

/** Where OpenTofu and Terraform read the same folder differently. Every such rule asks this table. */
export interface Dialect {
  /** The value of TUFA_DIALECT. */
  readonly name: "opentofu" | "terraform";
  readonly product: string;
  readonly command: string;
  /** The newest release series whose language Tufa follows, as the x of 1.x. */
  readonly newestMinor: number;
  /** The release whose JSON Tufa writes, and which it names there. */
  readonly release: string;
  /** The host in the address of a provider or module whose source names none. */
  readonly registry: string;
  /** `.tofu` and `.tofutest` files are read, and hide their `.tf` and `.tftest` twins. */
  readonly readsTofuFiles: boolean;
  /** What a `removed` block without `lifecycle` does to its objects. */
  readonly removedByDefault: "forget" | "destroy";
  /** An `import` block without a resource block is an error even if `-target` names something else. */
  readonly checksUntargetedImports: boolean;
  /** `x == null` is sensitive or ephemeral if any part of `x` is, and not only if the whole is. */
  readonly nullTestsKeepInnerMarks: boolean;
  /** `templatestring` gives a string even for a template that is one interpolation of a number or a bool. */
  readonly templateStringIsText: boolean;
  /** `issensitive` is true of an unknown value that is marked already, and not unknown. */
  readonly knowsSensitiveUnknowns: boolean;
  /** Whose version a state names. With "previous", it also keeps the form in which that release writes. */
  readonly stateVersion: "own" | "previous";
  /** A state is indented in a remote store and by `state pull` too, and not only in a file. */
  readonly indentsEveryState: boolean;
  /** A plan's JSON always has `applyable` and `complete`. */
  readonly planJsonHasVerdicts: boolean;
  /** A plan's JSON and its events list the ephemeral resources that it opens. */
  readonly plansListEphemerals: boolean;
  /** JSON describes identities, actions and lists, and gives the advice for what a provider deprecates. */
  readonly jsonHasTerraformAdditions: boolean;
  /** The totals of a plan or an apply count the objects that it forgets. */
  readonly countsForgotten: boolean;
  /** The format of `-json` events. Terraform's names those of `init`, tests and ephemeral resources in its own way. */
  readonly eventFormat: "1.2" | "1.3";
  /** In a test's `variables`, which `var.x` wins: the one from outside the test file, or the file's own. */
  readonly testVariablesPrefer: "outside" | "file";
  /** An assertion sees `var.x` converted to the type that the module declares. */
  readonly convertsTestVariables: boolean;
  /** When a mocked object's computed attributes become known, unless `override_during` says. */
  readonly mocksKnownDuring: "plan" | "apply";
  /** Who shares a made-up string. With "object", each gets its own when it is created, and keeps it. */
  readonly mockValuesPer: "type" | "object";
  /** A mocked value or an override that has nothing to apply to is an error. Otherwise it is passed over. */
  readonly hasStrictMocks: boolean;
  /** What decides first between two overrides of an instance: which block is innermost, or which names more keys. */
  readonly overridesRankBy: "block" | "keys";
}

export const OPENTOFU: Dialect = {
  name: "opentofu",
  product: "OpenTofu",
  command: "tofu",
  newestMinor: 13,
  release: COMPATIBLE_VERSION,
  registry: DEFAULT_REGISTRY,
  readsTofuFiles: true,
  removedByDefault: "forget",
  checksUntargetedImports: true,
  nullTestsKeepInnerMarks: false,
  templateStringIsText: false,
  knowsSensitiveUnknowns: false,
  stateVersion: "own",
  indentsEveryState: false,
  planJsonHasVerdicts: false,
  plansListEphemerals: true,
  jsonHasTerraformAdditions: false,
  countsForgotten: true,
  eventFormat: "1.2",
  testVariablesPrefer: "outside",
  convertsTestVariables: false,
  mocksKnownDuring: "plan",
  mockValuesPer: "type",
  hasStrictMocks: true,
  overridesRankBy: "block",
};

export const TERRAFORM: Dialect = {
  name: "terraform",
  product: "Terraform",
  command: "terraform",
  newestMinor: 15,
  release: "1.15.5",
  registry: TERRAFORM_REGISTRY,
  readsTofuFiles: false,
  removedByDefault: "destroy",
  checksUntargetedImports: false,
  nullTestsKeepInnerMarks: true,
  templateStringIsText: true,
  knowsSensitiveUnknowns: true,
  stateVersion: "previous",
  indentsEveryState: true,
  planJsonHasVerdicts: true,
  plansListEphemerals: false,
  jsonHasTerraformAdditions: true,
  countsForgotten: false,
  eventFormat: "1.3",
  testVariablesPrefer: "file",
  convertsTestVariables: true,
  mocksKnownDuring: "apply",
  mockValuesPer: "object",
  hasStrictMocks: false,
  overridesRankBy: "keys",
};

export const DIALECTS: readonly Dialect[] = [OPENTOFU, TERRAFORM];

export function dialectNamed(name: string | undefined): Dialect | undefined {
  return DIALECTS.find((dialect) => dialect.name === name);
}

/** The dialects whose registries these providers are on. */
export function dialectsOf(sources: Iterable<string>): Dialect[] {
  const hosts = new Set([...sources].map((source) => source.split("/")[0]));
  return DIALECTS.filter(({ registry }) => hosts.has(registry));
}

/** The same provider under the other public registry's name. Undefined for a provider from anywhere else. */
export function twinSource(source: string): string | undefined {
  const [own] = dialectsOf([source]);
  return own && source.replace(own.registry, own === OPENTOFU ? TERRAFORM.registry : OPENTOFU.registry);
}
