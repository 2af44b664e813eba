import { fail } from "../../diagnostics/diagnostic.ts";
import { type PulumiStack, pulumiStackOf } from "../../pulumi/stack.ts";
import { readStackExport } from "../../pulumi/transfer/adopt.ts";
import { formatStackExport } from "../../pulumi/transfer/export.ts";
import { isEmpty } from "../../state/state.ts";
import { type LoadOptions, loadRoot } from "../config.ts";
import type { Context } from "../context.ts";
import type { GivenFile } from "../given-file.ts";
import { type StateOptions, withState } from "../state/stored-state.ts";

/** Makes the output of `pulumi stack export` the state of an empty workspace. Returns how many objects it has. */
export async function adoptStack(
  context: Context,
  given: GivenFile,
  options: Pick<LoadOptions, "variables"> & Pick<StateOptions, "lock">,
): Promise<number> {
  const root = await loadRoot(context, options);
  const { project, stack, keyring } = pulumiStackOf(root);
  const state = await readStackExport(given, { project: project.name, stack }, keyring.passphrase);
  return withState(context, root, options, async (opened) => {
    if (!isEmpty(opened.state)) {
      fail("Cannot adopt the stack", `The workspace "${stack}" has a state already, which would be lost.`);
    }
    await opened.save(state);
    return state.objects().length;
  });
}

/** The state as the JSON that `pulumi stack import` takes. */
export async function exportStack(
  context: Context,
  options: Pick<LoadOptions, "variables"> & { readonly showSecrets: boolean },
): Promise<string> {
  const root = await loadRoot(context, options);
  const { project, stack, keyring, vault } = pulumiStackOf(root);
  vault.ciphers.state.mustOpen = true;
  const key = options.showSecrets ? undefined : () => keyring.key("The export holds secrets.");
  return withState(context, root, {}, ({ state }) =>
    formatStackExport(state, { stack: { project: project.name, stack }, vault, key }),
  );
}

/** The selected stack, for commands that need its files only. */
export async function selectedStack(context: Context): Promise<PulumiStack> {
  return pulumiStackOf(await loadRoot(context, { backend: false }));
}
