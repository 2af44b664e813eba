import { stripVTControlCharacters } from "node:util";
import type { InstallEvent } from "../install/events.ts";
import { type DownloadProgress, downloadStatus, installLine } from "../render/install.ts";
import type { EventStream } from "../render/json/events.ts";
import type { Style } from "../render/style.ts";
import type { Environment } from "../workspace/context.ts";
import type { Terminal } from "./terminal.ts";

const REDRAW_MS = 100;
const ERASE_LINE = "\r\x1b[K";

const STAGE_CODES = {
  backend: "initializing_backend_message",
  modules: "initializing_modules_message",
  module_upgrades: "upgrading_modules_message",
  providers: "initializing_provider_plugin_from_config_message",
};

const plain = (text: string): string => stripVTControlCharacters(text).trim();

/** Shows installation as lines of text, with a progress line below them on a terminal, or as JSON. */
export class InstallView {
  readonly style: Style;
  private readonly stream: EventStream | undefined;
  private readonly forPlatforms: boolean;
  private readonly showsProgress: boolean;
  private readonly downloads = new Map<string, DownloadProgress>();
  private drawnAt = 0;

  constructor(
    private readonly terminal: Terminal,
    env: Environment,
    { forPlatforms = false } = {},
  ) {
    const { showsText, inAutomation } = terminal;
    this.forPlatforms = forPlatforms;
    this.showsProgress = showsText && process.stdout.isTTY === true && env.TERM !== "dumb" && !inAutomation;
    this.style = terminal.style;
    this.stream = terminal.startStream();
  }

  readonly onEvent = (event: InstallEvent): void => {
    if (event.type === "download_progress" || event.type === "download_ended") {
      if (this.showsProgress) this.track(event);
      return;
    }
    const line = installLine(event, this.style, this.forPlatforms);
    if (line === undefined) return;
    if (event.type === "install_stage") this.stream?.output(plain(line), STAGE_CODES[event.stage]);
    else this.stream?.log(plain(line));
    this.print(line);
  };

  /** `code` is Terraform's name for the message. */
  say(text: string, code?: string): void {
    this.stream?.output(plain(text), code);
    this.print(text);
  }

  private print(text: string): void {
    if (!this.terminal.showsText) return;
    if (this.downloads.size === 0) {
      this.terminal.print(text);
    } else {
      this.terminal.print(ERASE_LINE + text);
      this.draw();
    }
  }

  private track(event: Extract<InstallEvent, { name: string }>): void {
    const before = this.downloads.size;
    if (event.type === "download_progress") this.downloads.set(event.name, event);
    else this.downloads.delete(event.name);
    if (this.downloads.size !== before || Date.now() - this.drawnAt >= REDRAW_MS) this.draw();
  }

  /** The line must not wrap, or it could not be erased. */
  private draw(): void {
    const status = this.downloads.size === 0 ? "" : downloadStatus([...this.downloads.values()]);
    this.terminal.write(ERASE_LINE + status.slice(0, (process.stdout.columns || 80) - 1));
    this.drawnAt = Date.now();
  }
}
