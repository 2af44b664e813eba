import type { InstanceKey } from "../../../addresses/resource.ts";
import { type Import, providerKey } from "../../../config/declarations.ts";
import { type ModuleNode, moduleAt } from "../../../config/module-node.ts";
import { type Diagnostic, error, fail, TufaError } from "../../../diagnostics/diagnostic.ts";
import { admits, EVERYTHING } from "../../../engine/selection.ts";
import type { Goal, ImportId } from "../../../engine/source.ts";
import type { Scope } from "../../../expressions/scope.ts";
import type { Expression } from "../../../hcl/ast.ts";
import { Mismatch, tryConvert } from "../../../values/convert.ts";
import { mark } from "../../../values/marks.ts";
import { stringType } from "../../../values/type.ts";
import { intValue, isMapping, nullValue, unknownValue, type Value } from "../../../values/value.ts";
import { Selector } from "../../tree/selector.ts";
import { acceptableBlock, type GeneratedBlock } from "../generated-block.ts";
import { bindProvider } from "../graph/providers.ts";
import { selectsImport } from "../graph/select.ts";
import type { ImportVertex } from "../graph/vertex.ts";
import { instanceKeyOf, knownEntries, refuseUnknown } from "../repetition.ts";
import { instanceScope } from "./expand.ts";
import { NO_TARGET, type WantedImport } from "./import-log.ts";
import type { ModuleInstance } from "./module-instance.ts";
import { boundProvider } from "./provider-goals.ts";
import { withObject } from "./scope.ts";
import { unknownOrigin } from "./unknown-origin.ts";

const ANY_EACH = { key: unknownValue(), value: unknownValue() };

/** An import needs a resource block, also where a destroy or a selection would never come to it. */
export function requireImportTargets(root: ModuleInstance): void {
  const { host } = root.evaluation;
  const isChecked = host.purpose === "plan" || (host.purpose === "plan-destroy" && !host.skipsRefresh);
  if (!isChecked) return;
  const { checksUntargetedImports } = root.graph.node.module.dialect;
  const selector = new Selector(checksUntargetedImports ? EVERYTHING : host.selection);
  const errors = [...root.graph.vertices.values()]
    .filter((vertex) => vertex.kind === "import")
    .filter((vertex) => lacksBlock(root, vertex) && selectsImport(selector, vertex))
    .map(({ declaration }) => missingTarget(root.graph.node, declaration));
  if (errors.length > 0) host.failures.add(new TufaError(errors));
}

function missingTarget(root: ModuleNode, { to, range }: Import): Diagnostic {
  const names = to.module.map(({ name }) => name);
  if (names.some((_, depth) => moduleAt(root, names.slice(0, depth + 1))?.module.program)) {
    const detail =
      "An import block cannot reach into a program. Give the resource importId there, or use `tufa import`.";
    return error("Unsupported import target", detail, range);
  }
  const remedy =
    "Add the resource block, or have one written with -generate-config-out, for a single instance in the root module.";
  return error(NO_TARGET, `${to.type}.${to.name} is not declared. ${remedy}`, range);
}

function lacksBlock(root: ModuleInstance, { declaration: { to }, target }: ImportVertex): boolean {
  const canGenerate = root.evaluation.options.generateConfig && to.module.length === 0 && !to.key;
  return !target && !canGenerate;
}

export async function computeImport(root: ModuleInstance, vertex: ImportVertex): Promise<Value> {
  const { host, imports } = root.evaluation;
  const { declaration, target } = vertex;
  if (host.purpose === "validate") return validateImport(root, declaration);
  if (host.purpose !== "plan" || lacksBlock(root, vertex)) return nullValue();

  if (target && host.deferrals.isOpen && (await isUnknown(root, declaration))) {
    // Its resource must wait too, or it would be created in place of the import.
    imports.deferred.set(target, unknownOrigin(root, [declaration.forEach, declaration.id]));
    return nullValue();
  }
  const wanted = await host.failures.all(
    (await scopesOf(root, declaration)).map((scope) => evaluateImport(root, declaration, scope)),
  );
  for (const each of wanted) imports.add(each);
  const toGenerate = target ? [] : wanted.filter(({ address, id }) => id !== "" && admits(host.selection, address));
  await host.failures.all(toGenerate.map(async (each) => host.register(await generatedGoal(root, each))));
  return nullValue();
}

async function isUnknown(root: ModuleInstance, declaration: Import): Promise<boolean> {
  const each = declaration.forEach && (await root.evaluate(declaration.forEach));
  if (each?.kind === "unknown" || (each?.kind === "set" && each.hasUnknown)) return true;
  const ids = (await scopesOf(root, declaration)).map((scope) => root.evaluate(declaration.id, scope));
  return (await Promise.all(ids)).some((id) => id.hasUnknown);
}

/** The resource may be missing still, since a plan can write it. */
async function validateImport(root: ModuleInstance, declaration: Import): Promise<Value> {
  const { forEach, id } = declaration;
  if (forEach) await root.evaluate(forEach);
  const value = await root.evaluate(id, forEach ? withObject(root.scope, "each", ANY_EACH) : root.scope);
  if (!forEach && (!value.hasUnknown || value.marks !== 0)) idOf(value, declaration);
  return nullValue();
}

function idOf(value: Value, { id: { range }, isIdentity }: Import): ImportId {
  if (isIdentity) {
    if (isMapping(value) && !value.hasUnknown && value.deepMarks === 0) return value;
    const detail = "The identity must be an object that is known while planning, and is not sensitive or ephemeral.";
    fail("Invalid import identity argument", detail, range);
  }
  const id = tryConvert(value, stringType);
  if (!(id instanceof Mismatch) && id.kind === "string" && id.marks === 0) return id.value;
  const detail = "The id must be a string that is known while planning, and is not sensitive or ephemeral.";
  return fail("Invalid import id argument", detail, range);
}

/** Unlike a resource, an import may go over a list. */
async function scopesOf(root: ModuleInstance, { forEach }: Import): Promise<Scope[]> {
  if (!forEach) return [root.scope];
  const value = await root.evaluate(forEach);
  if (value.kind === "list" || value.kind === "tuple") {
    return value.items.map((item, index) =>
      withObject(root.scope, "each", { key: intValue(index), value: mark(item, value.marks) }),
    );
  }
  const entries =
    knownEntries(value, forEach.range) ?? refuseUnknown("for_each", forEach.range, unknownOrigin(root, [forEach]));
  return [...entries].map(([key, item]) => instanceScope(root.scope, key, item));
}

async function evaluateImport(root: ModuleInstance, declaration: Import, scope: Scope): Promise<WantedImport> {
  const { to } = declaration;
  const keyIn = async (expression: Expression | undefined): Promise<InstanceKey> =>
    expression && instanceKeyOf(await root.evaluate(expression, scope), expression);
  const module = await Promise.all(to.module.map(async ({ name, key }) => ({ name, key: await keyIn(key) })));
  const id = idOf(await root.evaluate(declaration.id, scope), declaration);
  return {
    address: { module, mode: "managed", type: to.type, name: to.name, key: await keyIn(to.key) },
    id,
    declaration,
  };
}

async function generatedGoal(root: ModuleInstance, { address, declaration }: WantedImport): Promise<Goal> {
  const { graph, host, options, imports } = root.evaluation;
  const { providerSource, range } = declaration;
  const request = graph.request([], providerSource);
  const reference = declaration.provider ?? { name: address.type, range };
  const provider = await boundProvider(
    root,
    { ...bindProvider(root.graph, providerSource, reference), request },
    root.scope,
  );
  const schema = (await host.schema(request)).resource("managed", address.type);
  if (!schema)
    return fail("Invalid resource type", `The provider has no resource type "${address.type}".`, declaration.to.range);

  const isImplied = !declaration.provider || address.type.split("_")[0] === providerKey(reference);
  const write = (value: Value): string =>
    options.generateConfig?.(address, isImplied ? undefined : providerKey(reference), value, schema) ?? "";
  let generated: GeneratedBlock | undefined;
  const generate: Goal["generate"] = async (imported) => {
    const subject = { address, schema: schema.block, provider: await host.configure(provider), functions: root.scope };
    generated = await acceptableBlock(imported, write, subject);
    return generated;
  };
  const { dependencies } = provider;
  return {
    address,
    provider,
    dependencies,
    config: async () => nullValue(),
    importId: imports.claim(address),
    generate,
    locate: (path) => generated?.locate(path) ?? range,
  };
}
