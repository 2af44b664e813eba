import { formatInstance } from "../../addresses/resource.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { BLOCKED } from "../../engine/failures.ts";
import { APPLYING, ON_DEMAND, PLANNING } from "../../engine/purpose.ts";
import { admits } from "../../engine/selection.ts";
import type { Host, Move, ProviderGoal, Removal, Run, RunResult, Source, Subject } from "../../engine/source.ts";
import type { ObjectId, State } from "../../state/state.ts";
import { checkSettings } from "../project/declarations.ts";
import { type Bag, hasSecret } from "../properties/properties.ts";
import { recordOf, type Vault } from "../provider/record.ts";
import type { AssetPlaces } from "./assets.ts";
import { Callbacks } from "./callbacks.ts";
import type { DeploymentContext } from "./context.ts";
import { Hooks, hasDeleteHooks } from "./hooks.ts";
import { Monitor } from "./monitor.ts";
import { outputsOf } from "./outputs.ts";
import { type Execution, ProgramProcess } from "./program.ts";
import { Providers } from "./providers.ts";
import { Removals } from "./removals.ts";
import { ResourceTree } from "./resource-tree.ts";
import { Transforms } from "./transforms.ts";

interface SourceParts extends Execution, Pick<AssetPlaces, "download">, Pick<DeploymentContext, "readStack"> {
  /** Memoised, since it may ask for a passphrase. */
  config(): Promise<Bag>;
  readonly vault: Vault & { admitStored(): Promise<void> };
  noteState(state: Pick<State, "objects">): void;
}

/** A Pulumi program, as a source of goals. */
export class PulumiSource implements Source {
  readonly isOpenEnded = true;
  private readonly endings: Promise<void>[] = [];
  private current: PulumiRun | undefined;

  constructor(private readonly parts: SourceParts) {}

  /** None, as aliases come with each registration. */
  async moves(): Promise<readonly Move[]> {
    return [];
  }

  run(host: Host): Run {
    this.endCurrentRun();
    this.parts.transcript.audience = { print: (text) => host.emit({ type: "message", text }), report: host.report };
    if (host.state) this.parts.noteState(host.state);
    this.current = new PulumiRun(this.parts, host, this.endings.length);
    return this.current;
  }

  async close(): Promise<void> {
    this.endCurrentRun();
    await Promise.all(this.endings);
  }

  private endCurrentRun(): void {
    if (this.current) this.endings.push(this.current.close());
    this.current = undefined;
  }
}

class PulumiRun implements Run {
  readonly finished: Promise<RunResult>;
  private readonly providers: Providers;
  private readonly removals: Removals;
  private readonly callbacks: Callbacks;
  private context: DeploymentContext | undefined;
  private program: ProgramProcess | undefined;
  private hasFinished = false;

  constructor(
    private readonly parts: SourceParts,
    private readonly host: Host,
    serial: number,
  ) {
    this.providers = new Providers({ project: parts.project.name, stack: parts.stack }, serial);
    this.removals = new Removals(host, this.providers, parts.vault);
    this.callbacks = new Callbacks(parts.transcript);
    this.finished = host.failures.guard(this.execute()).then(
      (outputs) => ({ outputs: outputsOf(outputs), checks: [] }),
      () => ({ outputs: new Map(), checks: [] }),
    );
  }

  async removal(id: ObjectId): Promise<Removal> {
    const { host } = this;
    const object =
      host.state?.get(id) ??
      fail(
        "Cannot import a Pulumi resource",
        `To import ${formatInstance(id.address)}, give it the import option in the program.`,
      );
    if (host.purpose === "apply-destroy") {
      await this.finished;
      if (!this.hasFinished) throw BLOCKED;
    }
    return this.removals.of(object, this.context, this.hasFinished && host.purpose !== "apply-destroy");
  }

  async selects({ address }: ObjectId): Promise<boolean> {
    return admits(this.host.selection, address);
  }

  /** Whether an exclusion spares an object depends on what the program says that it uses. */
  async foresee({ address }: ObjectId, provider: ProviderGoal): Promise<Subject | undefined> {
    const { selection } = this.host;
    return selection.excludes.length === 0 && admits(selection, address) ? { provider } : undefined;
  }

  /** Ends the program, if it has stayed for its hooks, and this run's plugins. */
  async close(): Promise<void> {
    await this.finished;
    await this.program?.close();
    await this.callbacks.close();
    await Promise.allSettled(this.providers.started.map(async (goal) => (await this.host.configure(goal)).close()));
  }

  /** Gives the stack's outputs. */
  private async execute(): Promise<Bag> {
    const { host } = this;
    if (PLANNING.has(host.purpose) || APPLYING.has(host.purpose)) await this.parts.vault.admitStored();
    const outputs = this.needsProgram() ? await this.parts.transcript.secrets.underEmbargo(this.runProgram()) : {};
    if (host.failures.any) throw BLOCKED;
    this.hasFinished = true;
    if (host.purpose === "apply-destroy") return {};
    if (hasSecret(outputs)) await this.parts.vault.admit("An output of the stack");
    return outputs;
  }

  /** But for hooks and a survey, state has all that a destroy takes. A program cannot be checked without configuring its plugins. */
  private needsProgram(): boolean {
    const { purpose, state, selection } = this.host;
    if (purpose === "survey") return true;
    if (purpose !== "apply-destroy") return !ON_DEMAND.has(purpose) && purpose !== "validate";
    const objects = state
      ?.objects()
      .filter(({ address }) => selection.targets.length > 0 || admits(selection, address));
    return objects?.some((object) => hasDeleteHooks(recordOf(object).hooks)) ?? false;
  }

  private async runProgram(): Promise<Bag> {
    const { parts, host, providers, callbacks } = this;
    const config = await parts.config();
    checkSettings(parts.project, config);
    providers.useSettings(config);
    this.context = {
      host,
      stack: providers.stack,
      config,
      places: { dir: parts.project.workDir, download: parts.download },
      tree: new ResourceTree(providers.stack),
      providers,
      hooks: new Hooks(host, callbacks),
      transforms: new Transforms(callbacks),
      readStack: parts.readStack,
    };
    const monitor = new Monitor(this.context, parts.transcript);
    this.program = new ProgramProcess(parts, monitor, host);
    await this.program.run(config);
    // Unlike a tree of modules, it has run all of its code even under -target.
    if (!host.failures.any) parts.transcript.secrets.undecided.decide();
    return monitor.stackOutputs ?? {};
  }
}
