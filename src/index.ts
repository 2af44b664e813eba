export { type Diagnostic, TufaError } from "./diagnostics/diagnostic.ts";
export * from "./workspace/authoring.ts";
export type { WorkspaceEvent } from "./workspace/events.ts";
export { openWorkspace, type Workspace, type WorkspacePlan } from "./workspace/workspace.ts";
