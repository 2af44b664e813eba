// How a plugin says no.
import { error, TufaError } from "../../diagnostics/diagnostic.ts";
import { type StatusError, UNIMPLEMENTED } from "../../providers/rpc/client.ts";
import type { Message } from "../../providers/rpc/protobuf.ts";
import * as rpc from "./messages.ts";

/** The plugin has said no. Unlike after a crash, nothing is in doubt. */
export class Objection extends TufaError {}

/** The plugin does not have the method. */
class Unimplemented extends Objection {}

export function objectionOf(plugin: string, cause: StatusError, censor: (text: string) => string): Objection {
  const missing = detailOf(cause, "ConfigureErrorMissingKeys", rpc.Problems)?.problems ?? [];
  const invalid = detailOf(cause, "InputPropertiesError", rpc.Problems)?.problems ?? [];
  const text = [cause.text, ...[...missing, ...invalid].map(describeFailure)].join("\n").trim() || cause.message;
  const diagnostics = [error(`Error from the plugin ${plugin}`, censor(text))];
  return cause.code === UNIMPLEMENTED ? new Unimplemented(diagnostics) : new Objection(diagnostics);
}

export function describeFailure({ property, reason = "" }: { property?: string; reason?: string }): string {
  return property ? `${property}: ${reason}` : reason;
}

/** One of the messages that travel with an error. */
export function detailOf<T>({ details }: StatusError, name: string, message: Message<T>): T | undefined {
  const found = rpc.Status.decode(details).details?.find(({ type }) => type?.endsWith(`pulumirpc.${name}`));
  return found?.value && message.decode(found.value);
}

/** For `catch`: a method that the plugin lacks gives nothing. */
export function unlessUnimplemented(cause: unknown): undefined {
  if (cause instanceof Unimplemented) return undefined;
  throw cause;
}

/** For `catch`: gives an objection as a result. */
export function onlyObjection(cause: unknown): Objection {
  if (cause instanceof Objection) return cause;
  throw cause;
}
