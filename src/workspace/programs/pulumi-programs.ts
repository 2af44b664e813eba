// A folder with a Pulumi.yaml, as a kind of source. What takes gRPC loads only when something is to run.
import { readFile } from "node:fs/promises";
import path from "node:path";
import { isPulumiProvider } from "../../addresses/provider-source.ts";
import type { ModuleNode, Program } from "../../config/declarations.ts";
import { programModule } from "../../config/program.ts";
import { fail, warning } from "../../diagnostics/diagnostic.ts";
import { isStateEncrypted } from "../../encryption/encryption.ts";
import { namesIn, withStaging } from "../../install/files.ts";
import { attempt } from "../../install/installation.ts";
import type { ProviderPackage, ProviderRequest } from "../../providers/provider.ts";
import { requestIdentity } from "../../providers/request-name.ts";
import type { DownloadedPlugin } from "../../pulumi/install/download.ts";
import type { FoundPlugin } from "../../pulumi/provider/package.ts";
import type { Bag } from "../../pulumi/provider/properties.ts";
import { decodeRecord, type ProviderRecord } from "../../pulumi/provider/record.ts";
import { Transcript } from "../../pulumi/provider/transcript.ts";
import { Passphrase } from "../../pulumi/source/passphrase.ts";
import { findPlugin } from "../../pulumi/source/plugins.ts";
import { hashProject, type Project, readProject, stackFileName } from "../../pulumi/source/project.ts";
import { readStackConfig } from "../../pulumi/source/stack-config.ts";
import { StackVault } from "../../pulumi/source/vault.ts";
import type { State } from "../../state/state.ts";
import { onceEach } from "../../support/once-each.ts";
import { type Context, dataDir } from "../context.ts";
import { withState } from "../state/stored-state.ts";
import { currentWorkspace } from "../state/workspace-name.ts";
import type { SourceKind } from "./source-kind.ts";

/** A project and the selected stack, for the length of one command. */
class PulumiProgram implements Program {
  readonly kind = "pulumi";
  readonly transcript = new Transcript();
  readonly project: Project;
  readonly passphrase: Passphrase;
  readonly vault: StackVault;
  /** The module that this is the program of, with the .tf files beside it. Known once that has been loaded. */
  root: ModuleNode | undefined;
  /** The providers of the stored objects, once a state has been seen. */
  private recorded: readonly ProviderRecord[] = [];
  private loadedConfig: Promise<Bag> | undefined;
  private isEncrypted: Promise<boolean> | undefined;
  private downloads: Promise<unknown> = Promise.resolve();

  constructor(private readonly context: Context) {
    this.project = readProject(context.dir);
    this.passphrase = new Passphrase(context);
    this.vault = new StackVault(this);
  }

  get stack(): string {
    return currentWorkspace(this.context);
  }

  get hash(): string {
    return hashProject(this.project, this.stack);
  }

  readonly config = (): Promise<Bag> => {
    this.loadedConfig ??= readStackConfig(this.project, this.stack, this.passphrase, this.transcript);
    return this.loadedConfig;
  };

  isStateEncrypted(): Promise<boolean> {
    this.isEncrypted ??= isStateEncrypted(this.context, this.root);
    return this.isEncrypted;
  }

  /** Holds later downloads to the checksums in this state. Returns the distinct requests that it has. */
  readonly noteState = (state: State): ProviderRequest[] => {
    const objects = state.objects().filter(({ provider }) => isPulumiProvider(provider.source));
    this.recorded = objects.map((object) => decodeRecord(object.private).provider);
    return [...new Map(this.recorded.map(({ request }) => [requestIdentity(request), request])).values()];
  };

  findPlugin(request: ProviderRequest): Promise<FoundPlugin> {
    const { project, stack } = this;
    return findPlugin(request, { project, stack, env: this.context.env, download: () => this.download(request) });
  }

  /** One at a time, since requests that differ may still be for one archive. */
  private download(request: ProviderRequest): Promise<DownloadedPlugin> {
    const identity = requestIdentity(request);
    const recorded = this.recorded.flatMap(
      (each) => (requestIdentity(each.request) === identity && each.archive) || [],
    );
    const downloading = this.downloads.then(async () => {
      const { downloadPlugin } = await import("../../pulumi/install/download.ts");
      const { withInstallation } = await import("../install/installation.ts");
      return withInstallation(this.context, {}, (installation) => downloadPlugin(installation, request, recorded));
    });
    this.downloads = downloading.catch(() => undefined);
    return downloading;
  }
}

export function pulumiProgramOf(root: ModuleNode | undefined): PulumiProgram {
  const program = root?.module.program;
  if (!(program instanceof PulumiProgram))
    fail("Not a Pulumi project", "This takes a folder with a Pulumi.yaml, and this one has none.");
  program.root = root;
  return program;
}

async function openProvider(
  _: Context,
  root: ModuleNode | undefined,
  request: ProviderRequest,
): Promise<ProviderPackage> {
  const program = pulumiProgramOf(root);
  const { pulumiPackage } = await import("../../pulumi/provider/package.ts");
  let found: Promise<FoundPlugin> | undefined;
  const find = (): Promise<FoundPlugin> => {
    found ??= program.findPlugin(request);
    return found;
  };
  return pulumiPackage(request, find, program);
}

export const pulumiKind: SourceKind = {
  openProvider,

  async load(context, dir) {
    if (dir !== ".") fail("Unsupported module", `${dir} holds a Pulumi project, which cannot be called as a module.`);
    const program = new PulumiProgram(context);
    return programModule(program, program.project.fileName);
  },

  async source(context, { root }) {
    const program = pulumiProgramOf(root);
    const { project, stack, transcript, config, vault, noteState } = program;
    warnOfOtherStacks(context, project, stack);
    const { PulumiSource } = await import("../../pulumi/source/source.ts");
    const download = onceEach((url) => downloadAsset(context, new URL(url)));
    return new PulumiSource({
      project,
      stack,
      transcript,
      config,
      vault,
      noteState,
      isStateEncrypted: await program.isStateEncrypted(),
      env: context.env,
      download: ({ href }) => download(href),
    });
  },

  /** Only a run tells which plugins a program wants, so these are the ones that the state names. */
  async finishInit(context, root) {
    const program = pulumiProgramOf(root);
    const state = await withState(context, root, { lock: false, useSavedBackend: true }, (opened) => opened.state);
    for (const request of program.noteState(state)) await program.findPlugin(request);
  },
};

function warnOfOtherStacks({ report }: Context, project: Project, stack: string): void {
  const others = namesIn(project.dir).flatMap((name) => /^Pulumi\.(.+)\.ya?ml$/.exec(name)?.[1] ?? []);
  if (others.length === 0 || stackFileName(project, stack)) return;
  const detail =
    `The workspace is the stack, and there is no Pulumi.${stack}.yaml. ` +
    `To work on another stack (${others.join(", ")}), run "tufa workspace select -or-create NAME".`;
  report(warning("Stack has no configuration", detail));
}

async function downloadAsset(context: Context, url: URL): Promise<Uint8Array> {
  const { withInstallation } = await import("../install/installation.ts");
  return withInstallation(context, {}, ({ http }) =>
    attempt({ summary: "Cannot read an asset", goal: "download it" }, () =>
      withStaging(dataDir(context), async (staging) => {
        const file = path.join(staging, "asset");
        await http.download({ url, name: "asset" }, file);
        return readFile(file);
      }),
    ),
  );
}
