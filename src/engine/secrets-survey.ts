import type { FunctionSchema } from "../providers/schema.ts";
import { displacedTexts } from "../secrets/displaced.ts";
import { textsAt } from "../secrets/state-texts.ts";
import { isRemoteState } from "../secrets/stored.ts";
import { decodeObject } from "../state/decode.ts";
import type { State, StateObject } from "../state/state.ts";
import { within } from "../support/within.ts";
import { markedPaths } from "../values/marks.ts";
import { SENSITIVE, unknownValue, type Value } from "../values/value.ts";
import { readData } from "./objects/read.ts";
import { type Runtime, silenced } from "./runtime.ts";
import type { Goal, Outcome, Source } from "./source.ts";
import { StateHost } from "./state-host.ts";

/** Answers from state, and configures no provider: what a provider's function would give stays unknown. */
class SecretsHost extends StateHost {
  private readonly providers = new Set<Goal["provider"]>();

  constructor(
    runtime: Runtime,
    private readonly surveyed: State,
    private readonly deadline: number | undefined,
  ) {
    super(runtime, surveyed, "survey");
  }

  override async call(): Promise<Value> {
    return unknownValue();
  }

  override async configuredFunctions(): Promise<ReadonlyMap<string, FunctionSchema>> {
    return new Map();
  }

  protected override async answer(goal: Goal): Promise<Outcome> {
    const outcome = await super.answer(goal);
    this.runtime.secrets.addDeclared(outcome.value, (await this.resourceSchema(goal, goal)).block);
    await Promise.allSettled([this.noteArguments(goal), this.noteProvider(goal)]);
    return outcome;
  }

  private async noteProvider({ provider }: Goal): Promise<void> {
    if (this.providers.has(provider)) return;
    this.providers.add(provider);
    await this.providerConfig(provider);
  }

  private async noteArguments(goal: Goal): Promise<void> {
    const { secrets } = this.runtime;
    const config = await goal.config();
    secrets.addMarked(config);
    const object = this.surveyed.get({ address: goal.address });
    // A variable may have no value here, or a new one. An object's own marks are more exact than those of an unknown.
    if (object?.sensitivePaths.length === 0) secrets.addTexts(textsAt(object, markedPaths(config, SENSITIVE)));
    if (!object || !isRemoteState(object) || config.hasUnknown) return;
    const reading = this.noteRemoteOutputs(goal, config, object);
    await (this.deadline === undefined ? reading : within(Math.max(0, this.deadline - Date.now()), reading));
  }

  /** Only the other state can say which of its outputs are sensitive. Their values may have changed since. */
  private async noteRemoteOutputs(goal: Goal, config: Value, lastRead: StateObject): Promise<void> {
    const { secrets } = this.runtime;
    const { value } = await readData(await this.client(goal, goal), config, undefined);
    const before = decodeObject(lastRead, await this.resourceSchema(goal, goal));
    secrets.addTexts([...displacedTexts(before, value, secrets)]);
  }
}

/**
 * Evaluates a source against a state that has no hints, only so that the runtime hears of its secrets. Whatever fails is
 * left out, as is another state that has not been read by the `deadline`.
 */
export async function surveySecrets(runtime: Runtime, source: Source, state: State, deadline?: number): Promise<void> {
  await source.run(new SecretsHost(silenced(runtime), state, deadline)).finished;
}
