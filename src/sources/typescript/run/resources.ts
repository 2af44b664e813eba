import {
  formatConfigResource,
  formatInstance,
  formatLocalResource,
  type InstanceAddress,
} from "../../../addresses/resource.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import type { Range } from "../../../diagnostics/range.ts";
import { actionOf } from "../../../engine/outcome.ts";
import { APPLYING } from "../../../engine/purpose.ts";
import type { Outcome, ProviderGoal, Removal } from "../../../engine/source.ts";
import { type BlockSchema, blockType } from "../../../providers/schema.ts";
import { didYouMean } from "../../../support/suggest.ts";
import { tryConvert } from "../../../values/convert.ts";
import { stringType } from "../../../values/type.ts";
import { childAt, isSequence, type Value } from "../../../values/value.ts";
import type { DeclaredRemoval, RemovalTarget } from "../../tree/module.ts";
import { type Dependencies, joinDependencies, type Traced } from "../../tree/module.ts";
import { deletionReason } from "../../tree/removals.ts";
import { resourceSchemaOf } from "../../tree/resource-schema.ts";
import { shapeOfKey } from "../../tree/shape.ts";
import { triggersReplacement } from "../../tree/triggers.ts";
import { originsOf } from "../output.ts";
import { decodeArguments } from "./arguments.ts";
import type { DeclaredResource } from "./declarations.ts";
import type { ModuleProviders } from "./module-providers.ts";
import type { ProgramInstance } from "./program-instance.ts";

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
  /** Those that are to change, or have changed. */
  readonly changed: DeclaredResource[] = [];
  private readonly registered = new Map<DeclaredResource, Promise<Registered>>();

  constructor(
    private readonly instance: ProgramInstance,
    private readonly providers: ModuleProviders,
  ) {}

  register(resource: DeclaredResource): Promise<Registered> {
    const registered =
      this.registered.get(resource) ?? this.instance.phase.host.failures.guard(this.registerOnce(resource));
    this.registered.set(resource, registered);
    return registered;
  }

  isRegistered(resource: DeclaredResource): boolean {
    return this.registered.has(resource);
  }

  /** As in HCL, an instance that is gone goes by what its resource still says. */
  async removal({ address, provider: recorded }: RemovalTarget): Promise<DeclaredRemoval> {
    const { declarations, resolver, phase } = this.instance;
    if (!recorded) return this.destination(address);
    const resource = declarations.resourceAt(address) ?? declarations.resources.first(formatLocalResource(address));
    if (!resource || APPLYING.has(phase.host.purpose)) return {};
    const { provider, preventDestroy, site } = resource;
    const reason = deletionReason(address.key, shapeOfKey(resource.address.key));
    return {
      provider: await this.providers.goal(provider),
      preventDestroy,
      reason,
      locate: () => resolver.place(site),
    };
  }

  /** What an object that is being imported needs. Its arguments tell what in it is sensitive. */
  private async destination(address: InstanceAddress): Promise<Partial<Removal>> {
    const resource = this.instance.declarations.resourceAt(address);
    if (!resource) return {};
    const { args, site } = resource;
    const { provider, block, place } = await this.prepare(resource);
    const { value } = await this.instance.resolver.data(args, site);
    return { provider, locate: place, config: decodeArguments(value, block, formatInstance(address), place) };
  }

  private async prepare({ address, provider: configuration, site }: DeclaredResource): Promise<Prepared> {
    const { phase, resolver } = this.instance;
    const place = (): Range => resolver.place(site);
    const provider = await this.providers.goal(configuration);
    const wanted = { mode: address.mode, type: address.type, providerSource: provider.request.source };
    const { block } = resourceSchemaOf(await phase.host.schema(provider.request), wanted, place);
    return { provider, block, place };
  }

  private async registerOnce(resource: DeclaredResource): Promise<Registered> {
    const { phase, resolver } = this.instance;
    const { host } = phase;
    const { address, site, createBeforeDestroy, preventDestroy, ignoreChanges } = resource;
    const prelude = await this.instance.prelude();
    const { provider, block, place } = await this.prepare(resource);
    checkNames(resource, block, place);
    const args = await resolver.data(resource.args, site);
    const explicit = await this.instance.dependenciesOf(resource.dependsOn);
    const triggers: Registered[] = [];
    let isTriggered = false;
    for (const trigger of resource.triggers) {
      const watched = await this.register(trigger.resource);
      triggers.push(watched);
      isTriggered ||= triggersReplacement(watched.outcome, partAt(trigger.steps));
    }

    const lists = [args, provider, prelude, ...triggers].map((each) => each.dependencies);
    const dependencies = joinDependencies([...lists, explicit]);
    phase.tree.trace(formatConfigResource(address), dependencies, place);
    const skipped = phase.tree.selector.excludes(address, dependencies);
    const isPlanning = host.purpose === "plan" && !skipped;
    if (host.purpose === "validate" && !phase.validated.has(provider)) {
      phase.validated.add(provider);
      await host.failures.settle([host.validateProvider(provider)]);
    }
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
      replaceTriggered: isPlanning && isTriggered,
      importId:
        isPlanning && resource.importId
          ? importIdOf((await resolver.data(resource.importId, site)).value, place)
          : undefined,
    });
    if (actionOf(outcome) !== "no-op") this.changed.push(resource);
    return {
      value: outcome.value,
      outcome,
      dependencies: joinDependencies([dependencies, [formatConfigResource(address)]]),
    };
  }

  private referredTo({ args }: DeclaredResource): Dependencies {
    return originsOf(args.parts).flatMap((origin) => {
      const declared = this.instance.declarations.origins.get(origin);
      return declared && "address" in declared ? [formatInstance(declared.address)] : [];
    });
  }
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

function partAt(steps: readonly string[]): ((object: Value) => Value | undefined) | undefined {
  if (steps.length === 0) return undefined;
  return (object) =>
    steps.reduce<Value | undefined>(
      (value, step) => value && childAt(value, isSequence(value) ? Number(step) : step),
      object,
    );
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
