import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import type { BlockSchema } from "../providers/schema.ts";
import type { Value } from "../values/value.ts";

export { connectionSchema } from "./schemas.ts";

export interface ProvisionRequest {
  /** Wholly known, and of the provisioner's schema. Marks are ignored: the caller hides the output of secrets. */
  readonly config: Value;
  /** Of `connectionSchema`: the resource's block and the provisioner's, merged. */
  readonly connection: Value | undefined;
  /** Where relative paths start. */
  readonly dir: string;
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly signal: AbortSignal;
  output(line: string): void;
}

export interface Provisioner {
  readonly schema: BlockSchema;
  /** The configuration may hold unknown values. */
  validate(config: Value): Diagnostic[];
  /** Rejects with a TufaError, which quotes nothing of a configuration that has marks. */
  run(request: ProvisionRequest): Promise<void>;
}
