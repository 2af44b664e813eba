// `action` blocks, and the `action_trigger` blocks that name them.

import { TRIGGER_EVENTS, type TriggerEvent } from "../../addresses/action.ts";
import { fail, type Report } from "../../diagnostics/diagnostic.ts";
import { attemptEach } from "../../diagnostics/problems.ts";
import type { Expression } from "../../hcl/ast.ts";
import type { Block, BodySchema } from "../../hcl/body.ts";
import { NativeBody } from "../../hcl/native-body.ts";
import { keywordOf, nativeForm, staticList } from "../../hcl/static.ts";
import type { ActionTrigger, ProviderAction } from "../declarations.ts";
import { BlockReader } from "./block-reader.ts";
import { decodeProviderReference, decodeRepetition, impliedProvider, type SourceOf } from "./meta-arguments.ts";

const ACTION: BodySchema = { attributes: ["count", "for_each", "provider"], blocks: { config: [] } };
const TRIGGER: BodySchema = { attributes: ["events", "condition", "actions"], required: ["events", "actions"] };

export function decodeAction(block: Block, sourceOf: SourceOf, report: Report): ProviderAction {
  const reader = BlockReader.whole(block, ACTION, report);
  const type = reader.name(0, "action type name");
  const provider = reader.read("provider", decodeProviderReference) ?? impliedProvider(type, block.range);
  return {
    type,
    name: reader.name(1, "action name"),
    range: block.range,
    body: configOf(reader),
    provider,
    providerSource: sourceOf(provider.name, provider.range),
    ...decodeRepetition(reader, undefined),
  };
}

/** The body of the `config` block, which is empty if there is none. */
export function configOf(reader: BlockReader): Block["body"] {
  return reader.single("config")?.body ?? new NativeBody(new Map(), [], reader.block.range);
}

export function decodeActionTrigger(block: Block, report: Report): ActionTrigger {
  const reader = BlockReader.whole(block, TRIGGER, report);
  const list = <T>(name: string, decode: (item: Expression) => T): T[] => {
    const items = reader.read(name, (expression) => {
      const found = staticList(expression);
      return found.length > 0 ? found : fail(`No ${name} specified`, "A trigger needs at least one.", expression.range);
    });
    return attemptEach(items ?? [], report, decode);
  };
  const condition = reader.expression("condition");
  return {
    range: block.range,
    events: list("events", decodeEvent),
    condition,
    actions: list("actions", decodeReference),
  };
}

function decodeEvent(expression: Expression): TriggerEvent {
  const event = TRIGGER_EVENTS.find((each) => each === keywordOf(expression));
  return (
    event ?? fail("Invalid event", `The events are ${TRIGGER_EVENTS.join(", ")}, without quotes.`, expression.range)
  );
}

function decodeReference(written: Expression): ActionTrigger["actions"][number] {
  const expression = nativeForm(written);
  const { range } = written;
  const [type, name, index, extra] =
    expression.kind === "variable" && expression.name === "action" ? expression.steps : [];
  if (type?.kind !== "attribute" || name?.kind !== "attribute" || (index && index.kind !== "index") || extra) {
    fail("Invalid action reference", "Each item is action.TYPE.NAME of this module, with an optional [KEY].", range);
  }
  return { action: `${type.name}.${name.name}`, key: index?.key, range };
}
