import { type Dialect, OPENTOFU } from "../addresses/dialect.ts";

/** How a state's text is written. None of it changes what the state means, but a colleague would see it in a diff. */
export interface StateStyle {
  /** The value of `terraform_version`. */
  readonly version: string;
  /** An object without an identity has `identity_schema_version` all the same. */
  readonly alwaysHasIdentityVersion: boolean;
  readonly isAlwaysIndented: boolean;
}

/** Terraform 1.12 brought identities. */
const FIRST_MINOR_WITH_IDENTITIES = 12;

/** `previousVersion` is the one that the stored state names, if there is one. */
export function stateStyle(dialect: Dialect, previousVersion = ""): StateStyle {
  const followsPrevious = dialect.stateVersion === "previous";
  const version = (followsPrevious && previousVersion) || dialect.release;
  const minor = Number(/^1\.(\d+)\./.exec(version)?.[1]);
  return {
    version,
    alwaysHasIdentityVersion: followsPrevious && minor >= FIRST_MINOR_WITH_IDENTITIES,
    isAlwaysIndented: dialect.indentsEveryState,
  };
}

export const DEFAULT_STYLE = stateStyle(OPENTOFU);
