import { type Backend, DEFAULT_WORKSPACE, type StateStore } from "../../backends/backend.ts";
import { explaining } from "../../backends/explain.ts";
import type { LockRequest } from "../../backends/lock.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import type { Cipher } from "../../state/cipher.ts";
import { formatContent, type Snapshot } from "../../state/format.ts";
import { isEmpty } from "../../state/state.ts";
import type { Context } from "../context.ts";
import { addWorkspace, standingWorkspace, storeOf, withHeldState, workspaceNames } from "./backend-store.ts";
import { checkWorkspaceName, currentWorkspace, imposedWorkspace, rememberWorkspace } from "./workspace-name.ts";

export interface MigrationOptions {
  /** Copies without asking. */
  readonly forceCopy?: boolean;
  readonly lock?: boolean;
  /** In milliseconds. */
  readonly lockTimeout?: number;
}

interface Migration extends MigrationOptions {
  readonly to: Backend;
  readonly cipher: Cipher;
  /** Moves what was copied to its backup, so that nobody goes on using it. */
  readonly emptySource: boolean;
}

/** Copies each workspace that holds anything, or the current one if the destination has room for only one. */
export async function migrateState(context: Context, from: Backend, migration: Migration): Promise<void> {
  const names = await workspaceNames(from);
  const standing = standingWorkspace(from);
  if (standing && names.length === 1) return copyWorkspace(context, from, standing, migration);
  const { to, cipher } = migration;
  const selected = currentWorkspace(context);
  await copyWorkspaces(context, from, to.workspaces ? names : names.filter((name) => name === selected), migration);
  if (selected === DEFAULT_WORKSPACE) return;
  // An empty workspace has nothing to copy, but whoever works in it must not end up in the default one.
  if (to.workspaces && names.includes(selected) && !(await workspaceNames(to)).includes(selected)) {
    await addWorkspace(context, to, selected, { cipher, lock: lockOf(migration) });
  }
}

function lockOf({ lock, lockTimeout }: MigrationOptions): LockRequest | false {
  return lock !== false && { operation: "migration", timeout: lockTimeout };
}

async function copyWorkspaces(context: Context, from: Backend, names: string[], migration: Migration): Promise<void> {
  const occupied: string[] = [];
  for (const name of names) {
    if (!isEmpty((await peek(context, await storeOf(from, name), migration)).state)) occupied.push(name);
  }
  if (occupied.length === 0) return;
  const [title, outcome] = migration.to.workspaces
    ? ["Do you want to migrate all workspaces to the new backend?", "They overwrite those of the same names there."]
    : ["Do you want to copy only your current workspace?", "The new backend holds one state, which is overwritten."];
  if (!(await approved(context, migration, title, `To be copied: ${occupied.join(", ")}. ${outcome}`))) {
    fail("State migration cancelled", "Both backends are as they were.");
  }
  for (const name of occupied) await copyWorkspace(context, from, name, { ...migration, forceCopy: true });
}

async function copyWorkspace(context: Context, from: Backend, name: string, migration: Migration): Promise<void> {
  const { to, cipher } = migration;
  const source = await storeOf(from, name);
  // Without a lock first: new arguments often lead to the same place, which could not be locked twice.
  const found = await peek(context, source, migration);
  if (isEmpty(found.state)) return;
  const destination = await storeOf(to, await destinationName(context, from, to, name));
  if (same(found, await peek(context, destination, migration))) return;

  const lock = lockOf(migration);
  await withHeldState(context, source, { cipher, lock }, async (old) => {
    const copied = await withHeldState(context, destination, { cipher, lock }, async (target) => {
      const existing = isEmpty(target.state)
        ? "which is empty"
        : `overwriting the state there (${target.state.objects().length} objects, serial ${target.serial})`;
      const description = `The state in ${source.location} would be copied to ${destination.location}, ${existing}.`;
      const title = "Do you want to copy existing state to the new backend?";
      if (!(await approved(context, migration, title, description))) return false;
      await target.replace(old);
      return true;
    });
    if (copied && migration.emptySource) await explaining("Cannot retire the old state", source.location, old.empty());
  });
}

/** A workspace keeps its name, which `terraform.workspace` gives, unless the new backend has no room for that. */
async function destinationName(context: Context, from: Backend, to: Backend, name: string): Promise<string> {
  const standing = standingWorkspace(to);
  if (standing && !to.workspaces) return standing;
  if (standing || name !== DEFAULT_WORKSPACE) return name;
  const title = "What should the default workspace be called?";
  const description = "The new backend has no default workspace, so this state needs a name.";
  const ask = context.ask ?? fail("State migration needs a name", `${description} Run \`tufa init\` where it can ask.`);
  const chosen = checkWorkspaceName(await ask({ title, description }));
  if ((await workspaceNames(from)).includes(chosen))
    fail("Workspace exists", `Another workspace is called "${chosen}".`);
  if (!imposedWorkspace(context) && currentWorkspace(context) === name) rememberWorkspace(context, chosen);
  return chosen;
}

function peek(context: Context, store: StateStore, { cipher }: Migration): Promise<Snapshot> {
  return withHeldState(context, store, { cipher, quiet: true, needsAll: true }, async (keeper) => keeper);
}

function same(a: Snapshot, b: Snapshot): boolean {
  return a.lineage === b.lineage && formatContent(a.state) === formatContent(b.state);
}

async function approved(context: Context, migration: Migration, title: string, description: string): Promise<boolean> {
  if (migration.forceCopy) return true;
  if (!context.ask) {
    fail("State migration needs approval", `${description} Run \`tufa init\` where it can ask, or pass -force-copy.`);
  }
  return (await context.ask({ title, description: `${description}\nEnter "yes" to copy.` })) === "yes";
}
