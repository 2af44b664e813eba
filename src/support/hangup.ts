import { isatty } from "node:tty";

/**
 * Whether a hangup is to be ignored. Node forgets that `nohup` asked for that, but `nohup` also leaves the output no
 * terminal. Ask before the hangup, which makes any terminal cease to be one.
 */
export function ignoresHangups(): boolean {
  return process.platform !== "win32" && !isatty(1) && !isatty(2);
}
