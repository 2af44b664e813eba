import type { ProviderAddress } from "../../addresses/provider.ts";
import type { InstanceKey } from "../../addresses/resource.ts";
import { formatLocalResource, type InstanceAddress } from "../../addresses/resource.ts";
import type { Target } from "../../addresses/target.ts";
import { formatTarget } from "../../addresses/target.ts";
import {
  type Declared,
  type ModuleConfig,
  type ModuleNode,
  moduleAt,
  type Output,
  providerKey,
} from "../../config/declarations.ts";
import { firstProgram } from "../../config/program.ts";
import { providerRequirements, providerSourceFor } from "../../config/requirements.ts";
import { fail, type Report, warning } from "../../diagnostics/diagnostic.ts";
import type { Scope } from "../../expressions/scope.ts";
import { referencesOf } from "../../sources/hcl/graph/link.ts";
import { didYouMean } from "../../support/suggest.ts";
import { nullValue } from "../../values/value.ts";
import {
  type Attributes,
  mockKey,
  type Override,
  type TestFile,
  type TestProvider,
  type TestRun,
} from "../files/declarations.ts";
import type { MockedObject } from "../mock/values.ts";

type BoundProvider = TestProvider & { readonly source: string; readonly scope: Scope };

/** A module as one run sees it: with the test's providers in place of its own, and with what the test overrides. */
export class TestOverrides {
  readonly root: ModuleNode;
  private readonly providers: readonly BoundProvider[];
  private readonly overrides: ReadonlyMap<string, Override>;
  /** The run's and then the file's. */
  private readonly resourceOverrides: readonly Override[];

  /** The scope is for the test's provider blocks. */
  constructor(
    subject: ModuleNode,
    file: TestFile,
    private readonly run: TestRun,
    scope: Scope,
    report: Report,
  ) {
    this.overrides = new Map([...file.overrides, ...run.overrides]);
    this.resourceOverrides = [run, file].flatMap(({ overrides }) => mostKeysFirst([...overrides.values()]));
    refuseStandIns(subject, [...this.overrides.values(), ...offeredProviders(file, run)]);
    for (const override of this.overrides.values()) checkOverride(subject, override, report);
    this.providers = bindProviders(subject, offeredProviders(file, run), scope);

    const providers = new Map(subject.module.providers);
    for (const provider of this.providers) providers.set(providerKey(provider), provider);
    this.root = this.withOverriddenModules({ ...subject, module: { ...subject.module, providers } });
  }

  /** How the test mocks an object. Undefined if the object is a real one. */
  mockedValues(address: InstanceAddress, { source, alias }: ProviderAddress): MockedObject | undefined {
    const { dialect } = this.root.module;
    const mock = this.providers.find((provider) => provider.source === source && provider.alias === alias)?.mock;
    const own = this.resourceOverrides.filter(({ target }) => covers(target, address));
    const inMock = [...(mock?.overrides.values() ?? [])].filter(({ target }) => covers(target, address));
    const ranked = [...own, ...mostKeysFirst(inMock)];
    const [override] = dialect.overridesRankBy === "keys" ? mostKeysFirst(ranked) : ranked;
    if (!override && !mock) return undefined;
    const given = override ?? mock?.defaults.get(mockKey(address));
    // An override outside the mock_provider block does not take that block's override_during.
    const inherited = override && own.includes(override) ? undefined : mock?.during;
    const during = given?.during ?? inherited ?? dialect.mocksKnownDuring;
    return {
      values: given?.values ?? new Map(),
      during,
      isOverridden: override !== undefined,
      run: this.run.name,
      dialect,
    };
  }

  private withOverriddenModules(node: ModuleNode): ModuleNode {
    const override = this.overrides.get(formatTarget({ module: node.path.map((name) => ({ name, key: undefined })) }));
    if (override) return { ...node, module: hollowModule(node.module, override.values), children: new Map() };
    const children = new Map([...node.children].map(([name, child]) => [name, this.withOverriddenModules(child)]));
    return { ...node, module: this.withoutMockedActions(node.module), children };
  }

  /** A mock touches nothing, so no trigger runs an action of a provider that is mocked under any alias. */
  private withoutMockedActions(module: ModuleConfig): ModuleConfig {
    if (module.actions.size === 0) return module;
    const isMocked = ({ action }: { action: string }): boolean =>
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

function covers({ module, resource }: Target, address: InstanceAddress): boolean {
  const fits = (key: InstanceKey, actual: InstanceKey): boolean => key === undefined || key === actual;
  if (!resource || module.length !== address.module.length) return false;
  const isInModule = address.module.every(
    ({ name, key }, depth) => name === module[depth]?.name && fits(module[depth].key, key),
  );
  return (
    isInModule && formatLocalResource(resource) === formatLocalResource(address) && fits(resource.key, address.key)
  );
}

function mostKeysFirst(overrides: readonly Override[]): Override[] {
  const keysOf = ({ target: { module, resource } }: Override): number =>
    [...module, resource].filter((step) => step?.key !== undefined).length;
  return overrides.toSorted((a, b) => keysOf(b) - keysOf(a));
}

/** A program has providers of its own, and would make real objects where the test means mocked ones. */
function refuseStandIns(subject: ModuleNode, [first]: readonly Declared[]): void {
  if (!first || !firstProgram(subject)) return;
  const detail = "A test cannot use provider, mock_provider or override blocks on a module that is or calls a program.";
  fail("Unsupported test block", detail, first.range);
}

/** Under the names that the module under test knows them by. */
function offeredProviders(file: TestFile, run: TestRun): TestProvider[] {
  if (run.providers.length === 0) return [...file.providers.values()];
  return run.providers.flatMap(({ inChild: { name, alias }, inParent }) => {
    const provider = file.providers.get(providerKey(inParent));
    return provider ? [{ ...provider, name, alias }] : [];
  });
}

/** Leaves out those that the module has no use for: they are there for other runs, and need not even be installed. */
function bindProviders(subject: ModuleNode, offered: readonly TestProvider[], scope: Scope): BoundProvider[] {
  const needed = [...providerRequirements(subject).keys()];
  return offered.flatMap((provider) => {
    const declared = providerSourceFor(subject.module, provider.name, provider.range);
    // Where only a called module names the provider's source, a mock must not be passed over for the real one.
    const source = needed.includes(declared) ? declared : needed.find((each) => each.endsWith(`/${provider.name}`));
    return source === undefined ? [] : [{ ...provider, source, scope }];
  });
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

/** Takes the same arguments, declares nothing, and has constant outputs. */
function hollowModule(module: ModuleConfig, values: Attributes): ModuleConfig {
  const outputs = [...module.outputs].map(([name, output]): [string, Output] => {
    const { range } = output.expression;
    const value = values.get(name) ?? nullValue();
    return [name, { ...output, expression: { kind: "literal", value, range }, dependsOn: [], preconditions: [] }];
  });
  const variables = [...module.variables].map(([name, variable]) => {
    const validations = variable.validations.filter(({ condition, errorMessage }) =>
      referencesOf([condition, errorMessage]).every(({ root }) => root === "var"),
    );
    return [name, { ...variable, validations }] as const;
  });
  return {
    ...module,
    variables: new Map(variables),
    outputs: new Map(outputs),
    providers: new Map(),
    locals: new Map(),
    calls: new Map(),
    resources: new Map(),
    actions: new Map(),
    checks: new Map(),
    moved: [],
    removed: [],
  };
}
