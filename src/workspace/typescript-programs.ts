import { fail } from "../diagnostics/diagnostic.ts";
import type { SourceKind } from "./source-kinds.ts";

const refuse = (): never => fail("Unsupported program", "This release cannot run main.tufa.ts.");

export const typeScriptKind: SourceKind = { load: refuse, source: refuse };
