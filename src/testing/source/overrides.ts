import type { ProviderAddress } from "../../addresses/provider.ts";
import { formatLocalResource, type InstanceAddress, type ModulePath } from "../../addresses/resource.ts";
import { formatTarget, type Target } from "../../addresses/target.ts";
import { type ModuleConfig, providerKey } from "../../config/declarations.ts";
import { type ModuleNode, moduleAt } from "../../config/module-node.ts";
import { firstProgram } from "../../config/program.ts";
import { type Diagnostic, fail, type Report, warning } from "../../diagnostics/diagnostic.ts";
import { covers } from "../../engine/selection.ts";
import type { Scope } from "../../expressions/scope.ts";
import { memoize } from "../../support/memoize.ts";
import { didYouMean } from "../../support/suggest.ts";
import { mockKey, type Override, type TestFile, type TestRun } from "../files/declarations.ts";
import type { MockedObject } from "../mock/values.ts";
import { hollowModule } from "./hollow-module.ts";
import { type BoundProvider, bindProviders, offeredProviders, refuseRealProviders } from "./providers.ts";

/** A module as one run sees it: with the test's providers in place of its own, and with what the test overrides. */
export class TestOverrides {
  readonly root: ModuleNode;
  private readonly providers: readonly BoundProvider[];
  private readonly overrides: ReadonlyMap<string, Override>;
  /** The run's and then the file's. */
  private readonly ranked: readonly Override[];
  /** Those of modules whose targets have keys, the one with the most first. */
  private readonly instanceOverrides: readonly Override[];
  private readonly hasPrograms: boolean;
  /** Overrides of what only a program could declare, until it has. */
  private readonly unseen = new Set<Override>();

  /** The scope is for the test's provider blocks. */
  constructor(
    subject: ModuleNode,
    file: Pick<TestFile, "overrides" | "providers">,
    private readonly run: Pick<TestRun, "name" | "overrides" | "providers"> & { readonly mocksEverything?: boolean },
    scope: Scope,
    report: Report,
  ) {
    this.overrides = new Map([...file.overrides, ...run.overrides]);
    this.ranked = [run, file].flatMap(({ overrides }) => mostKeysFirst([...overrides.values()]));
    this.instanceOverrides = mostKeysFirst(this.ranked).filter(
      ({ target }) => !target.resource && target.module.some(({ key }) => key !== undefined),
    );
    this.hasPrograms = firstProgram(subject) !== undefined;
    if (this.hasPrograms) refuseRealProviders(offeredProviders(file, run));
    for (const override of this.overrides.values()) {
      if (leadsIntoProgram(subject, override.target)) this.unseen.add(override);
      else checkOverride(subject, override, report);
    }
    this.providers = bindProviders(subject, offeredProviders(file, run), scope);

    const providers = new Map(subject.module.providers);
    for (const provider of this.providers) providers.set(providerKey(provider), provider);
    this.root = this.withOverriddenModules({ ...subject, module: { ...subject.module, providers } });
  }

  /** How the test mocks an object. Undefined if the object is a real one. */
  mockedValues(address: InstanceAddress, provider: ProviderAddress): MockedObject | undefined {
    const { dialect } = this.root.module;
    const mock = this.providerFor(provider)?.mock;
    const applies = ({ target }: Override): boolean => target.resource !== undefined && covers(target, address);
    const own = this.ranked.filter(applies);
    for (const override of own) this.unseen.delete(override);
    const inMock = [...(mock?.overrides.values() ?? [])].filter(applies);
    const ranked = [...own, ...mostKeysFirst(inMock)];
    const [override] = dialect.overridesRankBy === "keys" ? mostKeysFirst(ranked) : ranked;
    if (!override && !mock) return undefined;
    const given = override ?? mock?.defaults.get(mockKey(address));
    // A mock_provider's override_during is for the blocks inside it. It makes no other object known any sooner.
    const inherits = override ? !own.includes(override) : given !== undefined || mock?.during === "apply";
    const inherited = inherits ? mock?.during : undefined;
    const during = given?.during ?? inherited ?? dialect.mocksKnownDuring;
    return {
      values: given?.values ?? new Map(),
      during,
      isOverridden: override !== undefined,
      run: this.run.name,
      dialect,
    };
  }

  readonly isMocked = (provider: ProviderAddress): boolean =>
    this.run.mocksEverything ?? this.providerFor(provider)?.mock !== undefined;

  /** For when a plan has run every program. */
  unmatched(severity: Diagnostic["severity"]): Diagnostic[] {
    return [...this.unseen].map(({ target, range }) => {
      const detail = `The program declares no ${formatTarget(target)}${target.resource ? "" : " that is a module call"}.`;
      return { severity, summary: "Override matches nothing", detail, range };
    });
  }

  /** A program makes up aliases for its versions and repeated modules, so a block without one stands for them all. */
  private providerFor({ source, alias }: ProviderAddress): BoundProvider | undefined {
    const candidates = this.providers.filter((provider) => provider.source === source);
    const named = candidates.find((provider) => provider.alias === alias);
    if (named || !this.hasPrograms) return named;
    const isStem = ({ alias: stem }: BoundProvider): boolean =>
      ["_", "--"].some((joint) => alias?.startsWith(stem + joint));
    return candidates.find(isStem) ?? candidates.find((provider) => provider.alias === undefined);
  }

  readonly withOverriddenModules = memoize((node: ModuleNode): ModuleNode => {
    const override = this.overrides.get(formatTarget({ module: node.path.map((name) => ({ name, key: undefined })) }));
    if (override) return this.hollowed(override)(node);
    // Its calls get their names as it runs.
    if (node.module.program) return node;
    const children = new Map([...node.children].map(([name, child]) => [name, this.withOverriddenModules(child)]));
    return { ...node, module: this.withoutMockedActions(node.module), children };
  });

  /** An override without keys has replaced the module for all its instances already. */
  readonly standInFor = (node: ModuleNode, path: ModulePath): ModuleNode | undefined => {
    const override = this.instanceOverrides.find(({ target }) => namesModule(target, path));
    return override && this.hollowed(override)(node);
  };

  private readonly hollowed = memoize((override: Override) => {
    this.unseen.delete(override);
    return memoize((node: ModuleNode) => ({
      ...node,
      module: hollowModule(node.module, override),
      children: new Map(),
    }));
  });

  /** A mock touches nothing, so no trigger runs an action of a provider that is mocked under any alias. */
  private withoutMockedActions(module: ModuleConfig): ModuleConfig {
    if (module.actions.size === 0) return module;
    const isMocked = ({ action }: { action: string }): boolean =>
      this.run.mocksEverything ??
      this.providers.some(({ mock, source }) => mock && source === module.actions.get(action)?.providerSource);
    const resources = [...module.resources].map(([key, resource]) => {
      const actionTriggers = resource.actionTriggers.map((trigger) => ({
        ...trigger,
        actions: trigger.actions.filter((each) => !isMocked(each)),
      }));
      return [key, { ...resource, actionTriggers }] as const;
    });
    return { ...module, resources: new Map(resources) };
  }
}

/** A step without a key stands for every instance. */
function namesModule({ module }: Target, path: ModulePath): boolean {
  const fits = ({ name, key }: ModulePath[number], depth: number): boolean =>
    name === path[depth]?.name && (key === undefined || key === path[depth].key);
  return module.length === path.length && module.every(fits);
}

function mostKeysFirst(overrides: readonly Override[]): Override[] {
  const keysOf = ({ target: { module, resource } }: Override): number =>
    [...module, resource].filter((step) => step?.key !== undefined).length;
  return overrides.toSorted((a, b) => keysOf(b) - keysOf(a));
}

function leadsIntoProgram(subject: ModuleNode, { module }: Target): boolean {
  const names = module.map(({ name }) => name);
  return [...names.keys(), names.length].some((depth) => moduleAt(subject, names.slice(0, depth))?.module.program);
}

function checkOverride(subject: ModuleNode, { target, values, range }: Override, report: Report): void {
  const names = target.module.map(({ name }) => name);
  const module = moduleAt(subject, names)?.module;
  const { resource } = target;
  if (!module || (resource && !module.resources.has(formatLocalResource(resource)))) {
    const summary = `${module ? "Resource" : "Module"} not found`;
    const detail = `The module under test has no ${formatTarget(target)}.`;
    if (subject.module.dialect.hasStrictMocks) fail(summary, detail, range);
    report(warning(summary, detail, range));
    return;
  }
  for (const name of resource ? [] : values.keys()) {
    if (module.outputs.has(name)) continue;
    const detail = `${formatTarget(target)} has no output "${name}".${didYouMean(name, module.outputs.keys())}`;
    report(warning("Output not found", detail, range));
  }
}
