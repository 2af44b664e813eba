import { TUFA_VERSION } from "../addresses/release.ts";
import type { Environment } from "../support/environment.ts";

export function userAgentOf(env: Environment): string {
  return [`Tufa/${TUFA_VERSION}`, env.TF_APPEND_USER_AGENT?.trim()].filter(Boolean).join(" ");
}
