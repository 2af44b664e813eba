import { formatProvider } from "../../../addresses/provider.ts";
import { formatModule } from "../../../addresses/resource.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import { formatPlace, type Range } from "../../../diagnostics/range.ts";
import type { ProviderGoal } from "../../../engine/source.ts";
import type { ProviderRequest } from "../../../providers/provider.ts";
import { requestIdentity } from "../../../providers/request-name.ts";
import { cached } from "../../../support/memoize.ts";
import { joinDependencies, type WantedProvider } from "../../tree/module.ts";
import { defaultAlias, digest } from "../../tree/providers.ts";
import { type DataSnapshot, snapshot } from "../output.ts";
import type { DeclaredProvider } from "../program.ts";
import { decodeArguments } from "./arguments.ts";
import type { Configuration } from "./declarations.ts";
import type { ProgramInstance } from "./program-instance.ts";

/** The providers of one instance of a program. */
export class ModuleProviders {
  readonly defaults: ReadonlyMap<string, Configuration>;
  /** Those that this module configures, by source and alias. */
  private readonly own = new Map<string, Configuration>();
  private readonly goalsByConfiguration = new Map<Configuration, Promise<ProviderGoal | undefined>>();
  private readonly goals = new Map<Configuration, Promise<ProviderGoal>>();

  constructor(private readonly instance: ProgramInstance) {
    this.defaults = new Map([...instance.program.providers].map(([name, declaration]) => [name, { declaration }]));
  }

  addDefaults(): void {
    for (const each of this.defaults.values()) if (each.declaration.config !== undefined) this.add(each);
  }

  add(configuration: Configuration): Configuration {
    const { declaration, aliased } = configuration;
    const key = `${declaration.source} ${this.aliasOf(configuration)}`;
    const earlier = this.own.get(key);
    if (earlier) {
      const what = aliased ? `The alias "${aliased.alias}"` : "The default provider of this request";
      const detail = `${what} is already configured at ${formatPlace(this.placeOf(earlier))}. Use configure with another alias.`;
      fail("Duplicate provider configuration", detail, this.placeOf(configuration));
    }
    this.own.set(key, configuration);
    return configuration;
  }

  aliases(): Configuration[] {
    return [...this.own.values()].filter(({ aliased }) => aliased);
  }

  at(source: string, alias: string | undefined): Promise<ProviderGoal> | undefined {
    const configuration = this.own.get(`${source} ${alias}`);
    return configuration && this.goal(configuration);
  }

  goal(configuration: Configuration): Promise<ProviderGoal> {
    const { request } = configuration.declaration;
    return cached(this.goals, configuration, () =>
      this.configured(configuration).then((found) => this.instance.phase.tree.provider(request, found)),
    );
  }

  /** Its own configuration, else that of an equal request in this module, else whatever the caller gives. */
  configured(configuration: Configuration): Promise<ProviderGoal | undefined> {
    const { name, source, request } = configuration.declaration;
    const own = this.own.get(`${source} ${this.aliasOf(configuration)}`);
    const find = (): Promise<ProviderGoal | undefined> => {
      if (own === configuration) return this.create(configuration);
      return own ? this.configured(own) : this.instance.invocation.provider({ name, request });
    };
    return cached(this.goalsByConfiguration, configuration, () => this.instance.phase.host.failures.guard(find()));
  }

  /** The default handle that a called module inherits: that of an equal request, or of the same name, or the first. */
  inherited({ name, request }: Pick<WantedProvider, "name" | "request">): Configuration | undefined {
    const candidates = [...this.defaults.values()].filter(({ declaration }) => declaration.source === request.source);
    const isNamesake = ({ declaration }: Configuration): boolean => declaration.name === name;
    const equal = candidates.filter(({ declaration }) => isSame(declaration.request, request));
    return equal.find(isNamesake) ?? equal[0] ?? candidates.find(isNamesake) ?? candidates[0];
  }

  private async create(configuration: Configuration): Promise<ProviderGoal> {
    const { declaration, aliased } = configuration;
    const { phase, resolver, invocation } = this.instance;
    const { vars, dependencies: inputs } = await this.instance.requiredInputs();
    const { config, range, request, source } = declaration;
    const compute = async (): Promise<DataSnapshot> =>
      snapshot(typeof config === "function" ? await config(vars) : config);
    const data = aliased?.config ?? (await resolver.user("Error in provider configuration", undefined, compute));
    const { value, dependencies } = await resolver.data(data, aliased?.site);
    const address = { module: invocation.node.path, source, alias: this.aliasOf(configuration) };
    const locate = (): Range => (aliased ? resolver.place(aliased.site) : range);
    return {
      address,
      request,
      dependencies: joinDependencies([dependencies, inputs, (await invocation.prelude()).dependencies]),
      config: async () =>
        decodeArguments(value, (await phase.host.schema(request)).config, formatProvider(address), locate),
      locate,
      isRecorded: true,
    };
  }

  /** An address names a module without its keys, so in a repeated module the alias tells the instances apart. */
  private aliasOf({ declaration, aliased }: Configuration): string | undefined {
    const alias = aliased?.alias ?? defaultAlias(declaration.request);
    const { path } = this.instance.invocation;
    return path.every(({ key }) => key === undefined) ? alias : `${alias ?? "default"}_${digest(formatModule(path))}`;
  }

  private placeOf({ declaration, aliased }: Configuration): DeclaredProvider["range"] {
    return aliased ? this.instance.resolver.place(aliased.site) : declaration.range;
  }
}

function isSame(a: ProviderRequest, b: ProviderRequest): boolean {
  return requestIdentity(a) === requestIdentity(b);
}
