import { type Backend, DEFAULT_WORKSPACE } from "../../backends/backend.ts";
import { explaining } from "../../backends/explain.ts";
import type { LockRequest } from "../../backends/lock.ts";
import { fail, warning } from "../../diagnostics/diagnostic.ts";
import { loadEncryption } from "../../encryption/encryption.ts";
import { formatObjectId } from "../../state/state.ts";
import { didYouMean } from "../../support/suggest.ts";
import type { Context } from "../context.ts";
import type { GivenFile } from "../given-file.ts";
import { initializedBackend, type RootModule } from "./backend-config.ts";
import { addWorkspace, requireWorkspaces, storeOf, withHeldState, workspaceNames } from "./backend-store.ts";
import { withBackend } from "./open-backend.ts";
import { readGivenState } from "./state-transfer.ts";
import { checkWorkspaceName, currentWorkspace, imposedWorkspace, rememberWorkspace } from "./workspace-name.ts";

interface Locking {
  readonly lock?: LockRequest | false;
}

async function withWorkspaces<T>(
  context: Context,
  root: RootModule,
  use: (backend: Backend, names: string[]) => Promise<T>,
): Promise<T> {
  return withBackend(context, await initializedBackend(context, root), async (backend) => {
    if (!backend.soleWorkspace) requireWorkspaces(backend);
    return use(backend, await workspaceNames(backend));
  });
}

export function listWorkspaces(context: Context, root: RootModule): Promise<string[]> {
  return withWorkspaces(context, root, async (_, names) => names);
}

function refuseIfAnotherIsImposed(context: Context, name: string): void {
  const imposed = imposedWorkspace(context);
  if (imposed === undefined || imposed === name) return;
  fail("Workspace is set by the environment", `TF_WORKSPACE selects "${imposed}". Unset it to switch to "${name}".`);
}

function missing(name: string, names: readonly string[]): never {
  const remedy = didYouMean(name, names) || " `tufa workspace list` shows those that do.";
  return fail("No such workspace", `Workspace "${name}" doesn't exist.${remedy}`);
}

/** Creates a workspace, empty or with a copy of the given state, and selects it. */
export async function createWorkspace(
  context: Context,
  root: RootModule,
  name: string,
  { lock, given }: Locking & { readonly given?: GivenFile },
): Promise<void> {
  refuseIfAnotherIsImposed(context, checkWorkspaceName(name));
  const { state: cipher } = await loadEncryption(context, root);
  const snapshot = given && (await readGivenState(given, cipher));
  await withWorkspaces(context, root, async (backend, names) => {
    if (names.includes(name))
      fail("Workspace exists", `Workspace "${name}" already exists. To use it, run "tufa workspace select ${name}".`);
    await addWorkspace(context, backend, name, { cipher, lock, snapshot });
  });
  rememberWorkspace(context, name);
}

/** Resolves to whether it had to be created. */
export async function selectWorkspace(
  context: Context,
  root: RootModule,
  name: string,
  { orCreate }: { readonly orCreate?: boolean },
): Promise<boolean> {
  refuseIfAnotherIsImposed(context, checkWorkspaceName(name));
  const names = await listWorkspaces(context, root);
  if (names.includes(name)) rememberWorkspace(context, name);
  else if (orCreate) await createWorkspace(context, root, name, { lock: { operation: "workspace-new" } });
  else missing(name, names);
  return !names.includes(name);
}

export async function deleteWorkspace(
  context: Context,
  root: RootModule,
  name: string,
  { lock, force }: Locking & { readonly force?: boolean },
): Promise<void> {
  const refuse = (detail: string): never => fail("Cannot delete the workspace", detail);
  const { state: cipher } = await loadEncryption(context, root);
  await withWorkspaces(context, root, async (backend, names) => {
    if (!names.includes(name)) missing(name, names);
    if (name === DEFAULT_WORKSPACE) refuse("The default workspace always exists.");
    if (name === currentWorkspace(context)) refuse(`"${name}" is selected. Select another one first.`);
    const options = { cipher, lock, needsAll: !force };
    const listed = await withHeldState(context, await storeOf(backend, name), options, async (keeper) => {
      const managed = keeper.state.objects().filter((object) => object.address.mode === "managed");
      const listed = managed.map((object) => `\n  - ${formatObjectId(object)}`).join("");
      if (listed && !force)
        refuse(`"${name}" still manages these. Destroy them first, or pass -force to forget them:${listed}`);
      await explaining("Cannot delete the workspace", name, keeper.discardJournal());
      return listed;
    });
    // Some backends cannot delete what is locked.
    await explaining("Cannot delete the workspace", name, requireWorkspaces(backend).delete(name));
    if (listed) context.report(warning("Objects are no longer managed", `They may still exist:${listed}`));
  });
}
