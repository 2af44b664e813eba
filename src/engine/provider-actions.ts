// The actions of providers: operations that a change triggers or that a user asks for, and that leave nothing in state.
import { type ActionAddress, formatAction, type InvocationTrigger } from "../addresses/action.ts";
import { formatInstance, type InstanceAddress } from "../addresses/resource.ts";
import { fail, type Report, throwOrReport } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import type { ActionCalls, Answer, Provider } from "../providers/provider.ts";
import type { BlockSchema } from "../providers/schema.ts";
import { withoutWriteOnly } from "../providers/schema-values.ts";
import { addToGroup } from "../support/groups.ts";
import { unmarkDeep } from "../values/marks.ts";
import { formatPath, type Path } from "../values/path.ts";
import { EPHEMERAL, type Value } from "../values/value.ts";
import type { Emit, InvocationNews } from "./events.ts";
import { contradictions } from "./objects/consistency.ts";

/** One planned run of an action. */
export interface ActionInvocation {
  readonly address: ActionAddress;
  readonly providerSource: string;
  /** With its sensitive marks, and without what is write-only. */
  readonly config: Value;
  /** Absent when `-invoke` asked for it. */
  readonly trigger?: InvocationTrigger;
}

/** One instance of an action, as its source has evaluated it. */
export interface ActionGoal {
  readonly address: ActionAddress;
  readonly providerSource: string;
  readonly schema: BlockSchema;
  readonly config: Value;
  /** Configured, except for validation. */
  readonly provider: Provider;
  locate(path: Path): Range | undefined;
}

interface Surroundings {
  readonly emit: Emit;
  readonly report: Report;
  withSlot<T>(work: () => Promise<T>): Promise<T>;
}

/** Holds the invocations of one phase: a plan adds them, and an apply starts with those of its plan. */
export class ProviderActions {
  /** By the address of the resource instance that triggers them, which is empty for `-invoke`. */
  private readonly byTrigger = new Map<string, ActionInvocation[]>();

  constructor(private readonly host: Surroundings) {}

  add(invocations: Iterable<ActionInvocation>): void {
    for (const each of invocations) addToGroup(this.byTrigger, keyOf(each.trigger?.resource), each);
  }

  /** Those of each resource instance are in the order in which they run. */
  all(): ActionInvocation[] {
    return [...this.byTrigger.keys()].sort().flatMap((key) => this.byTrigger.get(key) ?? []);
  }

  triggeredBy(resource: InstanceAddress | undefined): readonly ActionInvocation[] {
    return this.byTrigger.get(keyOf(resource)) ?? [];
  }

  async validate(goal: ActionGoal): Promise<void> {
    await this.call(goal, (calls) => calls.validate({ type: goal.address.type, config: unmarkDeep(goal.config) }));
  }

  async plan(goal: ActionGoal, trigger?: InvocationTrigger): Promise<void> {
    const { address, providerSource } = goal;
    const config = withoutWriteOnly(goal.config, goal.schema);
    if (config.deepMarks & EPHEMERAL) {
      const detail = "A plan stores an action's arguments, so only a write-only one can take an ephemeral value.";
      fail("Invalid use of ephemeral value", detail, goal.locate([]));
    }
    await this.validate(goal);
    await this.call(goal, (calls) => calls.plan({ type: address.type, config: unmarkDeep(goal.config) }));
    this.add([{ address, providerSource, config, trigger }]);
  }

  async invoke(goal: ActionGoal, planned: ActionInvocation): Promise<void> {
    const { address, config, schema } = goal;
    const name = formatAction(address);
    const [breach] = contradictions(planned.config, withoutWriteOnly(config, schema), []);
    if (breach || config.hasUnknown) {
      const problem = breach
        ? `${name}${formatPath(breach.path)} is not what the plan showed`
        : `Part of ${name} is still unknown`;
      fail("Action was not invoked", `${problem}. Plan again.`, goal.locate([]));
    }
    const say = (stage: InvocationNews["stage"], text: string): void => {
      const invocation = { stage, address, trigger: planned.trigger };
      this.host.emit({ type: "message", text: `${name}: ${text}`, invocation });
    };
    const onProgress = (text: string): void => {
      if (config.deepMarks) say("progress", "(output suppressed due to sensitive value in config)");
      else for (const line of text.trim().split("\n")) say("progress", line);
    };
    try {
      await this.call(goal, (calls) => {
        say("start", "Invoking...");
        return calls.invoke({ type: address.type, config: unmarkDeep(config) }, onProgress);
      });
    } catch (cause) {
      say("errored", "Invocation failed");
      throw cause;
    }
    say("complete", "Invocation complete");
  }

  private async call(
    { address, provider, locate }: ActionGoal,
    use: (calls: ActionCalls) => Promise<Answer>,
  ): Promise<void> {
    const calls = provider.actions ?? fail("Invalid action type", "This provider has no actions.", locate([]));
    const { diagnostics } = await this.host.withSlot(() => use(calls));
    const placed = diagnostics.map((each) => ({
      ...each,
      address: formatAction(address),
      range: locate(each.path ?? []),
    }));
    throwOrReport(placed, this.host.report);
  }
}

function keyOf(resource: InstanceAddress | undefined): string {
  return resource ? formatInstance(resource) : "";
}
