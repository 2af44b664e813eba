import {
  formatConfigResource,
  formatInstance,
  formatLocalResource,
  type InstanceAddress,
} from "../../../addresses/resource.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import type { Range } from "../../../diagnostics/range.ts";
import { isReplace } from "../../../engine/actions.ts";
import { actionOf } from "../../../engine/outcome.ts";
import type { Reason } from "../../../engine/plan.ts";
import type { Outcome, ProviderGoal, Removal } from "../../../engine/source.ts";
import { type BlockSchema, blockType } from "../../../providers/schema.ts";
import { didYouMean } from "../../../support/suggest.ts";
import { tryConvert } from "../../../values/convert.ts";
import { identical } from "../../../values/equality.ts";
import { stringType } from "../../../values/type.ts";
import { childAt, isSequence, type Value } from "../../../values/value.ts";
import { type Dependencies, joinDependencies, type Traced } from "../../nesting.ts";
import { resourceSchemaOf } from "../../resource-schema.ts";
import { originsOf } from "../output.ts";
import { decodeArguments } from "./arguments.ts";
import type { DeclaredResource } from "./declarations.ts";
import type { ProgramRun } from "./program-run.ts";

interface Prepared {
  readonly provider: ProviderGoal;
  readonly block: BlockSchema;
  place(): Range;
}

interface Registered extends Traced {
  readonly outcome: Outcome;
}

/** Hands the resources of one instance of a program to the engine, each when it is first needed. */
export class Resources {
  /** Those that have been planned or applied, and not passed over. */
  readonly selected = new Set<DeclaredResource>();
  private readonly registered = new Map<DeclaredResource, Promise<Registered>>();

  constructor(private readonly run: ProgramRun) {}

  register(resource: DeclaredResource): Promise<Registered> {
    const registered = this.registered.get(resource) ?? this.run.phase.host.failures.guard(this.registerOnce(resource));
    this.registered.set(resource, registered);
    return registered;
  }

  /** As in HCL, an instance that is gone goes by what its resource still says. */
  async removal(address: InstanceAddress): Promise<Partial<Removal>> {
    const { declarations, providers, resolver } = this.run;
    const resource = declarations.resourceAt(address) ?? declarations.resources.first(formatLocalResource(address));
    if (!resource) return {};
    const { provider, preventDestroy, site } = resource;
    const reason = reasonFor(address, resource.address);
    return { provider: await providers.goal(provider), preventDestroy, reason, locate: () => resolver.place(site) };
  }

  /** What an object that is being imported needs. Its arguments tell what in it is sensitive. */
  async destination(address: InstanceAddress): Promise<Partial<Removal>> {
    const resource = this.run.declarations.resourceAt(address);
    if (!resource) return {};
    const { args, site } = resource;
    const { provider, block, place } = await this.prepare(resource);
    const { value } = await this.run.resolver.data(args, site);
    return { provider, locate: place, config: decodeArguments(value, block, formatInstance(address), place) };
  }

  private async prepare({ address, provider: configuration, site }: DeclaredResource): Promise<Prepared> {
    const { phase, resolver, providers } = this.run;
    const place = (): Range => resolver.place(site);
    const provider = await providers.goal(configuration);
    const wanted = { mode: address.mode, type: address.type, providerSource: provider.request.source };
    const { block } = resourceSchemaOf(await phase.host.schema(provider.request), wanted, place);
    return { provider, block, place };
  }

  private async registerOnce(resource: DeclaredResource): Promise<Registered> {
    const { phase, resolver } = this.run;
    const { host } = phase;
    const { address, site, createBeforeDestroy, preventDestroy, ignoreChanges } = resource;
    const prelude = await this.run.prelude();
    const { provider, block, place } = await this.prepare(resource);
    checkNames(resource, block, place);
    const args = await resolver.data(resource.args, site);
    const explicit = await this.run.dependenciesOf(resource.dependsOn);
    const triggers: Registered[] = [];
    for (const trigger of resource.triggers) triggers.push(await this.register(trigger.resource));

    const lists = [args, provider, prelude, ...triggers].map((each) => each.dependencies);
    const dependencies = joinDependencies([...lists, explicit]);
    const skipped = phase.isExcluded(address, dependencies);
    const isPlanning = host.purpose === "plan" && !skipped;
    if (!skipped) this.selected.add(resource);
    if (host.purpose === "validate") phase.toValidate.add(provider);
    const outcome = await host.register({
      address,
      provider,
      dependencies,
      skipped,
      createBeforeDestroy,
      preventDestroy,
      ignoreChanges,
      config: async () => decodeArguments(args.value, block, formatInstance(address), place),
      locate: place,
      waitFor:
        address.mode === "data" ? joinDependencies([this.referredTo(resource), explicit, prelude.waitFor]) : undefined,
      replaceTriggered:
        isPlanning && resource.triggers.some(({ steps }, index) => hasChanged(triggers[index]?.outcome, steps)),
      importId:
        isPlanning && resource.importId
          ? importIdOf((await resolver.data(resource.importId, site)).value, place)
          : undefined,
    });
    if (actionOf(outcome) !== "no-op") this.run.contribute(resource.args.parts);
    return {
      value: outcome.value,
      outcome,
      dependencies: joinDependencies([dependencies, [formatConfigResource(address)]]),
    };
  }

  private referredTo({ args }: DeclaredResource): Dependencies {
    return originsOf(args.parts).flatMap((origin) => {
      const declared = this.run.declarations.origins.get(origin);
      return declared && "address" in declared ? [formatConfigResource(declared.address)] : [];
    });
  }
}

function reasonFor({ key }: InstanceAddress, declared: InstanceAddress): Reason {
  if (typeof key !== typeof declared.key) return "delete_because_wrong_repetition";
  return typeof key === "number" ? "delete_because_count_index" : "delete_because_each_key";
}

/** A misspelt name in `ignoreChanges` would let through the very change that it is there to hold back. */
function checkNames({ ignoreChanges, address }: DeclaredResource, block: BlockSchema, place: () => Range): void {
  const { attributes } = blockType(block);
  for (const [name] of ignoreChanges === "all" ? [] : (ignoreChanges ?? [])) {
    if (attributes.has(String(name))) continue;
    const advice = didYouMean(String(name), attributes.keys());
    fail(
      "Unsupported attribute",
      `ignoreChanges names "${name}", which ${address.type} does not have.${advice}`,
      place(),
    );
  }
}

function hasChanged(outcome: Outcome | undefined, steps: readonly string[]): boolean {
  if (outcome?.status !== "planned" || (outcome.action !== "update" && !isReplace(outcome.action))) return false;
  const follow = (start: Value): Value | undefined =>
    steps.reduce<Value | undefined>(
      (value, step) => value && childAt(value, isSequence(value) ? Number(step) : step),
      start,
    );
  const [old, now] = [follow(outcome.before), follow(outcome.value)];
  return steps.length === 0 || (old && now ? !identical(old, now) : old !== now);
}

function importIdOf(given: Value, place: () => Range): string {
  const id = tryConvert(given, stringType);
  if ("kind" in id && id.kind === "string" && id.marks === 0 && id.value !== "") return id.value;
  return fail(
    "Invalid import id argument",
    "importId must be a string that is known while planning, and is not empty or sensitive.",
    place(),
  );
}
