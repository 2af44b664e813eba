import {
  formatLocalResource,
  type InstanceAddress,
  type ModulePath,
  pathWithoutKeys,
} from "../../../addresses/resource.ts";
import { layoutOf } from "../../../config/block-layout.ts";
import { decodeBlock } from "../../../config/decode-block.ts";
import { unlessFailing } from "../../../diagnostics/causes.ts";
import { NO_READS, type Reads } from "../../../engine/provenance/reads.ts";
import type { InstanceTracer } from "../../../engine/provenance/tracer.ts";
import { cached } from "../../../support/memoize.ts";
import { unknownValue } from "../../../values/value.ts";
import { type Derivation, type ModuleTracer, readsOfOutputs, type Tracing } from "../../tree/derivation.ts";
import type { ProviderVertex } from "../graph/vertex.ts";
import type { ModuleInstance } from "../run/module-instance.ts";
import { firedTriggers } from "../run/triggers.ts";
import { traceBlock } from "./block.ts";
import { ExpressionTracer } from "./expression.ts";
import { ModuleSite } from "./module-site.ts";
import { ModuleReplay } from "./replay.ts";

/** Tells what the values of an HCL module, and of the HCL below it, were made from. */
export class HclTracer implements ModuleTracer {
  readonly path: ModulePath;
  private readonly expressions = new ExpressionTracer();
  private readonly root: ModuleSite;
  private readonly providers = new Map<ProviderVertex, Reads>();

  constructor(root: ModuleInstance, tracing: Tracing) {
    this.path = root.path;
    root.evaluation.functions.stopAsking();
    this.root = new ModuleSite(root, new ModuleReplay(root, tracing), {
      tracing,
      expressions: this.expressions,
      depth: 0,
    });
  }

  instance(address: InstanceAddress): InstanceTracer | undefined {
    const module = this.siteAt(address.module);
    const vertex = module?.instance.graph.vertices.get(formatLocalResource(address));
    if (!module || vertex?.kind !== "resource") return undefined;
    const { declaration, schema } = vertex;
    const site = module.repeated(declaration, address.key);
    const { layout } = layoutOf(declaration.body, schema.block);
    const replay = () => decodeBlock(declaration.body, schema.block, module.replay.scopeOf(declaration, address.key));
    return {
      readsAt: (path) => traceBlock(this.expressions, layout, path, site),
      replay: () => unlessFailing(replay) ?? unknownValue(),
      triggers: () => unlessFailing(() => [...firedTriggers(module.instance, declaration, site.scope)]) ?? [],
      provider: () => this.provider(vertex.provider.vertex),
    };
  }

  repetition(address: InstanceAddress): Reads {
    const around: Reads[] = [];
    let site = this.root;
    for (const { name, key } of address.module.slice(this.path.length)) {
      const call = site.instance.graph.children.get(name)?.entry;
      const child = call && site.instance.calls.get(call)?.instances.get(key);
      if (!call) return NO_READS;
      if (!child) return site.repetition(call.declaration);
      around.push(site.repetition(call.declaration));
      site = site.child(child);
    }
    const vertex = site.instance.graph.vertices.get(formatLocalResource(address));
    if (vertex?.kind !== "resource") return NO_READS;
    const own = site.repetition(vertex.declaration);
    // The modules around an instance that is gone are still there, and so had no say in it.
    return around.length > 0 && site.instance.outcomes.get(vertex)?.has(address.key) ? [around, own] : own;
  }

  argument(called: ModulePath, name: string): Derivation | undefined {
    const site = this.siteAt(called);
    const vertex = site?.instance.graph.vertices.get(`var.${name}`);
    if (!site || vertex?.kind !== "variable" || !vertex.argument) return undefined;
    return {
      readsAt: (part) => site.readsOf(vertex, part),
      replay: () => site.replay.argument(vertex) ?? unknownValue(),
    };
  }

  output(name: string): Derivation {
    return this.root.output(name);
  }

  outputNames(): readonly string[] {
    return this.root.outputNames();
  }

  innerOutputs(): Reads {
    const found: Reads[] = [];
    const sites = [this.root];
    for (const site of sites) {
      const { calls, values, origin } = site.instance;
      for (const { instances } of calls.values()) for (const child of instances.values()) sites.push(site.child(child));
      for (const [vertex, value] of origin ? values : []) {
        if (vertex.kind === "output" && value.kind !== "null")
          found.push(readsOfOutputs(site, [vertex.declaration.name]));
      }
    }
    return found;
  }

  private siteAt(path: ModulePath): ModuleSite | undefined {
    let site = this.root;
    for (const { name, key } of path.slice(this.path.length)) {
      const call = site.instance.graph.children.get(name)?.entry;
      const child = call && site.instance.calls.get(call)?.instances.get(key);
      if (!child) return undefined;
      site = site.child(child);
    }
    return site;
  }

  /** A module that configures a provider cannot be repeated. */
  private provider(vertex: ProviderVertex): Reads {
    const holder = this.siteAt(pathWithoutKeys(vertex.module.node.path));
    return cached(this.providers, vertex, () =>
      vertex.links.map((link) => holder?.readsOf(link.vertex, link.rest) ?? NO_READS),
    );
  }
}
