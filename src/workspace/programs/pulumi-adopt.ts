import { fail } from "../../diagnostics/diagnostic.ts";
import { decodeRecord, encodeRecord } from "../../pulumi/provider/record.ts";
import { pulumiStackOf } from "../../pulumi/stack.ts";
import { readStackExport } from "../../pulumi/transfer/adopt.ts";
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
  const { project, stack, vault, passphrase } = pulumiStackOf(root);
  const state = await readStackExport(given, { project: project.name, stack }, passphrase);
  for (const object of state.objects()) {
    const record = decodeRecord(object.private);
    state.put({ ...object, private: encodeRecord({ ...record, provider: await vault.seal(record.provider) }) });
  }
  return withState(context, root, options, async (opened) => {
    if (!isEmpty(opened.state)) {
      fail("Cannot adopt the stack", `The workspace "${stack}" has a state already, which would be lost.`);
    }
    await opened.save(state);
    return state.objects().length;
  });
}
