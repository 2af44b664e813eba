import { formatModule, type InstanceAddress, type ModulePath } from "../../addresses/resource.ts";
import { NO_READS, type Reads } from "../../engine/provenance/reads.ts";
import type { InstanceTracer, StoredValues, Tracer } from "../../engine/provenance/tracer.ts";
import type { ModuleTracer, Tracing } from "./derivation.ts";
import type { ModuleRun } from "./module.ts";

/** Hands each question to the run that covers the module which it is about. */
export class TreeTracer implements Tracer, Tracing {
  private readonly modules = new Map<string, ModuleTracer>();

  constructor(
    runs: readonly ModuleRun[],
    readonly stored: StoredValues,
  ) {
    for (const run of runs) {
      const tracer = run.tracer(this);
      if (tracer) this.modules.set(formatModule(tracer.path), tracer);
    }
  }

  at(path: ModulePath): ModuleTracer | undefined {
    if (this.modules.size === 1 || path.length === 0) return this.modules.get("");
    return this.modules.get(formatModule(path)) ?? this.at(path.slice(0, -1));
  }

  instance(address: InstanceAddress): InstanceTracer | undefined {
    return this.at(address.module)?.instance(address);
  }

  repetition(address: InstanceAddress): Reads {
    return this.at(address.module)?.repetition(address) ?? NO_READS;
  }

  outputs(names: readonly string[]): Reads {
    const own = names.map((name) => this.at([])?.output(name).readsAt([]) ?? NO_READS);
    return [own, [...this.modules.values()].map((module) => module.innerOutputs())];
  }
}
