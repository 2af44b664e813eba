import { type Diagnostic, fail, messageOf, TufaError } from "./diagnostic.ts";

/** The code of a system, PostgreSQL or Azure error. */
export function codeOf(cause: unknown): string {
  return String(Object(cause).code ?? "");
}

/** Whether a file operation failed because nothing is at its path. */
export function isAbsent(cause: unknown): boolean {
  return ["ENOENT", "ENOTDIR"].includes(codeOf(cause));
}

/** The diagnostics of a TufaError. Anything else is thrown on. */
export function diagnosticsIn(cause: unknown): readonly Diagnostic[] {
  if (cause instanceof TufaError) return cause.diagnostics;
  throw cause;
}

/** Drops a TufaError. Anything else is thrown on. */
export function ignoreFailure(cause: unknown): undefined {
  if (cause instanceof TufaError) return undefined;
  throw cause;
}

/** Undefined if the work ends in a TufaError. */
export function unlessFailing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (cause) {
    return ignoreFailure(cause);
  }
}

/** The result of the work. Whatever it throws becomes an error with this summary, about the subject, such as a file. */
export function orFail<T>(summary: string, subject: string, work: () => T): T {
  try {
    return work();
  } catch (cause) {
    return fail(summary, `${subject}: ${messageOf(cause)}.`);
  }
}

/** What to add to the message of a connection that failed because nobody vouches for the server's certificate. */
export function trustAdvice(cause: unknown): string {
  const isUntrusted = /SELF_SIGNED_CERT|^UNABLE_TO_(?:GET_ISSUER_CERT|VERIFY_LEAF_SIGNATURE)/.test(codeOf(cause));
  return isUntrusted ? " (to trust its authority, name that one's certificate file in NODE_EXTRA_CA_CERTS)" : "";
}
