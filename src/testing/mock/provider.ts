import { error } from "../../diagnostics/diagnostic.ts";
import type { Answer, ObjectCall, Provider } from "../../providers/provider.ts";
import { type BlockSchema, blockType } from "../../providers/schema.ts";
import { fromJson } from "../../values/json.ts";
import { unmarkDeep } from "../../values/marks.ts";
import type { Value } from "../../values/value.ts";
import { mockObject } from "./values.ts";

const ACCEPTED: Answer = { diagnostics: [] };

/**
 * Answers for objects of one type, and touches nothing. The `real` provider is never configured: it only checks
 * arguments and converts moved objects.
 */
export function mockProvider(real: Provider, block: BlockSchema, given: ReadonlyMap<string, Value>): Provider {
  const compose = async ({ address, config }: ObjectCall & { config: Value }): Promise<Answer & { value: Value }> =>
    mockObject(address.type, block, unmarkDeep(config), given);
  const accept = async (): Promise<Answer> => ACCEPTED;
  return {
    validateConfig: accept,
    configure: accept,
    validate: (call) => real.validate(call),
    upgrade: async ({ stored }) => ({ ...ACCEPTED, value: fromJson(stored.attributes, blockType(block)) }),
    read: async ({ prior }) => ({ ...ACCEPTED, ...prior, value: unmarkDeep(prior.value) }),
    plan: async (call) => ({ ...(await compose(call)), requiresReplace: [] }),
    apply: async ({ planned }) => ({ ...ACCEPTED, value: unmarkDeep(planned.value) }),
    async import({ id }) {
      const detail = `The resource is mocked or overridden, so there is nowhere to look up "${id}".`;
      return { objects: [], diagnostics: [error("Invalid import in a test", detail)] };
    },
    move: (call) => real.move(call),
    readData: compose,
    open: compose,
    renew: accept,
    release: accept,
    callFunction: (name, args) => real.callFunction(name, args),
    stop: async () => undefined,
    close: async () => undefined,
  };
}
