export { type Diagnostic, TufaError } from "./diagnostics/diagnostic.ts";
export type { WorkspaceEvent } from "./workspace/events.ts";
export * from "./workspace/programs/authoring.ts";
export { openWorkspace, type Workspace, type WorkspacePlan } from "./workspace/workspace.ts";
