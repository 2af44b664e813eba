import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import type { EngineEvent, StepKind } from "../engine/events.ts";
import { formatObjectId } from "../state/state.ts";

/** What a library call tells of its progress. Later releases may add types and steps. */
export type WorkspaceEvent =
  | { readonly type: "warning"; readonly diagnostic: Diagnostic }
  | { readonly type: "step-start" | "step-complete" | "step-failed"; readonly address: string; readonly step: StepKind }
  | { readonly type: "provision-output"; readonly address: string; readonly line: string };

/** Undefined for an event that is not public. */
export function publicEvent(event: EngineEvent): WorkspaceEvent | undefined {
  switch (event.type) {
    case "step-start":
    case "step-complete":
    case "step-failed":
      return { type: event.type, address: formatObjectId(event), step: event.step };
    case "provision-output":
      return { type: event.type, address: formatObjectId(event), line: event.line };
    default:
      return undefined;
  }
}
