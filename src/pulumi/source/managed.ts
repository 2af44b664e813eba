import { formatInstance } from "../../addresses/resource.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { type Action, does, isReplace } from "../../engine/actions.ts";
import { BLOCKED } from "../../engine/failures.ts";
import { actionOf } from "../../engine/outcome.ts";
import { APPLYING, BUILDING, ON_DEMAND } from "../../engine/purpose.ts";
import { admits } from "../../engine/selection.ts";
import type { Outcome, ProviderGoal } from "../../engine/source.ts";
import { sha256 } from "../../support/sha256.ts";
import { addressOf } from "../addresses.ts";
import { type Bag, UNKNOWN } from "../properties/properties.ts";
import { attributesOf, attributesValue } from "../provider/attributes.ts";
import { operationOn } from "../provider/hooked.ts";
import type { PluginOperation, RegistrationOptions } from "../provider/options.ts";
import { formatUrn } from "../urn.ts";
import { Autonamer } from "./autonaming.ts";
import type { DeploymentContext } from "./context.ts";
import { hasHooks } from "./hooks.ts";
import type { Registration } from "./messages.ts";
import { hiddenPathsOf, optionsFor } from "./options.ts";
import { type ResourceNode, union } from "./resource-tree.ts";

interface ManagedResult {
  readonly id: string;
  readonly outputs: Bag;
  /** The selection leaves it out, and it does not exist. */
  readonly isUnmade: boolean;
  /** The create or update whose closing hooks are still to run. */
  readonly operation?: PluginOperation;
}

/** Hands resources to the engine, as goals. */
export class ManagedResources {
  /** The URN at each address. */
  private readonly urns = new Map<string, string>();
  private readonly unmade = new Set<string>();
  private readonly autonamer: Autonamer;

  constructor(private readonly context: DeploymentContext) {
    this.autonamer = new Autonamer(context.stack, context.config);
  }

  async register(resource: ResourceNode, request: Registration, provider: ProviderGoal): Promise<ManagedResult> {
    const { host, hooks } = this.context;
    const { inputs, protect, retain } = resource;
    const address = addressOf(resource.urn);
    const name = this.reserve(formatInstance(address), formatUrn(resource.urn));
    const dependencies = union([resource.dependencies, provider.dependencies]);
    // A destroy runs the program only for its hooks, and a survey only for what it declares.
    const skipped = !admits(host.selection, address) || ON_DEMAND.has(host.purpose);
    if (!skipped) this.refuseUnmade(name, dependencies);
    if (host.failures.any) throw BLOCKED;

    let operation: PluginOperation | undefined;
    const binding = hasHooks(request.hooks) ? request.hooks : undefined;
    // The closing hooks wait until the result has been recorded.
    const around = binding && hooks.around(binding, (done) => (operation = done));
    const outcome = await host.register({
      address,
      provider,
      options: { pulumi: { ...this.optionsOf(resource, request), hooks: around } },
      config: async () => attributesValue({ inputs, protect, retain }),
      dependencies,
      skipped,
      previous: resource.aliases.map(addressOf),
      preventDestroy: protect,
      protection: "protect",
      replaceTriggered: resource.isReplaced,
      hiddenPaths: hiddenPathsOf(request),
      importId: request.importId || undefined,
      verify: async (result) => refuseReplacingImport(name, request, actionOf(result)),
    });

    const { id, outputs } = attributesOf(outcome.value);
    if (skipped && id === UNKNOWN) this.unmade.add(name);
    resource.dependencies = [...dependencies, name];
    resource.action = actionOf(outcome);
    resource.isReplaced = isReplace(resource.action);
    resource.isLongStanding = !request.importId && !does(resource.action, "create");
    if (binding && host.purpose === "plan") {
      operation = plannedOperation(formatUrn(resource.urn), outcome);
      if (operation) await hooks.run("before", binding, { ...operation, newOutputs: undefined });
    }
    // In an apply, the SDK lets an input stand for an output that is missing. In a preview it would be unknown.
    const isSettled = resource.action === "no-op" && id !== UNKNOWN;
    return { id, outputs: isSettled ? { ...inputs, ...outputs } : outputs, isUnmade: this.unmade.has(name), operation };
  }

  private optionsOf(resource: ResourceNode, request: Registration): RegistrationOptions {
    const { host } = this.context;
    const randomSeed = Buffer.from(sha256(`${host.timestamp} ${formatUrn(resource.urn)}`), "hex");
    const severedInputs = (request.inputDependencies ?? [])
      .filter(({ value }) => value?.urns?.some((urn) => this.goesFirst(urn)))
      .map(({ key = "" }) => key);
    // What is made from an object, or goes with it, cannot outlive its deletion ahead of a replacement.
    const losesItsBase = severedInputs.length > 0 || this.goesFirst(request.deletedWith);
    const options = optionsFor(resource, request);
    const isPreview = !APPLYING.has(host.purpose);
    const isPreviewed = isPreview || host.instances.keysOf(addressOf(resource.urn)).size > 0;
    return {
      ...options,
      stored: { ...options.stored, isPreviewed },
      randomSeed,
      autonaming: request.custom ? this.autonamer.namingOf(resource.urn, randomSeed) : undefined,
      severedInputs,
      deleteBeforeReplace: losesItsBase || request.deleteBeforeReplace,
      isPreview,
    };
  }

  private goesFirst(urn: string | undefined): boolean {
    return this.context.tree.find(urn)?.action === "delete-then-create";
  }

  private reserve(address: string, urn: string): string {
    const other = this.urns.get(address);
    if (other) fail("Duplicate resource", `${other} and ${urn} would both be ${address}. Rename one of them.`);
    this.urns.set(address, urn);
    return address;
  }

  private refuseUnmade(name: string, dependencies: readonly string[]): void {
    const missing = BUILDING.has(this.context.host.purpose) && dependencies.find((each) => this.unmade.has(each));
    if (missing)
      fail("Selection is incomplete", `${name} depends on ${missing}, which does not exist yet. Select that too.`);
  }
}

function plannedOperation(urn: string, outcome: Outcome): PluginOperation | undefined {
  if (outcome.status !== "planned" || !does(outcome.action, "create", "update")) return undefined;
  const { inputs, outputs } = attributesOf(outcome.value);
  const old = outcome.action === "update" ? attributesOf(outcome.before) : undefined;
  return { ...operationOn(urn, old, inputs), newOutputs: outputs };
}

function refuseReplacingImport(name: string, { importId }: Registration, action: Action): void {
  if (!importId || !isReplace(action)) return;
  const detail = `${name} has the import option, and the plan would replace it. Make its inputs match the object, or remove the option.`;
  fail("Imported resource would be replaced", detail);
}
