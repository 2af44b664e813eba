export { type Diagnostic, type ErrorCode, TufaError } from "./diagnostics/diagnostic.ts";
export type { WorkspaceEvent } from "./library/events.ts";
export type * from "./library/types.ts";
export { openWorkspace } from "./library/workspace.ts";
export * from "./workspace/programs/authoring.ts";
