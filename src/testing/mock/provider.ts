import { error } from "../../diagnostics/diagnostic.ts";
import type { Answer, ObjectCall, PlanCall, Provider, ValueAnswer } from "../../providers/provider.ts";
import { type BlockSchema, blockType } from "../../providers/schema.ts";
import { emptyValue, withoutWriteOnly } from "../../providers/schema-values.ts";
import { fromJson } from "../../values/json.ts";
import { unmarkDeep } from "../../values/marks.ts";
import type { Value } from "../../values/value.ts";
import { type MockedObject, mockObject } from "./values.ts";

const ACCEPTED: Answer = { diagnostics: [] };

/**
 * Answers for objects of one type, and touches nothing. The `real` provider is never configured: it only checks
 * arguments and converts moved objects.
 */
export function mockProvider(real: Provider, block: BlockSchema, mocked: MockedObject): Provider {
  const compose = async ({ address, config }: ObjectCall & { config: Value }, isKnown = true): Promise<ValueAnswer> =>
    mockObject(address, block, withoutWriteOnly(unmarkDeep(config), block), mocked, isKnown);
  const plan = async (call: PlanCall): Promise<ValueAnswer> => {
    const isNew = call.prior.value.kind === "null";
    if (isNew || mocked.dialect.mockValuesPer === "type") return compose(call, !isNew || mocked.during === "plan");
    return { ...ACCEPTED, value: withoutWriteOnly(call.proposed, block) };
  };
  const accept = async (): Promise<Answer> => ACCEPTED;
  return {
    validateConfig: accept,
    configure: accept,
    validate: (call) => real.validate(call),
    upgrade: async ({ stored }) => ({ ...ACCEPTED, value: fromJson(stored.attributes, blockType(block)) }),
    read: async ({ prior }) => ({ ...ACCEPTED, ...prior, value: unmarkDeep(prior.value) }),
    plan: async (call) => ({ ...(await plan(call)), requiresReplace: [] }),
    apply: async (call) =>
      call.planned.value.hasUnknown ? compose(call) : { ...ACCEPTED, value: unmarkDeep(call.planned.value) },
    async import({ address }) {
      if (!mocked.isOverridden) {
        const detail = "A mock provider has nothing to import. Give the resource an override_resource block.";
        return { objects: [], diagnostics: [error("Invalid import in a test", detail)] };
      }
      const { value, diagnostics } = await compose({ address, config: emptyValue(block) });
      return { objects: [{ type: address.type, value }], diagnostics };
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
