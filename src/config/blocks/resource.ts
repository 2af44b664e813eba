import { formatLocalResource, type ResourceMode } from "../../addresses/resource.ts";
import { error, fail, type Report } from "../../diagnostics/diagnostic.ts";
import { attemptEach } from "../../diagnostics/problems.ts";
import { references } from "../../expressions/references.ts";
import type { Expression } from "../../hcl/ast.ts";
import type { Block, BodySchema } from "../../hcl/body.ts";
import { stringLiteral } from "../../hcl/literals.ts";
import { keyText, keywordOf, nativeForm, staticList, staticStep } from "../../hcl/static.ts";
import type { CheckRule, IgnoredPath, ReplaceTrigger, Resource } from "../declarations.ts";
import { decodeActionTrigger } from "./action.ts";
import { BlockReader } from "./block-reader.ts";
import {
  decodeDependsOn,
  decodeProviderReference,
  decodeRepetition,
  decodeRules,
  impliedProvider,
  type SourceOf,
  staticReference,
  unquoted,
} from "./meta-arguments.ts";
import { checkDestroyReferences, decodeConnection, decodeProvisioners } from "./provisioner.ts";

const DATA: BodySchema = {
  attributes: ["count", "for_each", "provider", "depends_on"],
  blocks: { lifecycle: [], locals: [] },
};
const RESOURCE: BodySchema = { ...DATA, blocks: { ...DATA.blocks, connection: [], provisioner: ["type"] } };

const MANAGED_ONLY = ["create_before_destroy", "prevent_destroy", "destroy", "ignore_changes", "replace_triggered_by"];
const LIFECYCLE: BodySchema = {
  attributes: [...MANAGED_ONLY, "enabled"],
  blocks: { precondition: [], postcondition: [], action_trigger: [] },
};

/** For `resource`, `data` and `ephemeral` blocks. `check` names the check block that a data block is inside. */
export function decodeResource(block: Block, sourceOf: SourceOf, report: Report, check?: string): Resource {
  const mode: ResourceMode = block.type === "data" || block.type === "ephemeral" ? block.type : "managed";
  const { reader, body } = BlockReader.mixed(block, mode === "data" ? DATA : RESOURCE, report);
  reader.refuseReserved("locals");
  const type = reader.name(0, `${block.type} type name`);
  const name = reader.name(1, `${block.type} name`);
  const address = formatLocalResource({ mode, type, name });
  const typeRange = block.labelRanges[0] ?? block.range;
  const lifecycle = reader.inner("lifecycle", LIFECYCLE);
  if (mode !== "managed") refuseManagedOnly(reader, lifecycle);
  if (check !== undefined) refuseInsideCheck(reader, lifecycle);

  const provider = reader.read("provider", decodeProviderReference) ?? impliedProvider(type, typeRange);
  const connection = decodeConnection(reader);
  const provisioners = decodeProvisioners(reader);
  if (connection && provisioners.some(({ when }) => when === "destroy"))
    checkDestroyReferences(connection.body, report);
  const { count, forEach, enabled } = decodeRepetition(reader, lifecycle);
  // Spreading into an object of this size would double the time that a large module takes to load.
  return {
    mode,
    type,
    name,
    typeRange,
    range: block.range,
    body,
    check,
    count,
    forEach,
    enabled,
    provider,
    providerSource: sourceOf(provider.name, provider.range),
    dependsOn: decodeDependsOn(reader),
    preconditions: decodeConditions(lifecycle, "precondition", address),
    postconditions: decodeConditions(lifecycle, "postcondition", address),
    createBeforeDestroy: lifecycle?.flag("create_before_destroy") ?? false,
    preventDestroy: lifecycle?.expression("prevent_destroy"),
    skipDestroy: lifecycle?.flag("destroy", true) === false,
    actionTriggers: lifecycle?.blocks("action_trigger").map((trigger) => decodeActionTrigger(trigger, report)) ?? [],
    ignoreChanges: lifecycle?.read("ignore_changes", decodeIgnoreChanges) ?? [],
    replaceTriggeredBy: attemptEach(lifecycle?.read("replace_triggered_by", staticList) ?? [], report, decodeTrigger),
    connection,
    provisioners,
  };
}

function refuseManagedOnly(reader: BlockReader, lifecycle: BlockReader | undefined): void {
  const kind = reader.block.type;
  for (const attribute of MANAGED_ONLY.flatMap((name) => lifecycle?.attribute(name) ?? [])) {
    const detail = `"${attribute.name}" applies only to resource blocks, whose objects are created and destroyed.`;
    const range = kind === "data" ? attribute.nameRange : lifecycle?.block.range;
    reader.report(error(`Invalid ${kind} resource lifecycle argument`, detail, range));
  }
  const triggers = lifecycle?.blocks("action_trigger") ?? [];
  for (const { type, range } of [...reader.blocks("connection"), ...reader.blocks("provisioner"), ...triggers]) {
    const detail = `A ${type} block belongs only in a resource block.`;
    reader.report(error(`Invalid configuration block for ${kind} resource`, detail, range));
  }
}

function refuseInsideCheck(reader: BlockReader, lifecycle: BlockReader | undefined): void {
  for (const { name, nameRange } of ["count", "for_each"].flatMap((argument) => reader.attribute(argument) ?? [])) {
    reader.report(
      error(`Invalid "${name}" attribute`, "The data source of a check block cannot be repeated.", nameRange),
    );
  }
  if (lifecycle) {
    const detail = "The data source of a check block has no lifecycle of its own. Use an assert block.";
    reader.report(error("Invalid lifecycle block", detail, lifecycle.block.range));
  }
}

function decodeConditions(lifecycle: BlockReader | undefined, kind: string, address: string): CheckRule[] {
  if (!lifecycle) return [];
  const { report } = lifecycle;
  const rules = decodeRules(lifecycle.blocks(kind), report);
  const names = address.split(".");
  const expressions = rules.flatMap((rule) => [rule.condition, rule.errorMessage]);
  for (const { root, steps, range } of attemptEach(expressions, report, references).flat()) {
    const path = root === "resource" ? steps : [root, ...steps];
    if (!names.every((name, index) => path[index] === name)) continue;
    const detail = `${address} cannot refer to itself by name. In a postcondition, use self.`;
    report(error(`Invalid reference in ${kind}`, detail, range));
  }
  return rules;
}

function decodeIgnoreChanges(expression: Expression, report: Report): Resource["ignoreChanges"] {
  if (keywordOf(expression) === "all") return "all";
  return attemptEach(staticList(expression), report, (item): IgnoredPath => {
    if (keyText(item) === "*")
      fail("Invalid ignore_changes wildcard", "Write ignore_changes = all instead.", item.range);
    const { name, steps } = staticReference(unquoted(item, report));
    const path = [name, ...steps.flatMap((step) => staticStep(step) ?? [])];
    return { path, endsInKey: steps.at(-1)?.kind === "index" && typeof path.at(-1) === "string", range: item.range };
  });
}

const NOT_RESOURCES = [
  "var",
  "local",
  "module",
  "data",
  "ephemeral",
  "path",
  "terraform",
  "tofu",
  "self",
  "count",
  "each",
];

function decodeTrigger(written: Expression): ReplaceTrigger {
  const expression = nativeForm(written);
  const { range } = written;
  const invalid = (): never => {
    const detail = "Each item is a managed resource of this module, one of its instances, or an attribute of one.";
    fail("Invalid replace_triggered_by expression", detail, range);
  };
  if (expression.kind !== "variable" || NOT_RESOURCES.includes(expression.name)) return invalid();
  const { name: root, steps } = expression;
  const named = root === "resource" ? steps : [{ kind: "attribute", name: root, range } as const, ...steps];
  const [type, name, ...rest] = named;
  if (type?.kind !== "attribute" || name?.kind !== "attribute") return invalid();
  const path = rest.map((step) => {
    if (step.kind === "attribute") return { key: stringLiteral(step.name, step.range), isAttribute: true };
    return step.kind === "index" ? { key: step.key, isAttribute: false } : invalid();
  });
  for (const reference of path.flatMap(({ key }) => references(key))) {
    if (["count.index", "each.key"].includes([reference.root, ...reference.steps].join("."))) continue;
    const detail = "A key here can refer only to count.index or each.key.";
    fail("Invalid reference in replace_triggered_by expression", detail, reference.range);
  }
  const key = rest[0]?.kind === "index" ? path.shift()?.key : undefined;
  return { type: type.name, name: name.name, key, path, expression, range };
}
