export { type Diagnostic, TufaError } from "./diagnostics/diagnostic.ts";
export * from "./workspace/authoring.ts";
