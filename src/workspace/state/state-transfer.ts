import type { StateStore } from "../../backends/backend.ts";
import { explaining } from "../../backends/explain.ts";
import type { LockRequest } from "../../backends/lock.ts";
import type { StateKeeper } from "../../backends/state-keeper.ts";
import { diagnosticsIn } from "../../diagnostics/causes.ts";
import { fail, warning } from "../../diagnostics/diagnostic.ts";
import { loadEncryption } from "../../encryption/encryption.ts";
import type { EnvelopeCipher } from "../../encryption/envelope.ts";
import { formatContent, formatState, type ParsedSnapshot, parseState, type Snapshot } from "../../state/format.ts";
import { indentState } from "../../state/indent.ts";
import { unfinishedWarning } from "../../state/recovery.ts";
import { isEmpty } from "../../state/state.ts";
import type { Context } from "../context.ts";
import { type GivenFile, readGivenFile } from "../given-file.ts";
import { initializedBackend, type RootModule } from "./backend-config.ts";
import { storeOf, withHeldState } from "./backend-store.ts";
import { withBackend } from "./open-backend.ts";
import { withState } from "./stored-state.ts";
import { currentWorkspace } from "./workspace-name.ts";

export function givenStateFile(context: Context, name: string): Promise<GivenFile> {
  return readGivenFile(context, name, "Cannot read the state");
}

export async function readGivenState({ name, data }: GivenFile, cipher: EnvelopeCipher): Promise<ParsedSnapshot> {
  const snapshot = parseState(await cipher.openGiven(data), name);
  snapshot.state.setEncrypted(cipher.encrypts === true);
  return snapshot;
}

/** The state as unencrypted format 4, or nothing where none is stored. */
export function pullState(context: Context, root: RootModule): Promise<string> {
  return withState(context, root, {}, (opened) => {
    const text = opened.exists ? formatState(opened, opened.style) : "";
    return opened.style.isAlwaysIndented ? indentState(text) : text;
  });
}

export async function pushState(
  context: Context,
  root: RootModule,
  given: GivenFile,
  { force, lock }: { readonly force?: boolean; readonly lock?: LockRequest | false },
): Promise<void> {
  const { state: cipher } = await loadEncryption(context, root);
  const snapshot = await readGivenState(given, cipher);
  await withBackend(context, await initializedBackend(context, root), async (backend) => {
    const store = await storeOf(backend, currentWorkspace(context));
    await withHeldState(context, store, { cipher, lock, quiet: true, needsAll: !force }, async (keeper) => {
      const objection = force ? undefined : objectionTo(snapshot, keeper);
      if (objection)
        fail("State not pushed", `${given.name} ${objection}. Pass -force to overwrite the stored state anyway.`);
      // Like any other change, one that is pushed raises the serial.
      const changed = formatContent(snapshot.state) !== formatContent(keeper.state);
      await keeper.replace({ ...snapshot, serial: snapshot.serial + Number(changed) });
      warnOfUnfinished(context, keeper);
    });
  });
}

function objectionTo(given: Snapshot, stored: StateKeeper): string | undefined {
  if (isEmpty(stored.state) || !given.lineage || !stored.lineage) return undefined;
  if (given.lineage !== stored.lineage) {
    return `has lineage "${given.lineage}", so it is unrelated to the stored state, whose lineage is "${stored.lineage}"`;
  }
  if (given.serial < stored.serial)
    return `has serial ${given.serial}, and the stored state has reached ${stored.serial}`;
  // A serial that recovery has only just reached is no other run's: errored.tfstate has it too, and may hold more.
  const conflicts = given.serial === stored.openedSerial && formatContent(given.state) !== formatContent(stored.state);
  return conflicts ? `differs from the stored state but has the same serial, ${given.serial}` : undefined;
}

/** Resolves to false if the user thinks better of it. */
export async function forceUnlock(context: Context, root: RootModule, id: string, force: boolean): Promise<boolean> {
  const config = await initializedBackend(context, root);
  return withBackend(context, config, async (backend) => {
    const store = await storeOf(backend, currentWorkspace(context));
    const { lock, location } = store;
    if (!lock) fail("Cannot unlock the state", "Locking is not turned on for this backend.");
    // A local lock cannot be broken, so there is nothing to ask.
    if (!force && config.name !== "local") {
      const ask = context.ask ?? fail("Unlocking needs approval", "Run it where it can ask, or pass -force.");
      const description = `If a run still uses ${location}, others will be able to write to it at the same time.\nOnly 'yes' will be accepted to confirm.`;
      if ((await ask({ title: "Do you really want to force-unlock?", description })) !== "yes") return false;
    }
    await explaining("Cannot unlock the state", location, lock.breakOpen(id));
    await readAfterUnlocking(context, root, store);
    return true;
  });
}

function warnOfUnfinished({ report }: Context, { unfinished }: StateKeeper): void {
  if (!unfinished.isEmpty) report(unfinishedWarning(unfinished.operations(), true));
}

/** The lock is gone whether or not the state can be read, as it cannot without its key. */
async function readAfterUnlocking(context: Context, root: RootModule, store: StateStore): Promise<void> {
  try {
    const { state: cipher } = await loadEncryption(context, root);
    const options = { cipher, quiet: true, needsAll: true };
    await withHeldState(context, store, options, async (keeper) => warnOfUnfinished(context, keeper));
  } catch (cause) {
    const [{ summary = "" } = {}] = diagnosticsIn(cause);
    const detail = `${summary}. The next plan names any operations that the lock's holder left unfinished.`;
    context.report(warning("The state was unlocked but not read", detail));
  }
}
