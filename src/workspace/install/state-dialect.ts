import { type Dialect, dialectsOf } from "../../addresses/dialect.ts";
import { ignoreFailure } from "../../diagnostics/causes.ts";
import { ignoreProblems } from "../../hcl/body.ts";
import { lockFileDialects } from "../../install/providers/lock-file.ts";
import type { Context } from "../context.ts";
import { chooseDialect } from "../dialect.ts";
import { type RootModule, type StateOptions, withState } from "../state/stored-state.ts";
import { currentWorkspace } from "../state/workspace-name.ts";
import { listWorkspaces } from "../state/workspaces.ts";

/**
 * For commands that write a lock file, and so settle the dialect for all later ones. Where there is none yet, this asks
 * the backend. The selected workspace is often empty in a fresh checkout, so the others are asked too.
 */
export async function withStateDialect(
  context: Context,
  root: RootModule,
  options: Pick<StateOptions, "useSavedBackend">,
): Promise<Context> {
  if (lockFileDialects(context.dir).length > 0) return { ...context, dialect: chooseDialect(context).dialect };
  const quiet = { ...context, report: ignoreProblems };
  const dialectsIn = async (workspaceName: string): Promise<Dialect[]> => {
    const reading = withState({ ...quiet, workspaceName }, root, { ...options, lock: false }, ({ state }) => state);
    // Whoever needs a state reports why it cannot be read.
    const state = await reading.catch(ignoreFailure);
    return dialectsOf(state?.objects().map(({ provider }) => provider.source) ?? []);
  };
  const current = currentWorkspace(context);
  let found = await dialectsIn(current);
  const others = found.length > 0 ? [] : ((await listWorkspaces(quiet, root).catch(ignoreFailure)) ?? []);
  for (const name of others) {
    if (found.length === 0 && name !== current) found = await dialectsIn(name);
  }
  return { ...context, dialect: chooseDialect(context, found).dialect };
}
