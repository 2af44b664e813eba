// The states that the runs of one file build up, and their destruction.
import { randomUUID } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { compareInstances } from "../../addresses/resource.ts";
import { type Diagnostic, error, messageOf, TufaError } from "../../diagnostics/diagnostic.ts";
import { applyPlan } from "../../engine/applying/apply-plan.ts";
import { makePlan } from "../../engine/planning/make-plan.ts";
import { EVERYTHING } from "../../engine/selection.ts";
import type { Source } from "../../engine/source.ts";
import { formatState } from "../../state/format.ts";
import type { JournalEntry, Operation, Recorder } from "../../state/recorder.ts";
import { formatObjectId, State, type StateObject } from "../../state/state.ts";
import type { Cleanup } from "../results.ts";
import { isFailedCheck } from "../source/expectations.ts";
import type { TestOverrides } from "../source/overrides.ts";
import type { TestHarness } from "./harness.ts";
import type { TestedModule } from "./load.ts";

/** A run that has applied, with all that it takes to destroy what it made. */
export interface Applier {
  readonly run: string;
  readonly setting: TestOverrides;
  readonly source: Source;
}

/** One state, in memory. */
class Holding implements Recorder {
  readonly creating = new Map<string, Operation>();

  constructor(
    readonly state: State,
    readonly applier: Applier,
  ) {}

  async record({ edits = [], begins, ends }: JournalEntry): Promise<void> {
    for (const edit of edits) this.state.apply(edit);
    if (begins?.action === "create") this.creating.set(formatObjectId(begins), begins);
    if (ends) this.creating.delete(formatObjectId(ends));
  }

  managed(): StateObject[] {
    const objects = this.state.objects().filter(({ address }) => address.mode === "managed");
    return objects.sort((a, b) => compareInstances(a.address, b.address));
  }
}

function isReal({ address, provider }: StateObject, { setting }: Applier): boolean {
  return setting.mockedValues(address, provider) === undefined;
}

export class FileStates {
  private readonly current = new Map<string, Holding>();
  /** All that are still to be destroyed, in the order in which they were last applied to. */
  private readonly held = new Set<Holding>();

  constructor(
    private readonly dir: string,
    private readonly file: string,
  ) {}

  of(subject: TestedModule): State {
    return this.current.get(subject.stateKey)?.state ?? new State();
  }

  /** Hands a module's state to a run that is about to apply. */
  recorder(subject: TestedModule, applier: Applier): Recorder {
    const previous = this.current.get(subject.stateKey);
    if (previous) {
      this.held.delete(previous);
      this.setAsideMocked(previous, applier);
    }
    const holding = new Holding(this.of(subject).clone(), applier);
    this.current.set(subject.stateKey, holding);
    this.held.add(holding);
    return holding;
  }

  /** The last to be applied goes first, since it may use what the others made. */
  async destroy(harness: TestHarness, onCleanup: (cleanup: Cleanup) => void): Promise<void> {
    for (const holding of [...this.held].reverse()) {
      const diagnostics = holding.managed().length > 0 ? await destroyHolding(harness, holding) : [];
      onCleanup(this.release(holding, diagnostics));
    }
  }

  /** Writes down whatever has not been destroyed. It does not wait for anything, so it works while the process ends. */
  abandon(): Cleanup[] {
    return [...this.held].reverse().map((holding) => this.release(holding, []));
  }

  /** A mock would only pretend to destroy a real object, so the run that made it stays answerable for it. */
  private setAsideMocked(previous: Holding, next: Applier): void {
    const mocked = previous.managed().filter((object) => isReal(object, previous.applier) && !isReal(object, next));
    if (mocked.length === 0) return;
    const state = new State();
    for (const object of mocked) state.put(object);
    this.held.add(new Holding(state, previous.applier));
  }

  private release(holding: Holding, diagnostics: readonly Diagnostic[]): Cleanup {
    this.held.delete(holding);
    const remaining = holding.managed();
    const unconfirmed = [...holding.creating.values()];
    const cleanup = { file: this.file, run: holding.applier.run, diagnostics, remaining, unconfirmed };
    if (remaining.length === 0) return cleanup;
    const text = formatState({ state: holding.state, lineage: randomUUID(), serial: 1 });
    try {
      return { ...cleanup, savedAs: writeNewStateFile(this.dir, text) };
    } catch (cause) {
      const detail = `${messageOf(cause)}. Here is the state instead, secrets included. Copy it to a file.\n\n${text}`;
      return { ...cleanup, diagnostics: [...diagnostics, error("Failed to save the state of a test", detail)] };
    }
  }
}

function destroyHolding(harness: TestHarness, holding: Holding): Promise<Diagnostic[]> {
  const { setting, source } = holding.applier;
  return harness.withProviders(setting, async (phase) => {
    const diagnostics = await phase(async (runtime) => {
      const request = { mode: "destroy", selection: EVERYTHING, replace: [], refresh: true } as const;
      const { plan, errors } = await makePlan(runtime, source, holding.state, request);
      if (errors.length > 0) throw new TufaError(errors);
      await applyPlan(runtime, source, plan, holding);
    });
    return diagnostics.filter((diagnostic) => !isFailedCheck(diagnostic));
  });
}

/** An earlier file may be the only record of other objects, so none is overwritten. */
function writeNewStateFile(dir: string, text: string): string {
  let name = "errored_test.tfstate";
  for (let number = 2; existsSync(path.join(dir, name)); number++) name = `errored_test.${number}.tfstate`;
  writeFileSync(path.join(dir, name), text, { flag: "wx", mode: 0o600 });
  return name;
}
