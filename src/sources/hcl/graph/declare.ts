// The first pass over a configuration: a vertex for each declaration, not yet linked.

import { displayProviderSource } from "../../../addresses/provider-source.ts";
import { formatLocalResource, formatModuleNames, moduleNames, withinModule } from "../../../addresses/resource.ts";
import type { ModuleCall, ProviderAction, ProviderReference, Resource } from "../../../config/declarations.ts";
import type { ModuleNode } from "../../../config/module-node.ts";
import { providerSourceFor, providerSources } from "../../../config/requirements.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import type { Range } from "../../../diagnostics/range.ts";
import { resourceSchemaOf } from "../../../engine/resource-schema.ts";
import type { ProviderRequest } from "../../../providers/provider.ts";
import type { ProviderSchema } from "../../../providers/schema.ts";
import { addProvider, bindProvider } from "./providers.ts";
import {
  belongsToCheck,
  type CallVertex,
  graphAt,
  type ModuleGraph,
  type ProviderBinding,
  type Vertex,
} from "./vertex.ts";

export interface DeclareContext {
  request(module: ModuleNode, source: string): ProviderRequest;
  schema(request: ProviderRequest): ProviderSchema;
  /** Runs the work, and notes its errors without stopping the pass. */
  attempt(work: () => void): void;
}

type Header = Pick<Vertex, "module" | "name" | "range" | "links" | "after">;

function header(module: ModuleGraph, local: string, range: Range): Header {
  return { module, name: withinModule(formatModuleNames(module.node.path), local), range, links: [], after: [] };
}

/** A key with a space in it cannot be reached by any reference. */
export function declareModule(node: ModuleNode, entry: CallVertex | undefined, context: DeclareContext): ModuleGraph {
  const module: ModuleGraph = { node, entry, vertices: new Map(), children: new Map() };
  const { vertices } = module;
  const config = node.module;
  // The loader has reported what is wrong with the arguments.
  const passed = entry?.declaration.body.attributes(() => undefined);

  for (const declaration of config.providers.values())
    context.attempt(() => addProvider(module, declaration, declaration));
  for (const [name, declaration] of config.variables) {
    const argument = passed?.get(name)?.expression;
    vertices.set(`var.${name}`, {
      kind: "variable",
      ...header(module, `var.${name}`, declaration.range),
      declaration,
      argument,
    });
  }
  if (config.program && entry) {
    context.attempt(() => declareProgram(module, entry, context));
    return module;
  }
  for (const [name, declaration] of config.locals) {
    vertices.set(`local.${name}`, {
      kind: "local",
      ...header(module, `local.${name}`, declaration.range),
      declaration,
    });
  }
  for (const declaration of config.resources.values())
    context.attempt(() => declareResource(module, declaration, context));
  for (const declaration of config.actions.values()) context.attempt(() => declareAction(module, declaration, context));
  for (const declaration of config.calls.values()) declareCall(module, declaration, context);
  for (const [name, declaration] of config.outputs) {
    vertices.set(`output ${name}`, {
      kind: "output",
      ...header(module, `output.${name}`, declaration.range),
      declaration,
    });
  }
  for (const [name, declaration] of config.checks) {
    vertices.set(`check ${name}`, {
      kind: "check",
      ...header(module, `check.${name}`, declaration.range),
      declaration,
    });
  }
  if (node.path.length === 0) declareImports(module);
  return module;
}

function declareResource(module: ModuleGraph, declaration: Resource, context: DeclareContext): void {
  const request = context.request(module.node, declaration.providerSource);
  const provider = { ...bindProvider(module, declaration.providerSource, declaration.provider), request };
  const schema = resourceSchemaOf(context.schema(request), declaration, () => declaration.typeRange);
  const local = formatLocalResource(declaration);
  const common = { ...header(module, local, declaration.range), after: [provider.vertex] };
  const resource: Vertex = { kind: "resource", ...common, declaration, provider, schema, explicit: [], ownKeys: [] };
  module.vertices.set(local, resource);
  if (declaration.actionTriggers.length === 0) return;
  const triggers = { ...header(module, `${local} (actions)`, declaration.range), after: [resource] };
  module.vertices.set(`trigger ${local}`, { kind: "trigger", ...triggers, resource });
}

function declareAction(module: ModuleGraph, declaration: ProviderAction, context: DeclareContext): void {
  const { type, name, providerSource, range } = declaration;
  const request = context.request(module.node, providerSource);
  const provider = { ...bindProvider(module, providerSource, declaration.provider), request };
  const missing = `The provider ${displayProviderSource(providerSource)} has no action "${type}".`;
  const schema = context.schema(request).action?.(type) ?? fail("Invalid action type", missing, range);
  const common = { ...header(module, `action.${type}.${name}`, range), after: [provider.vertex] };
  module.vertices.set(`action ${type}.${name}`, { kind: "action", ...common, declaration, provider, schema });
}

function declareCall(module: ModuleGraph, declaration: ModuleCall, context: DeclareContext): void {
  const node = module.node.children.get(declaration.name);
  if (!node) return;
  const local = `module.${declaration.name}`;
  const call: CallVertex = { kind: "call", ...header(module, local, declaration.range), declaration, explicit: [] };
  module.vertices.set(`call ${declaration.name}`, call);
  const child = declareModule(node, call, context);
  module.children.set(declaration.name, child);

  const members = [...child.vertices.values()];
  const outputs = members.filter((vertex) => vertex.kind === "output");
  for (const output of outputs) {
    const name = `${local}.${output.declaration.name}`;
    const common = { ...header(module, name, output.declaration.range), after: [output] };
    module.vertices.set(name, { kind: "gather", ...common, call, outputs: [output], isWhole: false });
  }
  const after = [call, ...members.filter((vertex) => !belongsToCheck(vertex) && vertex.kind !== "provider")];
  module.vertices.set(local, {
    kind: "gather",
    ...header(module, local, declaration.range),
    after,
    call,
    outputs,
    isWhole: true,
    program: node.module.program && {},
  });
}

function declareProgram(
  module: ModuleGraph,
  { declaration, module: parent }: CallVertex,
  context: DeclareContext,
): void {
  const { node } = module;
  const { range } = declaration;
  const bindings = new Map<string, ProviderBinding>();
  const bind = (key: string, source: string, reference: ProviderReference): void => {
    bindings.set(key, { ...bindProvider(parent, source, reference), request: context.request(parent.node, source) });
  };
  for (const source of providerSources(node)) bind(source, source, { name: source, range });
  for (const { inChild, inParent } of declaration.providers) {
    if (inChild.alias !== undefined) {
      fail(
        "Invalid module provider configuration",
        "A program takes a configuration by the name under which it declares the provider, with no alias.",
        inChild.range,
      );
    }
    const source = providerSourceFor(node.module, inChild.name);
    bind(`${source} ${inChild.name}`, source, inParent);
  }
  const after = [...module.vertices.values(), ...[...bindings.values()].map(({ vertex }) => vertex)];
  module.vertices.set("program", { kind: "program", ...header(module, "program", range), after, bindings });
}

function declareImports(root: ModuleGraph): void {
  for (const [index, declaration] of root.node.module.imports.entries()) {
    const { to } = declaration;
    const names = moduleNames(to);
    const found = graphAt(root, names)?.vertices.get(`${to.type}.${to.name}`);
    const target = found?.kind === "resource" ? found : undefined;
    const name = withinModule(formatModuleNames(names), `${to.type}.${to.name} (import)`);
    const vertex: Vertex = { kind: "import", ...header(root, name, declaration.range), declaration, target };
    root.vertices.set(`import ${index}`, vertex);
    target?.links.push({ vertex, rest: [] });
  }
}
