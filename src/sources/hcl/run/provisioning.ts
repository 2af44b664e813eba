import { formatInstance, type InstanceAddress } from "../../../addresses/resource.ts";
import type { OpaqueBlock, ProvisionerBlock } from "../../../config/declarations.ts";
import { decodeBlock } from "../../../config/decode-block.ts";
import { type Diagnostic, error, TufaError, throwOrReport } from "../../../diagnostics/diagnostic.ts";
import { located } from "../../../engine/locate.ts";
import type { Provision } from "../../../engine/source.ts";
import type { Scope } from "../../../expressions/scope.ts";
import { mergeBodies } from "../../../hcl/merged-body.ts";
import { connectionSchema, type Provisioner } from "../../../provisioners/provisioner.ts";
import { SENSITIVE, type Value } from "../../../values/value.ts";
import type { GraphEvaluation } from "./evaluation.ts";

/** A resource or `removed` block. */
export interface Provisioned {
  readonly provisioners: readonly ProvisionerBlock[];
  readonly connection?: OpaqueBlock;
}

interface Prepared {
  readonly declaration: ProvisionerBlock;
  readonly provisioner: Provisioner;
  readonly config: Value;
  readonly connection: Value | undefined;
}

async function prepare(
  evaluation: GraphEvaluation,
  holder: Provisioned,
  declaration: ProvisionerBlock,
  scope: Scope,
): Promise<Prepared> {
  const provisioner = evaluation.graph.provisioners.get(declaration.type);
  if (!provisioner) throw new Error(`The provisioner ${declaration.type} was not loaded.`);
  const [shared, own] = [holder.connection?.body, declaration.connection?.body];
  const body =
    shared && own
      ? mergeBodies(shared, own, (first, second) => ({
          attributes: new Map([...first.attributes, ...second.attributes]),
          blocks: [],
        }))
      : (own ?? shared);
  return evaluation.functions.withAnswers(() => ({
    declaration,
    provisioner,
    config: decodeBlock(declaration.body, provisioner.schema, scope),
    connection: body && decodeBlock(body, connectionSchema, scope),
  }));
}

function at(declaration: ProvisionerBlock, address: InstanceAddress, diagnostics: readonly Diagnostic[]): Diagnostic[] {
  return located(diagnostics, formatInstance(address), () => declaration.range);
}

export async function validateProvisioners(
  evaluation: GraphEvaluation,
  holder: Provisioned,
  address: InstanceAddress,
  scope: Scope,
): Promise<void> {
  for (const declaration of holder.provisioners) {
    const { provisioner, config } = await prepare(evaluation, holder, declaration, scope);
    throwOrReport(at(declaration, address, provisioner.validate(config)), evaluation.host.report);
  }
}

/** Undefined when there is nothing to run. */
export function provisionOf(
  evaluation: GraphEvaluation,
  holder: Provisioned,
  when: ProvisionerBlock["when"],
  address: InstanceAddress,
  scopeFor: (self: Value) => Scope,
): Provision | undefined {
  const declarations = holder.provisioners.filter((declaration) => declaration.when === when);
  if (declarations.length === 0) return undefined;
  return async (self) => {
    for (const declaration of declarations)
      await run(evaluation, address, await prepare(evaluation, holder, declaration, scopeFor(self)));
  };
}

async function run({ host, options }: GraphEvaluation, address: InstanceAddress, prepared: Prepared): Promise<void> {
  const { declaration, provisioner, config, connection } = prepared;
  if (config.hasUnknown || connection?.hasUnknown) {
    const detail = "It refers to another instance of its resource, which is not ready. Use self, or a constant key.";
    throw new TufaError(at(declaration, address, [error("Provisioner needs an unknown value", detail)]));
  }
  for (const value of [config, connection]) if (value) options.secrets?.addMarked(value);
  const subject = { address, provisioner: declaration.type };
  const marks = options.secrets?.areAskedFor ? config.deepMarks & ~SENSITIVE : config.deepMarks;
  const hidden = `(output suppressed due to ${marks & SENSITIVE ? "sensitive" : "ephemeral"} value in config)`;
  const output = (line: string): void =>
    host.emit({ type: "provision-output", ...subject, line: marks ? hidden : line });
  host.emit({ type: "provision-start", ...subject });
  try {
    await provisioner.run({ config, connection, dir: options.dir, env: options.env, signal: host.signal, output });
    host.emit({ type: "provision-complete", ...subject });
  } catch (cause) {
    host.emit({ type: "provision-failed", ...subject });
    if (!(cause instanceof TufaError)) throw cause;
    // A provisioner that was cut short has not had its chance, whatever on_failure says.
    if (declaration.onFailure === "fail" || host.signal.aborted)
      throw new TufaError(at(declaration, address, cause.diagnostics));
  }
}
