import { fail } from "../../diagnostics/diagnostic.ts";
import type { ProviderGoal } from "../../engine/source.ts";
import type { ProviderRequest } from "../../providers/provider.ts";
import { requestIdentity } from "../../providers/request-name.ts";
import { sha256 } from "../../support/sha256.ts";
import { providerAddress } from "../addresses.ts";
import { parseSetting } from "../project/declarations.ts";
import { refuseFeature } from "../project/project.ts";
import { settingsOf } from "../project/stack-config.ts";
import { type Bag, textOf } from "../properties/properties.ts";
import { toValue } from "../properties/values.ts";
import type { PluginRecord } from "../provider/record.ts";
import { BUILTIN_PLUGIN, DYNAMIC_PLUGIN, packageName } from "../provider/request.ts";
import type { StackName } from "../urn.ts";
import { formatUrn, PROVIDER_ID, PROVIDER_TYPE_PREFIX, packageOf, providerUrn, type Urn } from "../urn.ts";
import type { Registration } from "./messages.ts";
import { defaultProviderUrn, type PackageSpec, requestFor } from "./requests.ts";

/** What a registration, read or invoke says of its provider. */
export interface ProviderChoice extends Pick<PackageSpec, "version" | "downloadUrl" | "checksums"> {
  /** `URN::ID` of an explicit provider. */
  readonly provider?: string;
  readonly packageRef?: string;
}

/** The providers of one run of a program. */
export class Providers {
  private readonly packages = new Map<string, ProviderRequest>();
  private readonly defaults = new Map<string, ProviderGoal>();
  /** The explicit and the default ones, by URN. */
  private readonly registered = new Map<string, { goal: ProviderGoal; config: Bag }>();
  private readonly urns = new Map<ProviderGoal, string>();
  /** Those that have been used, by URN and package. */
  private readonly used = new Map<string, ProviderGoal>();

  /** Those whose plugins have been started. */
  readonly started: ProviderGoal[] = [];
  private config: Bag = {};

  /** `run` tells runs apart. Each starts its own plugins, since some look at the world only when they are configured. */
  constructor(
    readonly stack: StackName,
    private readonly run: number,
  ) {}

  get builtin(): ProviderGoal {
    return this.default(requestFor({ name: BUILTIN_PLUGIN }));
  }

  /** The stack's configuration, from which the default providers get theirs. */
  useSettings(config: Bag): void {
    this.config = config;
  }

  goalFor(record: PluginRecord, dependencies: readonly string[] = []): ProviderGoal {
    const { urn, request, config, envVarMappings = null } = record;
    const goal: ProviderGoal = {
      address: providerAddress(record),
      request,
      variant: sha256(JSON.stringify([this.run, urn, requestIdentity(request), config, envVarMappings])),
      dependencies,
      config: async () => {
        this.started.push(goal);
        return toValue({ urn, inputs: config, envVarMappings });
      },
    };
    return goal;
  }

  /** Returns the name by which the program refers to the package from now on. */
  addPackage(spec: PackageSpec): string {
    if (spec.extension) refuseFeature("extension packages", `the package ${spec.name}`);
    const request = requestFor(spec);
    const ref = sha256(requestIdentity(request));
    this.packages.set(ref, request);
    return ref;
  }

  addExplicit(urn: Urn, choice: Registration, inputs: Bag, dependencies: readonly string[]): ProviderGoal {
    const request = this.request(urn.type.slice(PROVIDER_TYPE_PREFIX.length), {
      ...choice,
      version: choice.version || textOf(inputs.version),
      downloadUrl: choice.downloadUrl || textOf(inputs.pluginDownloadURL),
    });
    const envVarMappings =
      choice.envVarMappings && Object.fromEntries(choice.envVarMappings.map(({ key, value }) => [key, value]));
    return this.register(
      { urn: formatUrn(urn), request, config: withVersion(inputs, request), envVarMappings },
      dependencies,
    );
  }

  settingsAt(urn: string): Bag | undefined {
    return this.registered.get(urn)?.config;
  }

  /** `URN::ID`, or empty for no provider. */
  referenceTo(goal: ProviderGoal | undefined): string {
    return goal ? `${this.urns.get(goal)}::${PROVIDER_ID}` : "";
  }

  /** The provider for a type or a function, whose token begins with the name of its package. */
  choose(token: string, choice: ProviderChoice): ProviderGoal {
    const goal = choice.provider
      ? this.referredTo(choice.provider)
      : this.default(this.request(packageOf(token), choice));
    this.used.set(successionKey(goal), goal);
    return goal;
  }

  /** The provider that now goes by the name of a recorded one, with perhaps a newer version or fresher credentials. */
  successorOf(record: PluginRecord): ProviderGoal | undefined {
    return this.used.get(successionKey({ address: providerAddress(record), request: record.request }));
  }

  private register(record: PluginRecord, dependencies: readonly string[] = []): ProviderGoal {
    const goal = this.goalFor(record, dependencies);
    this.registered.set(record.urn, { goal, config: record.config });
    this.urns.set(goal, record.urn);
    return goal;
  }

  private referredTo(reference: string): ProviderGoal {
    const urn = providerUrn(reference);
    return (
      this.registered.get(urn)?.goal ?? fail("Unknown provider", `The program has not registered the provider ${urn}.`)
    );
  }

  private request(name: string, choice: ProviderChoice): ProviderRequest {
    if (!choice.packageRef) return requestFor({ ...choice, name });
    return (
      this.packages.get(choice.packageRef) ??
      fail("Unknown package", `The program has not registered the package of ${name}.`)
    );
  }

  private default(request: ProviderRequest): ProviderGoal {
    const known = this.defaults.get(requestIdentity(request));
    if (known) return known;
    const name = packageName(request);
    const disabled = [parseSetting(this.config["pulumi:disable-default-providers"] ?? "[]")].flat();
    if (name !== BUILTIN_PLUGIN && [name, "*"].some((each) => disabled.includes(each))) {
      fail("Default provider disabled", `pulumi:disable-default-providers covers ${name}. Pass an explicit provider.`);
    }
    const urn = defaultProviderUrn(this.stack, request);
    const goal = this.register({ urn, request, config: this.settingsFor(request) });
    this.defaults.set(requestIdentity(request), goal);
    return goal;
  }

  private settingsFor(request: ProviderRequest): Bag {
    const name = packageName(request);
    if (name === BUILTIN_PLUGIN) return {};
    return name === DYNAMIC_PLUGIN ? this.config : withVersion(settingsOf(this.config, name), request);
  }
}

function successionKey({ address, request }: Pick<ProviderGoal, "address" | "request">): string {
  return JSON.stringify([address.alias, request.source, request.parameterization]);
}

function withVersion(config: Bag, request: ProviderRequest): Bag {
  const version = request.parameterization?.version ?? request.version;
  return version ? { ...config, version } : config;
}
