import { isPulumiProvider } from "../../addresses/provider-source.ts";
import { formatInstance } from "../../addresses/resource.ts";
import { fail, warning } from "../../diagnostics/diagnostic.ts";
import { ON_DEMAND, PLANNING } from "../../engine/purpose.ts";
import { admits } from "../../engine/selection.ts";
import type { Host, Move, ProviderGoal, Removal, Run, RunResult, Source } from "../../engine/source.ts";
import type { ObjectId, State } from "../../state/state.ts";
import type { Bag } from "../provider/properties.ts";
import { pluginOf } from "../provider/provider.ts";
import { decodeRecord, type PluginRecord, type Vault } from "../provider/record.ts";
import type { AssetPlaces } from "./assets.ts";
import { Deployment } from "./deployment.ts";
import { Monitor } from "./monitor.ts";
import { outputsOf } from "./outputs.ts";
import { type Execution, runProgram } from "./program.ts";
import { Providers, providerGoal } from "./providers.ts";

interface PulumiOptions extends Execution, Pick<AssetPlaces, "download"> {
  /** Memoised, since it may ask for a passphrase. */
  config(): Promise<Bag>;
  readonly vault: Vault;
  noteState(state: State): void;
  readonly isStateEncrypted: boolean;
}

const UNENCRYPTED = warning(
  "Secrets are stored unencrypted",
  "Unlike Pulumi, Tufa keeps secret inputs and outputs in the state as they are, unless the state is encrypted. " +
    "Set TF_ENCRYPTION, or put an encryption block in a .tf file beside Pulumi.yaml.",
);

/** A Pulumi program, as a source of goals. */
export class PulumiSource implements Source {
  readonly isOpenEnded = true;

  constructor(private readonly options: PulumiOptions) {}

  /** None, as aliases come with each registration. But here the state is first seen, before any plugin is wanted. */
  async moves(state: State): Promise<readonly Move[]> {
    this.options.noteState(state);
    return [];
  }

  run(host: Host): Run {
    this.options.transcript.audience = { print: (text) => host.emit({ type: "message", text }), report: host.report };
    return new PulumiRun(this.options, host);
  }
}

class PulumiRun implements Run {
  readonly finished: Promise<RunResult>;
  private providers: Providers | undefined;

  constructor(
    private readonly options: PulumiOptions,
    private readonly host: Host,
  ) {
    // State has all that a destroy takes, and a program cannot be checked without its plugins being configured.
    const isNeeded = !ON_DEMAND.has(host.purpose) && host.purpose !== "validate";
    const running = isNeeded ? this.execute() : Promise.resolve({});
    this.finished = running.then(
      (outputs) => ({ outputs: outputsOf(outputs), checks: [] }),
      () => ({ outputs: new Map(), checks: [] }),
    );
  }

  async removal(object: Parameters<Run["removal"]>[0]): Promise<Removal> {
    if (!isPulumiProvider(object.provider?.source ?? "")) {
      const detail = `${formatInstance(object.address)} was not made by a Pulumi program. Check that this is the right state.`;
      fail("State is not that of a Pulumi stack", detail);
    }
    const { provider, protect, retain } = decodeRecord(object.private);
    return { provider: await this.providerFor(provider), preventDestroy: protect, protection: "protect", retain };
  }

  async selects({ address }: ObjectId): Promise<boolean> {
    return admits(this.host.selection, address);
  }

  /** The stack's outputs. A failure is recorded before the operations in flight are waited for, so no more begin. */
  private async execute(): Promise<Bag> {
    const { options, host } = this;
    const { project, stack, transcript, download } = options;
    const config = await host.failures.guard(options.config());
    const name = { project: project.name, stack };
    this.providers = new Providers(name, config);
    const resources = new Deployment(host, name, this.providers, { dir: project.workDir, download });
    const monitor = new Monitor(host.failures, resources, this.providers, transcript);
    await host.failures.settle([runProgram(options, config, monitor, host)]);
    await monitor.close();
    if (PLANNING.has(host.purpose) && resources.holdsSecrets && !options.isStateEncrypted) host.report(UNENCRYPTED);
    return host.failures.any ? {} : (resources.stackOutputs ?? {});
  }

  /** The plan hands an object to its provider's successor, if that can reach it. The apply then finds that recorded. */
  private async providerFor(record: PluginRecord): Promise<ProviderGoal> {
    const successor = PLANNING.has(this.host.purpose) ? this.providers?.successorOf(record) : undefined;
    if (successor && (await (await pluginOf(this.host, successor)).reaches(record))) return successor;
    return providerGoal({ ...record, config: await this.options.vault.open(record) });
  }
}
