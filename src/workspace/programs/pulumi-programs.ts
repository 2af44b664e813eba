// A folder with a Pulumi.yaml, as a kind of source.

import type { ModuleConfig } from "../../config/declarations.ts";
import { programModule } from "../../config/program.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { PulumiStack, pulumiStackOf } from "../../pulumi/stack.ts";
import type { Context } from "../context.ts";
import { withState } from "../state/stored-state.ts";
import { checkWorkspaceName, currentWorkspace } from "../state/workspace-name.ts";
import type { LoadRoot, SourceKind } from "./source-kind.ts";

export const pulumiKind: SourceKind = {
  load: (context, dir, loadRoot) => context.session.program(context.dir, dir, async () => open(context, dir, loadRoot)),
  source: (_, { root }) => pulumiStackOf(root).source(),
  openProvider: async (_, root, request) => pulumiStackOf(root).openPlugin(request),

  /** Only a run tells which plugins a program wants, so these are the ones that the state names. */
  async finishInit(context, root) {
    const stack = pulumiStackOf(root);
    const state = await withState(context, root, { lock: false, useSavedBackend: true }, (opened) => opened.state);
    for (const request of stack.noteState(state)) await stack.findPlugin(request);
  },
};

function open(context: Context, dir: string, loadRoot: LoadRoot): ModuleConfig {
  if (dir !== ".") fail("Unsupported module", `${dir} holds a Pulumi project, which cannot be called as a module.`);
  const stack: PulumiStack = new PulumiStack({
    ...context,
    secrets: context.session.secrets,
    name: () => currentWorkspace(context),
    own: (resource) => context.session.own(resource),
    install: async (work) => (await import("../install/installation.ts")).withInstallation(context, {}, work),
    async readOutputs(folder, workspace, ciphers) {
      const isOwn = folder === context.dir;
      const env = isOwn ? context.env : { ...context.env, TF_DATA_DIR: undefined };
      const backendConfig = isOwn ? context.backendConfig : undefined;
      const other = { ...context, dir: folder, env, backendConfig, workspaceName: checkWorkspaceName(workspace) };
      const root = (isOwn && stack.root) || (await loadRoot(other));
      const module: ModuleConfig = { ...root.module, program: { kind: stack.kind, hash: "", ciphers } };
      return withState(other, { ...root, module }, {}, ({ exists, state }) => (exists ? state.outputs : undefined));
    },
  });
  return programModule(stack, stack.project.fileName);
}
