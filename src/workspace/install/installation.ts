import { loadCliConfig } from "../../install/cli-config/cli-config.ts";
import { Downloader } from "../../install/downloader.ts";
import type { InstallEvent } from "../../install/events.ts";
import type { Installation } from "../../install/installation.ts";
import { Services } from "../../install/services.ts";
import { type Context, dataDir } from "../context.ts";
import { folderDialect } from "../dialect.ts";
import { savedBackendHost } from "../state/backend-config.ts";
import type { VariableInput } from "../variables.ts";

export interface InstallOptions {
  /** For module sources and backend settings that use variables. */
  readonly variables?: readonly VariableInput[];
  readonly onEvent?: (event: InstallEvent) => void;
}

/** Lends the means to install things, and closes their connections afterwards. */
export async function withInstallation<T>(
  context: Context,
  { onEvent: emit = () => undefined }: InstallOptions,
  work: (installation: Installation) => Promise<T>,
): Promise<T> {
  const { dir, env, signal, report } = context;
  const dialect = folderDialect(context);
  const cli = loadCliConfig(env, context.originalDir, report, dialect);
  const http = new Downloader(context, cli, signal, emit);
  const services = new Services(http, cli, env, () => savedBackendHost(context));
  try {
    return await work({ dir, dataDir: dataDir(context), dialect, env, signal, report, emit, cli, http, services });
  } finally {
    await http.close();
  }
}
