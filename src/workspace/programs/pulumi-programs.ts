// A folder with a Pulumi.yaml, as a kind of source.
import { programModule } from "../../config/program.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { PulumiStack, pulumiStackOf } from "../../pulumi/stack.ts";
import { withState } from "../state/stored-state.ts";
import { currentWorkspace } from "../state/workspace-name.ts";
import type { SourceKind } from "./source-kind.ts";

export const pulumiKind: SourceKind = {
  async load(context, dir) {
    if (dir !== ".") fail("Unsupported module", `${dir} holds a Pulumi project, which cannot be called as a module.`);
    const stack = new PulumiStack({
      ...context,
      name: () => currentWorkspace(context),
      install: async (work) => (await import("../install/installation.ts")).withInstallation(context, {}, work),
    });
    return programModule(stack, stack.project.fileName);
  },

  source: (_, { root }) => pulumiStackOf(root).source(),
  openProvider: async (_, root, request) => pulumiStackOf(root).openPlugin(request),

  /** Only a run tells which plugins a program wants, so these are the ones that the state names. */
  async finishInit(context, root) {
    const stack = pulumiStackOf(root);
    const state = await withState(context, root, { lock: false, useSavedBackend: true }, (opened) => opened.state);
    for (const request of stack.noteState(state)) await stack.findPlugin(request);
  },
};
