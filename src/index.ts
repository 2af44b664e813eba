export { type Diagnostic, TufaError } from "./diagnostics/diagnostic.ts";
