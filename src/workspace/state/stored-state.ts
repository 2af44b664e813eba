import type { Backend, StateStore } from "../../backends/backend.ts";
import { fileStore, type StatePaths } from "../../backends/local/local.ts";
import type { LockRequest } from "../../backends/lock.ts";
import type { StateKeeper } from "../../backends/state-keeper.ts";
import { fail, warning } from "../../diagnostics/diagnostic.ts";
import { loadEncryption } from "../../encryption/encryption.ts";
import { carryOverProviders } from "../../state/carry-over.ts";
import type { Cipher } from "../../state/cipher.ts";
import type { State } from "../../state/state.ts";
import type { Context } from "../context.ts";
import {
  type BackendChoice,
  type BackendConfig,
  defaultBackend,
  fromChoice,
  initializedBackend,
  type RootModule,
  readSavedBackend,
  toChoice,
} from "./backend-config.ts";
import { holdState, storeOf } from "./backend-store.ts";
import { openBackend } from "./open-backend.ts";
import { currentWorkspace } from "./workspace-name.ts";

export type { BackendChoice, RootModule };

export interface StateOptions extends StatePaths {
  /** Absent for commands that only read. */
  readonly lock?: LockRequest | false;
  /** `statePath` names a plain file even where the backend is not local. */
  readonly detached?: boolean;
  /** The backend of a saved plan, in place of the configured one. */
  readonly savedBackend?: BackendChoice;
  /** Takes whatever the last `init` set up, without looking at the backend block. */
  readonly useSavedBackend?: boolean;
  /** The provider sources that the whole configuration needs. With them, the state's addresses are carried over. */
  readonly requiredProviders?: Iterable<string>;
  /** For a plan or an apply, which a hosted workspace may keep for itself. */
  readonly isRun?: boolean;
  /** Changes are likely to follow, so the store is asked early how they can be recorded. */
  readonly mayApply?: boolean;
}

/** The state of the current workspace, with whatever a journal adds to it. */
export interface OpenState extends StateKeeper {
  /** Where it is stored: for the local backend, a path from the root module's folder. */
  readonly location: string;
  readonly workspaceName: string;
  readonly backend: BackendChoice;
  readonly planCipher: Cipher;
}

export async function openState(context: Context, root: RootModule, options: StateOptions = {}): Promise<OpenState> {
  const workspaceName = options.savedBackend?.workspace ?? currentWorkspace(context);
  const encryption = await loadEncryption(context, root);
  const config = await chooseBackend(context, root, options);
  const backend = await openBackend(context, config);
  try {
    const store = await storeWithPaths(context, backend, config, workspaceName, options);
    if (options.isRun && store.runRefusal) fail("Cannot run in this workspace", store.runRefusal);
    const holding = {
      cipher: encryption.state,
      lock: options.lock,
      needsAll: options.isRun,
      mayApply: options.mayApply,
      dialect: root.module.dialect,
    };
    const keeper = await holdState(context, store, { ...holding, disconnect: () => backend.close() });
    if (options.requiredProviders) translateProviders(context, root, keeper.state, options.requiredProviders);
    const place = { workspaceName, location: store.location, backend: toChoice(config, workspaceName) };
    return Object.assign(keeper, place, { planCipher: encryption.plan });
  } catch (cause) {
    await backend.close();
    throw cause;
  }
}

export async function withState<T>(
  context: Context,
  root: RootModule,
  options: StateOptions,
  use: (opened: OpenState) => Promise<T> | T,
): Promise<T> {
  const opened = await openState(context, root, options);
  try {
    return await use(opened);
  } finally {
    await opened.close();
  }
}

async function chooseBackend(context: Context, root: RootModule, options: StateOptions): Promise<BackendConfig> {
  if (options.savedBackend) return fromChoice(options.savedBackend);
  if (options.detached && options.statePath) return defaultBackend();
  if (options.useSavedBackend) return (await readSavedBackend(context))?.load() ?? defaultBackend();
  return initializedBackend(context, root);
}

async function storeWithPaths(
  context: Context,
  backend: Backend,
  config: BackendConfig,
  workspace: string,
  paths: StatePaths,
): Promise<StateStore> {
  const store = await storeOf(backend, workspace);
  if (config.name === "local") return fileStore(context, store.location, { ...paths, warnIfEmptied: true });
  if (paths.statePath || paths.stateOutPath) {
    const detail = `-state and -state-out are for the local backend. The state in ${store.location} is used.`;
    context.report(warning("State file flags have no effect", detail));
  }
  return store;
}

/** Gives each provider one address, unless the environment turns that off. */
export function translateProviders({ env }: Context, root: RootModule, state: State, required: Iterable<string>): void {
  if (env.OPENTOFU_STATEFILE_PROVIDER_ADDRESS_TRANSLATION === "0") return;
  carryOverProviders(state, required, root.module.dialect);
}
