import path from "node:path";
import type { Dialect } from "../../addresses/dialect.ts";
import { type Backend, DEFAULT_WORKSPACE, type StateStore } from "../../backends/backend.ts";
import { describeCause, explaining } from "../../backends/explain.ts";
import { probeJournal } from "../../backends/journal-writer.ts";
import { JournalFile } from "../../backends/local/journal-file.ts";
import { acquireLock, type LockInfo, type LockRequest, newLockInfo, type StateLock } from "../../backends/lock.ts";
import { StateKeeper } from "../../backends/state-keeper.ts";
import type { Storage, Stored } from "../../backends/stored-snapshot.ts";
import { fail, warning } from "../../diagnostics/diagnostic.ts";
import type { SecretKeys } from "../../secrets/keys.ts";
import { recallAliases } from "../../secrets/stored.ts";
import type { Snapshot } from "../../state/format.ts";
import { sha256 } from "../../support/sha256.ts";
import { compareStrings } from "../../values/order.ts";
import { type Context, dataDir } from "../context.ts";
import { folderDialect } from "../dialect.ts";

export interface HoldOptions extends Pick<Storage, "cipher" | "quiet" | "disconnect"> {
  readonly lock?: LockRequest | false;
  /** By default, the folder's. */
  readonly dialect?: Dialect;
  /** Refuses a state whose journal cannot be read. Unless given, a command that takes the lock does. */
  readonly needsAll?: boolean;
  /** Finds out, while the lock is being taken, whether there can be a journal. */
  readonly mayApply?: boolean;
}

export function requireWorkspaces(backend: Backend): NonNullable<Backend["workspaces"]> {
  const only = backend.soleWorkspace ? `the workspace "${backend.soleWorkspace}"` : "the default workspace";
  return backend.workspaces ?? fail("Workspaces not supported", `This backend holds one state: ${only}.`);
}

/** The workspace that exists whatever has been created, if there is one. */
export function standingWorkspace({ soleWorkspace, workspaces }: Backend): string | undefined {
  return workspaces?.lacksDefault ? undefined : (soleWorkspace ?? DEFAULT_WORKSPACE);
}

/** The default one first, then the others in order. */
export async function workspaceNames(backend: Backend): Promise<string[]> {
  const listing = backend.workspaces?.list() ?? Promise.resolve([]);
  const names = await explaining("Cannot list the workspaces", "The backend failed", listing);
  const standing = standingWorkspace(backend);
  return [...new Set([...(standing ? [standing] : []), ...names.sort(compareStrings)])];
}

export function storeOf(backend: Backend, workspace: string): Promise<StateStore> {
  checkRoomFor(backend, workspace);
  return explaining("Cannot reach the state", `Workspace "${workspace}"`, backend.store(workspace));
}

function checkRoomFor(backend: Backend, workspace: string): void {
  if (workspace === standingWorkspace(backend)) return;
  requireWorkspaces(backend);
  if (workspace !== DEFAULT_WORKSPACE) return;
  const remedy = "Name one with `tufa workspace select` or `tufa workspace new`, or in TF_WORKSPACE.";
  fail("No default workspace", `This backend has no default workspace. ${remedy}`);
}

/** Opens a state, and locks it if that is asked for. */
export async function holdState(context: Context, store: StateStore, options: HoldOptions): Promise<StateKeeper> {
  const journalProbe = options.mayApply ? probeJournal(store.journal) : undefined;
  const journalName = `${sha256(store.location + (store.qualifier ?? "")).slice(0, 16)}.journal`;
  const localJournal = store.file ? undefined : new JournalFile(path.join(dataDir(context), "journals", journalName));
  let unlock: Storage["unlock"];
  try {
    if (options.lock && store.lock) unlock = await takeLock(context, store.lock, options.lock);
    const { cipher, needsAll = Boolean(options.lock), dialect = folderDialect(context) } = options;
    const keeper = await StateKeeper.open({
      ...options,
      store,
      localJournal,
      journalProbe,
      surroundings: context,
      dialect,
      needsAll,
      onRead: (stored) => recallKeys(context.session.secrets.keys, stored),
      unlock,
    });
    keeper.state.setEncrypted(cipher.encrypts === true);
    return keeper;
  } catch (cause) {
    await Promise.all([unlock?.(), journalProbe]);
    throw cause;
  }
}

/** A journal that is not replayed has its objects named too. */
function recallKeys(keys: SecretKeys, { snapshot, found }: Stored): void {
  if (snapshot) recallAliases(keys, snapshot);
  const edits = found?.journal?.entries.flatMap((entry) => ("edits" in entry && entry.edits) || []) ?? [];
  for (const edit of edits) if (edit.kind === "hints") keys.recall(edit.added.keys);
}

export async function withHeldState<T>(
  context: Context,
  store: StateStore,
  options: HoldOptions,
  use: (keeper: StateKeeper) => Promise<T>,
): Promise<T> {
  const keeper = await holdState(context, store, options);
  try {
    return await use(keeper);
  } finally {
    await keeper.close();
  }
}

/** Makes a workspace exist, empty or with the snapshot. */
export async function addWorkspace(
  context: Context,
  backend: Backend,
  name: string,
  { snapshot, ...options }: HoldOptions & { readonly snapshot?: Snapshot },
): Promise<void> {
  checkRoomFor(backend, name);
  const create = backend.workspaces?.create?.(name);
  if (create) await explaining("Cannot create the workspace", name, create);
  if (create && !snapshot) return;
  await withHeldState(context, await storeOf(backend, name), options, async (keeper) => {
    // Another run may have created it since it was listed.
    if (!keeper.exists) await (snapshot ? keeper.replace(snapshot) : keeper.save());
  });
}

async function takeLock(context: Context, lock: StateLock, request: LockRequest): Promise<() => Promise<void>> {
  const info = newLockInfo(request.operation, context.env.USER ?? context.env.USERNAME);
  const onWait = ({ Who }: Partial<LockInfo>): void => context.onLockWait?.(Who);
  await acquireLock(lock, info, { timeout: request.timeout ?? 0, signal: context.signal, onWait });
  const id = lock.heldId ?? info.ID;
  // A warning, so that it cannot take the place of an error about the state itself.
  return () =>
    lock.release().catch((cause) => {
      const remedy = `If the next run finds it held, release it with \`tufa force-unlock ${id}\`.`;
      context.report(warning("Error releasing the state lock", `${describeCause(cause)}\n\n${remedy}`));
    });
}
