import { TUFA_VERSION } from "../addresses/release.ts";
import type { Environment } from "../support/environment.ts";

/** `library` is what an SDK calls itself. */
export function userAgentOf(env: Environment, library?: string): string {
  return [`Tufa/${TUFA_VERSION}`, library, env.TF_APPEND_USER_AGENT?.trim()].filter(Boolean).join(" ");
}
