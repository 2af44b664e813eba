import { fail } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { ON_DEMAND, PLANNING } from "../../engine/purpose.ts";
import { EVERYTHING } from "../../engine/selection.ts";
import type { Host, Move, ProviderGoal } from "../../engine/source.ts";
import type { ProviderRequest } from "../../providers/provider.ts";
import { requestIdentity } from "../../providers/request-name.ts";
import type { State } from "../../state/state.ts";
import { findCycle } from "../../support/cycles.ts";
import { cached } from "../../support/memoize.ts";
import { compareStrings } from "../../values/order.ts";
import type { Dependencies, Invocation, Language, ModuleRun } from "./module.ts";
import type { SourceOptions } from "./options.ts";
import { borrowed, unconfigured } from "./providers.ts";
import { Selector } from "./selector.ts";

/** Gives what runs the modules of a language in one phase. What it keeps itself serves every phase. */
export type LanguageFactory = (tree: ModuleTree) => Language;

/** What all the modules of a configuration share for one phase. */
export class ModuleTree {
  readonly selector: Selector;
  readonly languages: ReadonlyMap<string, Language>;
  /** Every instance that has been invoked, the root first. */
  readonly runs: ModuleRun[] = [];
  /** The moves of the modules that only running brings to light. */
  readonly moves: ((state: State) => readonly Move[])[] = [];
  /** The run of the whole tree, unless only what is asked for is evaluated. */
  running: Promise<unknown> | undefined;
  /** By resource, over all of its instances, for those that no static graph covers. */
  private readonly traced = new Map<string, Set<string>>();
  private readonly places = new Map<string, () => Range>();
  private readonly unconfigured = new Map<string, ProviderGoal>();
  private expectsLateSecrets = false;

  constructor(
    readonly host: Host,
    readonly options: SourceOptions,
    factories: Readonly<Record<string, LanguageFactory>>,
  ) {
    // The engine chooses what a destroy takes, and its providers may need any value.
    this.selector = new Selector(ON_DEMAND.has(host.purpose) ? EVERYTHING : host.selection);
    this.languages = new Map(Object.entries(factories).map(([name, factory]) => [name, factory(this)]));
  }

  invoke(asked: Invocation): ModuleRun {
    const standIn = this.options.standInFor?.(asked.node, asked.path);
    const invocation = standIn ? { ...asked, node: standIn } : asked;
    const { module, caller } = invocation.node;
    const language =
      this.languages.get(module.program?.kind ?? "hcl") ??
      fail("Unsupported module", `${module.files.join()} can only be a root module.`, caller?.call.range);
    const run = language.invoke(invocation);
    this.runs.push(run);
    return run;
  }

  /** The provider for a request, with the configuration that it inherits. All who inherit none share one. */
  provider(request: ProviderRequest, inherited: ProviderGoal | undefined): ProviderGoal {
    if (inherited) return borrowed(this.host, request, inherited);
    const key = requestIdentity(request);
    return cached(this.unconfigured, key, () => unconfigured(this.host, request));
  }

  /**
   * Some plain value may become sensitive after it has been used, so text that can wait does. An apply need not wait:
   * what it adds to its plan is made by providers, and is noted as it comes.
   */
  expectLateSecrets(): void {
    if (this.expectsLateSecrets || !this.running || !PLANNING.has(this.host.purpose)) return;
    this.expectsLateSecrets = true;
    // Whoever awaits the run hears of its failure.
    this.options.secrets?.underEmbargo(this.running).catch(() => undefined);
  }

  trace(resource: string, dependencies: Dependencies, place: () => Range): void {
    const known = cached(this.traced, resource, () => new Set());
    for (const dependency of dependencies) known.add(dependency);
    this.places.set(resource, place);
  }

  /** Undefined unless an instance of the resource has been registered. */
  tracedDependencies(resource: string): Dependencies | undefined {
    const traced = this.traced.get(resource);
    return traced && [...traced].sort(compareStrings);
  }

  refuseLoops(): void {
    const [first, ...others] = findCycle(this.traced.keys(), (name) => this.traced.get(name) ?? []) ?? [];
    if (first === undefined) return;
    const way = others.length > 0 ? `, by way of ${others.join(", ")}` : "";
    const detail =
      `An instance of ${first} depends on another instance of it${way}. State records dependencies without keys, ` +
      "so nothing could delete these in a safe order. Give them different names in place of different keys.";
    fail("Instances depend on each other", detail, this.places.get(first)?.());
  }
}
