import { formatConfigResource, formatInstance, formatLocalResource } from "../../../addresses/resource.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import type { Range } from "../../../diagnostics/range.ts";
import { actionOf } from "../../../engine/outcome.ts";
import { APPLYING, ON_DEMAND } from "../../../engine/purpose.ts";
import { resourceSchemaOf } from "../../../engine/resource-schema.ts";
import type { Goal, Outcome, ProviderGoal, Removal } from "../../../engine/source.ts";
import { type BlockSchema, blockType } from "../../../providers/schema.ts";
import { addToGroup } from "../../../support/groups.ts";
import { didYouMean } from "../../../support/suggest.ts";
import { tryConvert } from "../../../values/convert.ts";
import { stringType } from "../../../values/type.ts";
import { childAt, isSequence, type Value } from "../../../values/value.ts";
import type { DeclaredRemoval, RemovalTarget } from "../../tree/module.ts";
import { type Dependencies, joinDependencies, type Traced } from "../../tree/module.ts";
import { deletionReason } from "../../tree/removals.ts";
import { shapeOfKey } from "../../tree/shape.ts";
import { triggersReplacement } from "../../tree/triggers.ts";
import { originsOf, type Recipe } from "../output.ts";
import { decodeArguments } from "./arguments.ts";
import type { DeclarationScope, DeclaredCondition, DeclaredResource } from "./declarations.ts";
import { registerImport } from "./imports.ts";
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
export class ProgramResources {
  readonly firedTriggers = new Map<DeclaredResource, DeclaredResource["triggers"][number][]>();
  private readonly registered = new Map<DeclaredResource, Promise<Registered>>();

  constructor(
    private readonly instance: ProgramInstance,
    private readonly providers: ModuleProviders,
  ) {}

  /** Gives the resource's Output. */
  declare(scope: DeclarationScope, resource: DeclaredResource): unknown {
    return this.instance.declarations.addResource(scope, resource, { get: () => this.register(resource) });
  }

  register(resource: DeclaredResource): Promise<Registered> {
    const known = this.registered.get(resource);
    if (known) return known;
    const registered = this.instance.phase.host.failures.guard(this.registerOnce(resource));
    this.registered.set(resource, registered);
    // Where the postconditions are not tried, something else may still be waiting for `self`.
    const self = resource.postconditions?.self;
    if (self) void Promise.allSettled([registered]).then(() => self.supply(registered));
    return registered;
  }

  isRegistered(resource: DeclaredResource): boolean {
    return this.registered.has(resource);
  }

  /** As in HCL, an instance that is gone goes by what its resource still says. */
  async removal(
    { address, provider: recorded }: RemovalTarget,
    scope: DeclarationScope | undefined,
  ): Promise<DeclaredRemoval> {
    const { declarations, resolver, phase } = this.instance;
    const name = formatLocalResource(address);
    const declared = scope?.resources.get(name, address.key);
    if (!recorded) return declared ? this.destination(declared) : {};
    if (APPLYING.has(phase.host.purpose)) return {};
    const resource = declared ?? scope?.resources.first(name);
    if (!resource) {
      const protector = scope ? undefined : declarations.protectedSibling(address);
      return protector ? { preventDestroy: true, locate: () => resolver.place(protector.site) } : {};
    }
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
  private async destination(resource: DeclaredResource): Promise<Partial<Removal>> {
    const { address, args, site } = resource;
    const { provider, block, place } = await this.prepare(resource);
    const { value } = await this.instance.resolver.data(args, site);
    if (resource.wantsCode) return { provider, locate: place };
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
    const { phase, resolver, fingerprints } = this.instance;
    const { host } = phase;
    const { address, site, createBeforeDestroy, preventDestroy, ignoreChanges } = resource;
    const prelude = await this.instance.prelude();
    const { provider, block, place } = await this.prepare(resource);
    checkNames(resource, block, place);
    const args = await resolver.data(resource.args, site);
    const explicit = await this.instance.dependenciesOf(resource.dependsOn);
    const triggers: Registered[] = [];
    for (const trigger of resource.triggers) {
      const watched = await this.register(trigger.resource);
      triggers.push(watched);
      if (triggersReplacement(watched.outcome, partAt(trigger.steps)))
        addToGroup(this.firedTriggers, resource, trigger);
    }

    const lists = [args, provider, prelude, ...triggers].map((each) => each.dependencies);
    const checked = await this.behindConditions(resource);
    const dependencies = joinDependencies([...lists, explicit, resource.afterReads, checked]);
    phase.tree.trace(formatConfigResource(address), dependencies, place);
    const skipped = phase.tree.selector.excludes(address, dependencies);
    const isPlanning = host.purpose === "plan" && !skipped;
    if (host.purpose === "validate" && !phase.validated.has(provider)) {
      phase.validated.add(provider);
      await host.failures.settle([host.validateProvider(provider)]);
    }
    if (host.purpose === "apply") fingerprints.compareLate(resource, args.value);
    const isTried = !skipped && !ON_DEMAND.has(host.purpose);
    if (isTried && resource.preconditions.length > 0)
      await this.instance.conditions.tryResource(resource, "precondition");
    const goal: Goal = {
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
        address.mode === "managed"
          ? undefined
          : joinDependencies([this.referredTo(resource), explicit, prelude.waitFor]),
      replaceTriggered: isPlanning && this.firedTriggers.has(resource),
      importId:
        isPlanning && resource.importId
          ? importIdOf((await resolver.data(resource.importId, site)).value, place)
          : undefined,
      verify: isTried && resource.postconditions ? (outcome) => this.verify(resource, outcome) : undefined,
    };
    const outcome = await (resource.wantsCode
      ? registerImport(phase.tree, goal, resource, block)
      : host.register(goal));
    const action = actionOf(outcome);
    if (isPlanning && action !== "no-op" && address.mode === "managed") {
      fingerprints.noteResource(resource, args.value, block, action === "update" ? ignoredArguments(resource) : []);
    }
    return {
      value: outcome.value,
      outcome,
      dependencies: joinDependencies([dependencies, [formatConfigResource(address)]]),
    };
  }

  private verify(resource: DeclaredResource, { value }: Outcome): Promise<void> {
    resource.postconditions?.self.supply(Promise.resolve({ value, dependencies: [] }));
    return this.instance.conditions.tryResource(resource, "postcondition");
  }

  private behindConditions({ preconditions, postconditions }: DeclaredResource): Promise<Dependencies> | Dependencies {
    if (preconditions.length === 0 && !postconditions) return [];
    const partsOf = ({ condition, message }: DeclaredCondition): Recipe[] => [...condition.parts, ...message.parts];
    // A computation may need the resource itself, so for those only what they start from counts.
    const others = originsOf(postconditions?.conditions.flatMap(partsOf) ?? []).filter(
      (origin) => origin !== postconditions?.self && !origin.parts,
    );
    return this.instance.dependenciesOf([...preconditions.flatMap(partsOf), ...others]);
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

function ignoredArguments({ ignoreChanges }: DeclaredResource): unknown[] {
  return ignoreChanges === "all" ? [] : (ignoreChanges ?? []).map(([name]) => name);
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
