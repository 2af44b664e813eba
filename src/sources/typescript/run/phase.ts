import { formatConfigResource, type InstanceAddress } from "../../../addresses/resource.ts";
import { error, fail, TufaError } from "../../../diagnostics/diagnostic.ts";
import type { RelevantAttribute } from "../../../engine/plan.ts";
import { APPLYING, ON_DEMAND, PLANNING } from "../../../engine/purpose.ts";
import { admits } from "../../../engine/selection.ts";
import type { Host, Move, ProviderGoal } from "../../../engine/source.ts";
import type { ProviderRequest } from "../../../providers/provider.ts";
import { requestIdentity } from "../../../providers/request-name.ts";
import type { State } from "../../../state/state.ts";
import { findCycle } from "../../../support/cycles.ts";
import type { Path } from "../../../values/path.ts";
import { borrowed } from "../../borrowed-providers.ts";
import { movesOf as hclMoves, refuseStillDeclared } from "../../hcl/moves.ts";
import { HclRun } from "../../hcl/nested-run.ts";
import type { Dependencies, Invocation, Nest } from "../../nesting.ts";
import { isTypeScriptProgram } from "../program.ts";
import type { Tree } from "../tree.ts";
import { Leftovers } from "./leftovers.ts";
import { storedAddresses } from "./moves.ts";
import { ProgramRun } from "./program-run.ts";
import { unconfigured } from "./provider-goals.ts";

const DEFAULT_PATIENCE_SECONDS = 60;
const LONGEST_TIMER = 2 ** 31 - 1;

/** What the modules of a tree with programs in it share for one phase. */
export class Phase implements Nest {
  readonly leftovers: Leftovers;
  readonly hclRuns: HclRun[] = [];
  readonly toValidate = new Set<ProviderGoal>();
  readonly contributors = new Map<string, RelevantAttribute>();
  /** By resource, over all of its instances. */
  readonly dependencies = new Map<string, Set<string>>();
  /** How long user code is waited for, in milliseconds. */
  private readonly patience: number;
  private readonly excluded = new Set<string>();
  private readonly unconfigured = new Map<string, ProviderGoal>();
  private readonly programMoves: ((stored: ReadonlySet<string>) => Move[])[] = [];
  private readonly calledHcl = new Set<Invocation["node"]>();
  private readonly waiting = new Set<(cause: unknown) => void>();

  constructor(
    readonly host: Host,
    readonly tree: Tree,
  ) {
    const seconds = Number(tree.options.env.TUFA_PROGRAM_TIMEOUT) || DEFAULT_PATIENCE_SECONDS;
    this.patience = Math.min(seconds * 1000, LONGEST_TIMER);
    this.leftovers = new Leftovers(host, this.patience);
  }

  /** Otherwise what is unknown is passed over. */
  get needsValues(): boolean {
    return PLANNING.has(this.host.purpose) || APPLYING.has(this.host.purpose);
  }

  invoke(invocation: Invocation): ProgramRun | HclRun {
    const { node } = invocation;
    const { program } = node.module;
    if (isTypeScriptProgram(program)) return new ProgramRun(this, invocation, program);
    if (program)
      fail("Unsupported module", `${node.module.files.join()} can only be a root module.`, node.caller?.call.range);
    const caller = node.path.length > 0 ? invocation : undefined;
    if (caller && !this.calledHcl.has(node)) refuseStillDeclared(node);
    if (caller) this.calledHcl.add(node);
    const run = new HclRun(this.host, () => this.tree.hclSource(invocation).evaluation(this.host, this, caller));
    this.hclRuns.push(run);
    return run;
  }

  provider(request: ProviderRequest, inherited: ProviderGoal | undefined): ProviderGoal {
    if (inherited) return borrowed(this.host, request, inherited);
    const key = requestIdentity(request);
    const goal = this.unconfigured.get(key) ?? unconfigured(this.host, request);
    this.unconfigured.set(key, goal);
    return goal;
  }

  isExcluded(address: InstanceAddress, dependencies: Dependencies): boolean {
    const name = formatConfigResource(address);
    const known = this.dependencies.get(name) ?? new Set<string>();
    for (const dependency of dependencies) known.add(dependency);
    this.dependencies.set(name, known);

    const { selection, purpose } = this.host;
    // The engine chooses what a destroy takes.
    if (selection.excludes.length === 0 || ON_DEMAND.has(purpose)) return false;
    const isExcluded = !admits(selection, address) || this.followsExcluded(dependencies);
    if (isExcluded) this.excluded.add(name);
    return isExcluded;
  }

  followsExcluded(dependencies: Dependencies): boolean {
    return this.excluded.size > 0 && dependencies.some((name) => this.excluded.has(name));
  }

  contribute(resource: string, path: Path): void {
    this.contributors.set(JSON.stringify([resource, path]), { resource, path });
  }

  addMoves(moves: (stored: ReadonlySet<string>) => Move[]): void {
    this.programMoves.push(moves);
  }

  moves(state: State): Move[] {
    const stored = storedAddresses(state);
    return [
      ...this.programMoves.flatMap((moves) => moves(stored)),
      ...[...this.calledHcl].flatMap((node) => hclMoves(node, state)),
    ];
  }

  /** Gives up waiting for the user's code when the run is interrupted, or when it has taken too long. */
  async unlessInterrupted<T>(work: Promise<T>): Promise<T> {
    const { signal } = this.host;
    let giveUp = (_: unknown): void => undefined;
    const interrupted = new Promise<never>((_, reject) => {
      giveUp = reject;
    });
    this.waiting.add(giveUp);
    signal.addEventListener("abort", this.interrupt);
    if (signal.aborted) this.interrupt();
    const seconds = this.patience / 1000;
    const expire = (): void =>
      giveUp(new Error(`It has waited ${seconds} seconds for a promise. To allow more, set TUFA_PROGRAM_TIMEOUT.`));
    const timer = setTimeout(expire, this.patience).unref();
    try {
      return await Promise.race([work, interrupted]);
    } finally {
      clearTimeout(timer);
      this.waiting.delete(giveUp);
      if (this.waiting.size === 0) signal.removeEventListener("abort", this.interrupt);
    }
  }

  private readonly interrupt = (): void => {
    for (const giveUp of this.waiting)
      giveUp(new TufaError([error("Interrupted", "Tufa was asked to stop while it waited for the program.")]));
  };

  /** State records dependencies without keys, so nothing could order the deletion of these instances. */
  loop(): string[] | undefined {
    return findCycle(this.dependencies.keys(), (name) => this.dependencies.get(name) ?? []);
  }
}
