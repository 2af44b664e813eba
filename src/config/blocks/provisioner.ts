import { error, fail, type Report } from "../../diagnostics/diagnostic.ts";
import { attemptEach } from "../../diagnostics/problems.ts";
import { type Reference, references } from "../../expressions/references.ts";
import type { Expression } from "../../hcl/ast.ts";
import { type Block, type Body, type BodySchema, ignoreProblems } from "../../hcl/body.ts";
import { keywordOf } from "../../hcl/static.ts";
import type { OpaqueBlock, ProvisionerBlock } from "../declarations.ts";
import { BlockReader } from "./block-reader.ts";
import { unquoted } from "./meta-arguments.ts";

const PROVISIONER: BodySchema = { attributes: ["when", "on_failure"], blocks: { connection: [], lifecycle: [] } };
const WITHDRAWN = ["chef", "habitat", "puppet", "salt-masterless"];

export function decodeConnection(reader: BlockReader): OpaqueBlock | undefined {
  const block = reader.single("connection");
  return block && { body: block.body, range: block.range };
}

export function decodeProvisioners(reader: BlockReader): ProvisionerBlock[] {
  return attemptEach(reader.blocks("provisioner"), reader.report, (block) => decodeProvisioner(block, reader.report));
}

function decodeProvisioner(block: Block, report: Report): ProvisionerBlock {
  const [type = ""] = block.labels;
  if (WITHDRAWN.includes(type)) {
    fail(`The "${type}" provisioner has been removed`, "Run the tool through remote-exec instead.", block.range);
  }
  const { reader, body } = BlockReader.mixed(block, PROVISIONER, report);
  reader.refuseReserved("lifecycle");
  const when = readKeyword(reader, "when", ["create", "destroy"]);
  const connection = decodeConnection(reader);
  if (when === "destroy") {
    checkDestroyReferences(body, report);
    if (connection) checkDestroyReferences(connection.body, report);
  }
  const onFailure = readKeyword(reader, "on_failure", ["fail", "continue"]);
  return { type, body, when, onFailure, connection, range: block.range };
}

/** The first choice is the default. */
function readKeyword<T extends string>(reader: BlockReader, name: string, choices: readonly [T, T]): T {
  const decode = (expression: Expression): T => {
    const keyword = keywordOf(unquoted(expression, reader.report));
    const choice = choices.find((candidate) => candidate === keyword);
    return choice ?? fail(`Invalid "${name}" keyword`, `Write ${choices.join(" or ")}.`, expression.range);
  };
  return reader.read(name, decode) ?? choices[0];
}

function outlivesDestruction({ root, steps }: Reference): boolean {
  if (root === "count" || root === "each")
    return steps.length === 1 && steps[0] === (root === "count" ? "index" : "key");
  return ["self", "path", "terraform", "tofu"].includes(root);
}

export function checkDestroyReferences(body: Body, report: Report): void {
  const attributes = body.attributes(ignoreProblems).values();
  for (const reference of attemptEach(attributes, report, ({ expression }) => references(expression)).flat()) {
    if (outlivesDestruction(reference)) continue;
    const detail =
      "A destroy-time provisioner and its connection can refer only to self, count.index and each.key, since " +
      "anything else may be gone by then. Keep the value in an attribute of the resource, and read it through self.";
    report(error("Invalid reference from destroy provisioner", detail, reference.range));
  }
}
