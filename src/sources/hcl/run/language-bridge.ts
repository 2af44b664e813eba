// How HCL calls a program.

import { fail } from "../../../diagnostics/diagnostic.ts";
import type { ProviderGoal } from "../../../engine/source.ts";
import { type Invocation, localProviderName, type ModuleRun, type WantedProvider } from "../../tree/module.ts";
import type { ProgramVertex } from "../graph/vertex.ts";
import type { ModuleInstance } from "./module-instance.ts";
import { boundProvider } from "./provider-goals.ts";

export function programOf(instance: ModuleInstance): ModuleRun {
  const vertex = instance.graph.vertices.get("program");
  if (vertex?.kind !== "program") return fail("Internal error", `${instance.nameOf("")} is not a program.`);
  instance.program ??= instance.evaluation.tree.invoke(invocationOf(instance, vertex));
  return instance.program;
}

function invocationOf(instance: ModuleInstance, vertex: ProgramVertex): Invocation {
  const { evaluation } = instance;
  const { node, entry, vertices } = instance.graph;
  return {
    node,
    path: instance.path,
    input(name) {
      const variable = vertices.get(`var.${name}`);
      if (variable?.kind !== "variable" || !variable.argument) return undefined;
      const { range } = variable.argument;
      return instance
        .require(variable)
        .then((value) => ({ value, range, dependencies: evaluation.fillIn(evaluation.behind(variable)) }));
    },
    prelude: () =>
      evaluation.complete(entry ? evaluation.behind(entry) : [], evaluation.waitLists.within(instance.graph)),
    provider: (wanted) => passedProvider(instance, vertex, wanted),
    request: (name, source) => evaluation.caller?.request(name, source),
  };
}

async function passedProvider(
  { origin, evaluation }: ModuleInstance,
  { bindings }: ProgramVertex,
  wanted: WantedProvider,
): Promise<ProviderGoal | undefined> {
  const { source } = wanted.request;
  const binding = bindings.get(`${source} ${wanted.name}`) ?? bindings.get(source);
  if (!binding || !origin) return undefined;
  const { declaration, module, alias } = binding.vertex;
  if (declaration) return boundProvider(origin.parent, binding, origin.scope);
  return evaluation.caller?.provider({ ...wanted, name: localProviderName(module.node, source), alias });
}
