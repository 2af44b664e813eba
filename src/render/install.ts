import { displayProviderSource } from "../addresses/provider-source.ts";
import type { InstallEvent } from "../install/events.ts";
import type { Style } from "./style.ts";
import { printable } from "./words.ts";

const STAGES = {
  backend: "Initializing the backend...",
  modules: "Initializing modules...",
  module_upgrades: "Upgrading modules...",
  providers: "Initializing provider plugins...",
};
const BAR_WIDTH = 20;

export type DownloadProgress = Extract<InstallEvent, { type: "download_progress" }>;

/** The event as a line, if it has one. `forPlatforms` words it for commands that fetch without installing. */
export function installLine(event: InstallEvent, style: Style, forPlatforms: boolean): string | undefined {
  if (event.type === "install_stage") return `\n${style.bold(STAGES[event.stage])}`;
  const line = plainLine(event, forPlatforms);
  return line && printable(line);
}

function plainLine(event: InstallEvent, forPlatforms: boolean): string | undefined {
  const name = "source" in event ? displayProviderSource(event.source) : "";
  switch (event.type) {
    case "backend_message":
      return event.text;
    case "module_copying":
      return `Copying configuration from "${event.source}"...`;
    case "module_downloading":
      return `Downloading ${event.source}${event.version ? ` ${event.version}` : ""} for ${event.module}...`;
    case "module_installed":
      return `- ${event.module} in ${event.dir}`;
    case "provider_built_in":
      return `- ${name} is built in to Tufa`;
    case "provider_locked":
      return `- Reusing previous version of ${name} from the dependency lock file`;
    case "provider_finding":
      return event.constraints
        ? `- Finding ${name} versions matching "${event.constraints}"...`
        : `- Finding latest version of ${name}...`;
    case "provider_reused":
      return event.from === "cache"
        ? `- Using ${name} v${event.version} from the shared cache directory`
        : `- Using previously-installed ${name} v${event.version}`;
    case "provider_fetching":
      return forPlatforms
        ? `- Fetching ${name} ${event.version} for ${event.platform}...`
        : `- Installing ${name} v${event.version}...`;
    case "provider_fetched":
      return forPlatforms
        ? `- Retrieved ${name} ${event.version} for ${event.platform} (${event.trust})`
        : `- Installed ${name} v${event.version} (${event.trust})`;
    default:
      return undefined;
  }
}

/** One line for all the downloads that are under way. */
export function downloadStatus(downloads: readonly DownloadProgress[]): string {
  const received = downloads.reduce((sum, each) => sum + each.received, 0);
  const total = downloads.reduce((sum, each) => sum + (each.total ?? Number.NaN), 0);
  const subject = downloads.length === 1 ? printable(downloads[0]?.name ?? "") : `${downloads.length} packages`;
  if (Number.isNaN(total)) return `Downloading ${subject} ${megabytes(received)}`;
  const share = Math.min(received / total, 1);
  const bar = "#".repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH);
  return `Downloading ${subject} [${bar}] ${Math.floor(share * 100)}% of ${megabytes(total)}`;
}

function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(1)} MB`;
}
