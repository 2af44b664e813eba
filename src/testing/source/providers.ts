// Which of a test's provider blocks the module under test gets.

import { providerKey } from "../../config/declarations.ts";
import { allModules, type ModuleNode } from "../../config/module-node.ts";
import { providerSourceFor, providerSources } from "../../config/requirements.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import type { Scope } from "../../expressions/scope.ts";
import type { TestFile, TestProvider, TestRun } from "../files/declarations.ts";

export type BoundProvider = TestProvider & { readonly source: string; readonly scope: Scope };

/** A program configures its own, and would make its objects elsewhere than the test means. */
export function refuseRealProviders(offered: readonly TestProvider[]): void {
  const real = offered.find(({ mock }) => !mock);
  const detail =
    "A test cannot use a provider block on a module that is or calls a program. Use mock_provider, or variables.";
  if (real) fail("Unsupported test block", detail, real.range);
}

/** Under the names that the module under test knows them by. */
export function offeredProviders(file: Pick<TestFile, "providers">, run: Pick<TestRun, "providers">): TestProvider[] {
  if (run.providers.length === 0) return [...file.providers.values()];
  return run.providers.flatMap(({ inChild: { name, alias }, inParent }) => {
    const provider = file.providers.get(providerKey(inParent));
    return provider ? [{ ...provider, name, alias }] : [];
  });
}

/** Leaves out those that the module has no use for: they are there for other runs, and need not even be installed. */
export function bindProviders(subject: ModuleNode, offered: readonly TestProvider[], scope: Scope): BoundProvider[] {
  const needed = [...providerSources(subject)];
  return offered.flatMap((provider) => {
    const declared = providerSourceFor(subject.module, provider.name, provider.range);
    // Where only a called module names the provider's source, a mock must not be passed over for the real one.
    const source = needed.includes(declared)
      ? declared
      : (needed.find((each) => each.endsWith(`/${provider.name}`)) ?? sourceInPrograms(subject, provider.name));
    return source === undefined ? [] : [{ ...provider, source, scope }];
  });
}

function sourceInPrograms(subject: ModuleNode, name: string): string | undefined {
  const programs = [...allModules(subject)].filter(({ module }) => module.program);
  return programs.flatMap(({ module }) => module.requiredProviders.get(name)?.source ?? [])[0];
}
