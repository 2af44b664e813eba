import { error, type Report, warning } from "../diagnostics/diagnostic.ts";
import { type Attribute, type Block, type Body, type BodySchema, type Content, ignoreProblems } from "../hcl/body.ts";
import { mergeBodies } from "../hcl/merged-body.ts";
import { keywordOf } from "../hcl/static.ts";

/** OpenTofu takes these from the original block only. Honouring them would plan changes that it does not. */
const KEPT_IN_LIFECYCLE = ["enabled", "replace_triggered_by"];

/** What the original block must set itself. */
const REQUIRED: Readonly<Record<string, readonly string[]>> = { output: ["value"], module: ["source"] };

/** The base block with the arguments of the override in place of its own, and likewise each kind of inner block. */
export function applyOverride(base: Block, override: Block, report: Report): Block {
  const required = REQUIRED[base.type];
  if (required) base.body.partialContent({ attributes: required, required }, report);
  checkOverride(override, report);
  return { ...base, body: overrideBody(base.body, override.body, base.type === "action" ? "config" : "_") };
}

/** The inner block of the type `merged` is overridden argument by argument too. */
function overrideBody(base: Body, override: Body, merged = "_"): Body {
  return mergeBodies(base, override, (first, second) => combine(first, second, merged));
}

const kindOf = (block: Block): string | undefined => (block.type === "dynamic" ? block.labels[0] : block.type);

/** These, when empty, leave the original ones in force. */
function isVoid({ name, expression }: Attribute): boolean {
  const isEmpty = (expression.kind === "tuple" || expression.kind === "object") && expression.items.length === 0;
  return isEmpty && ["depends_on", "ignore_changes", "providers"].includes(name);
}

function combine(base: Content, override: Content, merged: string): Content {
  const replaced = new Set(override.blocks.map(kindOf));
  const overriding = override.blocks.map((block) => {
    const original = base.blocks.find(({ type }) => type === block.type)?.body;
    if (block.type === "lifecycle") return { ...block, body: overrideLifecycle(original, block.body) };
    if (!original || block.type !== merged) return block;
    return { ...block, body: overrideBody(original, block.body) };
  });
  return {
    attributes: new Map([...base.attributes, ...[...override.attributes].filter(([, each]) => !isVoid(each))]),
    blocks: [...base.blocks.filter((block) => !replaced.has(kindOf(block))), ...overriding],
  };
}

const isTrigger = ({ type }: Block): boolean => type === "action_trigger";

function overrideLifecycle(original: Body | undefined, override: Body): Body {
  return mergeBodies(original ?? override, override, (first, second) => {
    const attributes = new Map(original ? first.attributes : []);
    for (const [name, attribute] of second.attributes) {
      if (takesEffect(attribute, attributes.get(name))) attributes.set(name, attribute);
    }
    const triggers = second.blocks.filter(isTrigger);
    const kept = (original ? first.blocks : []).filter((block) => triggers.length === 0 || !isTrigger(block));
    return { attributes, blocks: [...kept, ...triggers] };
  });
}

/** An override can change what `ignore_changes` lists, but can neither empty the list nor narrow `all`. */
function takesEffect(attribute: Attribute, original: Attribute | undefined): boolean {
  if (attribute.name !== "ignore_changes") return !KEPT_IN_LIFECYCLE.includes(attribute.name);
  return !isVoid(attribute) && !(original && keywordOf(original.expression) === "all");
}

function checkOverride({ type, body }: Block, report: Report): void {
  // In a resource, a block of this name would be the provider's.
  const blocks: BodySchema["blocks"] = type === "output" ? { precondition: [] } : { lifecycle: [] };
  const content = body.partialContent({ attributes: ["depends_on"], blocks }, ignoreProblems);
  const dependsOn = content.attributes.get("depends_on")?.expression;
  const dependency = dependsOn?.kind === "tuple" ? dependsOn.items[0] : dependsOn;
  if (dependency) {
    const detail = "depends_on cannot be overridden. Change it in the original block.";
    report(error("Unsupported override", detail, dependency.range));
  }
  for (const block of content.blocks) {
    if (block.type === "lifecycle") checkLifecycleOverride(block.body, report);
    else refuseInOverride(block, report);
  }
}

function checkLifecycleOverride(body: Body, report: Report): void {
  const schema = { attributes: KEPT_IN_LIFECYCLE, blocks: { precondition: [], postcondition: [] } };
  const { attributes, blocks } = body.partialContent(schema, ignoreProblems);
  for (const block of blocks) refuseInOverride(block, report);
  for (const { name, nameRange } of attributes.values()) {
    report(warning("Override has no effect", `"${name}" counts only in the original block. Set it there.`, nameRange));
  }
}

export function refuseInOverride({ type, range }: Block, report: Report): void {
  report(
    error(`Can't override ${type} blocks`, `A ${type} block belongs in an ordinary file, not an override file.`, range),
  );
}
