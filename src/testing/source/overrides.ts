import type { ProviderAddress } from "../../addresses/provider.ts";
import { formatConfigResource, formatLocalResource, type InstanceAddress } from "../../addresses/resource.ts";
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

type BoundProvider = TestProvider & { readonly source: string; readonly scope: Scope };

/** A module as one run sees it: with the test's providers in place of its own, and with what the test overrides. */
export class TestOverrides {
  readonly root: ModuleNode;
  private readonly providers: readonly BoundProvider[];
  private readonly overrides: ReadonlyMap<string, Override>;

  /** The scope is for the test's provider blocks. */
  constructor(subject: ModuleNode, file: TestFile, run: TestRun, scope: Scope, report: Report) {
    this.overrides = new Map([...file.overrides, ...run.overrides]);
    refuseStandIns(subject, [...this.overrides.values(), ...offeredProviders(file, run)]);
    for (const override of this.overrides.values()) checkOverride(subject, override, report);
    this.providers = bindProviders(subject, offeredProviders(file, run), scope);

    const providers = new Map(subject.module.providers);
    for (const provider of this.providers) providers.set(providerKey(provider), provider);
    this.root = this.withOverriddenModules({ ...subject, module: { ...subject.module, providers } });
  }

  /** The values that the test gives to an object. Undefined if the object is a real one. */
  mockedValues(address: InstanceAddress, { source, alias }: ProviderAddress): Attributes | undefined {
    const name = formatConfigResource(address);
    const mock = this.providers.find((provider) => provider.source === source && provider.alias === alias)?.mock;
    const override = this.overrides.get(name) ?? mock?.overrides.get(name);
    return override?.values ?? (mock && (mock.defaults.get(mockKey(address)) ?? new Map()));
  }

  private withOverriddenModules(node: ModuleNode): ModuleNode {
    const override = this.overrides.get(formatTarget({ module: node.path.map((name) => ({ name, key: undefined })) }));
    if (override) return { ...node, module: hollowModule(node.module, override.values), children: new Map() };
    const children = new Map([...node.children].map(([name, child]) => [name, this.withOverriddenModules(child)]));
    return { ...node, children };
  }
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
    fail(`${module ? "Resource" : "Module"} not found`, `The module under test has no ${formatTarget(target)}.`, range);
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
    checks: new Map(),
    moved: [],
    removed: [],
  };
}
