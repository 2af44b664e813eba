import type { Dialect } from "../../addresses/dialect.ts";
import { targetOf, targetSyntaxOf } from "../../addresses/parse.ts";
import type { Target } from "../../addresses/target.ts";
import { error, fail, type Report, warning } from "../../diagnostics/diagnostic.ts";
import type { Expression } from "../../hcl/ast.ts";
import type { Block, BodySchema } from "../../hcl/body.ts";
import { constantBool } from "../constant.ts";
import type { Import, ImportTarget, Moved, Removed } from "../declarations.ts";
import { BlockReader } from "./block-reader.ts";
import { decodeProviderReference, impliedProvider, type SourceOf } from "./meta-arguments.ts";
import { checkDestroyReferences, decodeConnection, decodeProvisioners } from "./provisioner.ts";

const MOVED: BodySchema = { attributes: ["from", "to"], required: ["from", "to"] };
const REMOVED: BodySchema = {
  attributes: ["from"],
  required: ["from"],
  blocks: { lifecycle: [], connection: [], provisioner: ["type"] },
};
const IMPORT: BodySchema = { attributes: ["id", "identity", "to", "for_each", "provider"], required: ["to"] };

export function decodeMoved(block: Block, report: Report): Moved | undefined {
  const reader = BlockReader.whole(block, MOVED, report);
  const from = reader.read("from", targetOf);
  const to = reader.read("to", targetOf);
  if (!from || !to) return undefined;
  const { range } = block;
  if (from.resource?.mode === "ephemeral" || to.resource?.mode === "ephemeral") {
    fail('Invalid "moved" address', "An ephemeral resource has no state, so there is nothing to move.", range);
  }
  if (!from.resource !== !to.resource) {
    fail('Invalid "moved" addresses', '"from" and "to" must both be resources, or both be modules.', range);
  }
  return { from, to, range };
}

export function decodeRemoved(block: Block, dialect: Dialect, report: Report): Removed | undefined {
  const reader = BlockReader.whole(block, REMOVED, report);
  const { range } = block;
  const from = reader.read("from", decodeRemovedTarget);
  const written = reader.inner("lifecycle", { attributes: ["destroy"] })?.read("destroy", constantBool);
  const destroy = written ?? dialect.removedByDefault === "destroy";
  const provisioners = decodeProvisioners(reader);
  const connection = decodeConnection(reader);
  if (connection) checkDestroyReferences(connection.body, report);
  if (!from) return undefined;
  for (const provisioner of provisioners) {
    if (provisioner.when !== "destroy") {
      report(
        error('Invalid "removed.provisioner" block', "A provisioner here needs when = destroy.", provisioner.range),
      );
    } else if (!from.resource) {
      report(error('Invalid "removed" block', "Provisioners can run only for a resource, not a module.", range));
    }
  }
  if (written === undefined && !destroy) {
    const detail =
      "In OpenTofu's dialect these objects are forgotten and left running; in Terraform's they are destroyed. " +
      "Say which you mean with lifecycle { destroy = false } or lifecycle { destroy = true }.";
    report(warning("Missing lifecycle from the removed block", detail, range));
  } else if (!destroy && provisioners.length > 0) {
    const detail = "The objects are forgotten and not destroyed, so their provisioners do not run.";
    report(warning("Removed block provisioners will not be executed", detail, range));
  }
  return { from, destroy, connection, provisioners, range };
}

function decodeRemovedTarget(expression: Expression): Target {
  const target = targetOf(expression);
  const summary = 'Invalid "removed" address';
  if (target.resource?.key !== undefined || target.module.some((step) => step.key !== undefined)) {
    fail(summary, "A removed block covers every instance, so its address has no keys.", expression.range);
  }
  if (target.resource && target.resource.mode !== "managed") {
    fail(summary, "Only managed resources and modules need a removed block. Just delete this one.", expression.range);
  }
  return target;
}

export function decodeImport(block: Block, sourceOf: SourceOf, report: Report): Import | undefined {
  const reader = BlockReader.whole(block, IMPORT, report);
  const [id, other] = [reader.expression("id") ?? [], reader.expression("identity") ?? []].flat();
  if (!id || other)
    fail("Invalid import block", "It needs either an id or an identity.", other?.range ?? block.body.range);
  const to = reader.read("to", decodeImportTarget);
  const provider = reader.read("provider", decodeProviderReference);
  if (!to) return undefined;
  if (provider && to.module.length > 0) {
    const detail = "A resource in a module uses the provider that its module is given. Remove this argument.";
    fail("Invalid import provider argument", detail, provider.range);
  }
  const { name, range } = provider ?? impliedProvider(to.type, to.range);
  const forEach = reader.expression("for_each");
  const isIdentity = reader.attribute("identity") !== undefined;
  return { id, isIdentity, to, forEach, provider, providerSource: sourceOf(name, range), range: block.range };
}

function decodeImportTarget(expression: Expression): ImportTarget {
  const { module, resource } = targetSyntaxOf(expression);
  const { range } = expression;
  if (resource?.mode !== "managed") fail("Invalid import address", "Only a managed resource can be imported.", range);
  return { module, type: resource.type, name: resource.name, key: resource.key, range };
}
