import type { Bag } from "../properties/properties.ts";
import { Objection, onlyObjection } from "./errors.ts";
import type { OperationHooks, PluginOperation } from "./options.ts";
import type { Existing, Written } from "./plugin.ts";

const MOST_ATTEMPTS = 100;

/** Makes an operation between its hooks, and again for as long as an error hook asks. */
export async function withHooks(
  hooks: OperationHooks | undefined,
  operation: PluginOperation,
  attempt: () => Promise<Written>,
): Promise<Written> {
  if (!hooks) return attempt();
  await hooks.before(operation);
  const errors: string[] = [];
  let unfinished: Written | undefined;
  for (;;) {
    const result = await attempt().catch(onlyObjection);
    if (result instanceof Objection) errors.unshift(result.diagnostics.map(({ detail }) => detail).join("\n"));
    else if (result.errors) errors.unshift(result.errors.join("\n"));
    else {
      const newOutputs = operation.action === "delete" ? undefined : result.outputs;
      await hooks.after({ ...operation, id: result.id, newOutputs });
      return result;
    }
    // An object that an earlier attempt left must get into the state.
    if (!(result instanceof Objection)) unfinished = result;
    if (errors.length < MOST_ATTEMPTS && (await hooks.shouldRetry(operation, errors))) continue;
    if (unfinished) return unfinished;
    throw result;
  }
}

/** The operation that leads from an object, if there is one, to these inputs, if there are any. */
export function operationOn(urn: string, old: Existing | undefined, newInputs: Bag | undefined): PluginOperation {
  if (!old) return { action: "create", urn, newInputs };
  const action = newInputs ? "update" : "delete";
  return { action, urn, id: old.id, newInputs, oldInputs: old.inputs, oldOutputs: old.outputs };
}
