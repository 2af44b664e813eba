// What takes gRPC or a download loads only when something is to run.

import { readFile } from "node:fs/promises";
import path from "node:path";
import { isPulumiProvider } from "../addresses/provider-source.ts";
import type { Surroundings } from "../backends/settings.ts";
import type { Program, ProgramCiphers } from "../config/declarations.ts";
import type { ModuleNode } from "../config/module-node.ts";
import { fail, type Report, warning } from "../diagnostics/diagnostic.ts";
import { isStateEncrypted } from "../encryption/encryption.ts";
import type { Source } from "../engine/source.ts";
import { namesIn, withStaging } from "../install/files.ts";
import { attempt, type Installation } from "../install/installation.ts";
import type { ProviderPackage, ProviderRequest } from "../providers/provider.ts";
import { requestIdentity } from "../providers/request-name.ts";
import type { Secrets } from "../secrets/secrets.ts";
import type { State } from "../state/state.ts";
import { memoize, onceEach } from "../support/memoize.ts";
import { toJson } from "../values/json.ts";
import { objectValue, type Value } from "../values/value.ts";
import type { DownloadedPlugin } from "./install/download.ts";
import { findPlugin } from "./install/find.ts";
import { hashProject } from "./project/hash.ts";
import { type PulumiProject, qualified, readProject, stackFileName } from "./project/project.ts";
import { readStackConfig, stackSalt } from "./project/stack-config.ts";
import { type Bag, bagOf, hasSecret } from "./properties/properties.ts";
import type { FoundPlugin } from "./provider/package.ts";
import { decodeRecord, type PluginRecord } from "./provider/record.ts";
import { needsInstalling } from "./provider/request.ts";
import { Transcript } from "./provider/transcript.ts";
import { SecretsCipher } from "./secrets/ciphers.ts";
import { Keyring } from "./secrets/keyring.ts";
import type { PassphraseSource } from "./secrets/passphrase.ts";
import { StackVault } from "./secrets/vault.ts";
import type { ReadOutputs } from "./source/stack-references.ts";

/** What a stack needs of the workspace that it is in. */
interface StackWorkspace extends PassphraseSource, Surroundings {
  readonly report: Report;
  readonly secrets: Secrets;
  name(): string;
  /** Reads the state of any workspace of any folder, with these ciphers for its secrets. */
  readOutputs(dir: string, workspace: string, ciphers: ProgramCiphers): ReturnType<ReadOutputs>;
  own<T extends { close(): Promise<void> }>(resource: T): T;
  install<T>(work: (installation: Installation) => Promise<T>): Promise<T>;
}

/** A project and the selected stack, for the length of one command. */
export class PulumiStack implements Program {
  readonly kind = "pulumi";
  readonly transcript: Transcript;
  readonly project: PulumiProject;
  readonly keyring: Keyring;
  readonly vault: StackVault;
  /** The module that this is the program of, with the .tf files beside it. Known once that has been loaded. */
  root: ModuleNode | undefined;
  /** The providers of the stored objects, once a state has been seen. */
  private recorded: readonly PluginRecord[] = [];
  /** The variables of the command or library call, which win over the stack's file. */
  private given: Bag = {};
  private loadedConfig: Promise<Bag> | undefined;
  private isEncrypted: Promise<boolean> | undefined;
  private downloads: Promise<unknown> = Promise.resolve();

  constructor(private readonly workspace: StackWorkspace) {
    this.project = readProject(workspace.dir);
    this.transcript = new Transcript(workspace.secrets);
    workspace.secrets.showsLabels = false;
    this.keyring = new Keyring(workspace, () => stackSalt(this.project, this.stack));
    this.vault = new StackVault(this, workspace.report);
  }

  get stack(): string {
    return this.workspace.name();
  }

  get ciphers(): ProgramCiphers {
    return this.vault.ciphers;
  }

  get hash(): string {
    return hashProject(this.project, this.stack);
  }

  readonly config = (): Promise<Bag> => {
    const { project, stack, keyring, transcript, given } = this;
    this.loadedConfig ??= readStackConfig(project, stack, keyring.passphrase, transcript, given);
    return this.loadedConfig;
  };

  configure(settings: ReadonlyMap<string, Value>): void {
    this.given = bagOf(JSON.parse(toJson(objectValue(settings))));
  }

  async hasSecretVariable(): Promise<boolean> {
    const keys = Object.keys(this.given).map((name) => qualified(name, this.project));
    const config = keys.length > 0 ? await this.config() : {};
    return keys.some((key) => hasSecret(config[key] ?? null));
  }

  isStateEncrypted(): Promise<boolean> {
    this.isEncrypted ??= isStateEncrypted(this.workspace, this.root);
    return this.isEncrypted;
  }

  /** Holds later downloads to the checksums in this state. Returns its distinct requests for plugins to install. */
  readonly noteState = (state: Pick<State, "objects">): ProviderRequest[] => {
    const objects = state.objects().filter(({ provider }) => isPulumiProvider(provider.source));
    this.recorded = objects.map((object) => decodeRecord(object.private).provider);
    const requests = this.recorded.map(({ request }) => request).filter(needsInstalling);
    return [...new Map(requests.map((request) => [requestIdentity(request), request])).values()];
  };

  async source(): Promise<Source> {
    const { project, stack, transcript, config, vault, noteState } = this;
    this.warnOfOtherStacks();
    vault.ciphers.state.mustOpen = true;
    if (project.requiredVersion) (await import("./provider/version.ts")).requirePulumiVersion(project.requiredVersion);
    const { PulumiSource } = await import("./source/source.ts");
    const download = onceEach((url: string) => this.downloadAsset(new URL(url)));
    const parts = { project, stack, transcript, config, vault, noteState, env: this.workspace.env };
    const readStack = onceEach((name) => this.readStack(name));
    return this.workspace.own(new PulumiSource({ ...parts, readStack, download: ({ href }) => download(href) }));
  }

  async openPlugin(request: ProviderRequest): Promise<ProviderPackage> {
    const { pulumiPackage } = await import("./provider/package.ts");
    return pulumiPackage(request, () => this.findPlugin(request), this);
  }

  readonly findPlugin = memoize((request: ProviderRequest): Promise<FoundPlugin> => {
    const { project, stack, config } = this;
    return findPlugin(request, {
      project,
      stack,
      config,
      env: this.workspace.env,
      download: () => this.download(request),
    });
  });

  private async readStack(name: string): Promise<Bag> {
    const { workspace } = this;
    const { readStackReference } = await import("./source/stack-references.ts");
    const state = new SecretsCipher(this.keyring, workspace.report, `the stack ${name}`);
    const read: ReadOutputs = (dir, stack) => workspace.readOutputs(dir, stack, { state });
    const reference = await readStackReference(name, this.project, await this.config(), read);
    this.transcript.noteSecrets(reference);
    return reference;
  }

  /** One at a time, since requests that differ may still be for one archive. */
  private download(request: ProviderRequest): Promise<DownloadedPlugin> {
    const identity = requestIdentity(request);
    const recorded = this.recorded.flatMap(
      (each) => (requestIdentity(each.request) === identity && each.archive) || [],
    );
    const downloading = this.downloads.then(async () => {
      const { downloadPlugin } = await import("./install/download.ts");
      return this.workspace.install((installation) => downloadPlugin(installation, request, recorded));
    });
    this.downloads = downloading.catch(() => undefined);
    return downloading;
  }

  private downloadAsset(url: URL): Promise<Uint8Array> {
    return this.workspace.install(({ http, dataDir }) =>
      attempt({ summary: "Cannot read an asset", goal: "download it" }, () =>
        withStaging(dataDir, async (staging) => {
          const file = path.join(staging, "asset");
          await http.download({ url, name: "asset" }, file);
          return readFile(file);
        }),
      ),
    );
  }

  private warnOfOtherStacks(): void {
    const { project, stack } = this;
    const others = namesIn(project.dir).flatMap((name) => /^Pulumi\.(.+)\.ya?ml$/.exec(name)?.[1] ?? []);
    if (others.length === 0 || stackFileName(project, stack)) return;
    const detail =
      `The workspace is the stack, and there is no Pulumi.${stack}.yaml. ` +
      `To work on another stack (${others.join(", ")}), run "tufa workspace select -or-create NAME".`;
    this.workspace.report(warning("Stack has no configuration", detail));
  }
}

export function pulumiStackOf(root: ModuleNode | undefined): PulumiStack {
  const stack = root?.module.program;
  if (!(stack instanceof PulumiStack))
    fail("Not a Pulumi project", "This takes a folder with a Pulumi.yaml, and this one has none.");
  stack.root = root;
  return stack;
}
