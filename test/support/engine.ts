// Runs the engine in this process, on configuration held in memory and a provider of the test's own.
import { TufaError } from "../../src/diagnostics/diagnostic.ts";
import { applyPlan } from "../../src/engine/applying/apply-plan.ts";
import { makePlan } from "../../src/engine/planning/make-plan.ts";
import { createRuntime } from "../../src/engine/runtime.ts";
import { EVERYTHING } from "../../src/engine/selection.ts";
import { validateSource } from "../../src/engine/validate.ts";
import { ProviderPool } from "../../src/providers/pool.ts";
import { TreeSource } from "../../src/sources/tree/source.ts";
import { State } from "../../src/state/state.ts";
import { sortedMap } from "../../src/values/order.ts";
import { fromPlain } from "../../src/values/plain.ts";
import { loadConfig } from "../../src/workspace/config.ts";

export function blockOf(attributes, blocks = {}) {
  return { attributes: sortedMap(Object.entries(attributes)), blocks: sortedMap(Object.entries(blocks)) };
}

/** `types` is keyed "MODE TYPE". */
export function packageOf(types, provider, config = blockOf({})) {
  const schema = {
    config,
    resource: (mode, type) => types[`${mode} ${type}`],
    resourceTypes: () => [],
    function: () => undefined,
    functionNames: () => [],
  };
  const agree = async () => ({ diagnostics: [] });
  const defaults = { validateConfig: agree, configure: agree, validate: agree, stop: agree, close: agree };
  return {
    schema: async () => schema,
    start: async () => ({ ...defaults, ...provider }),
    checksum: async () => undefined,
    close: agree,
  };
}

export class Bench {
  state = new State();
  entries = [];
  events = [];
  warnings = [];
  /** Also when planning failed. */
  lastPlan;
  controller = new AbortController();
  /** By the name of a module call: the package of a version that the module has to itself. */
  versions = new Map();

  constructor(providerPackage) {
    this.package = providerPackage;
  }

  async record(entry) {
    this.entries.push(entry);
    for (const edit of entry.edits ?? []) this.state.apply(edit);
  }

  /** `modules` holds the text of each folder's main.tf; a string is the root module alone. */
  async plan(modules, { variables = {}, parallelism, ...request } = {}) {
    const { signal } = this.controller;
    const report = (diagnostic) => this.warnings.push(diagnostic);
    const context = { dir: "/nowhere", originalDir: "/nowhere", env: {}, workspaceName: "default", signal, report };
    const texts = Object.entries(typeof modules === "string" ? { ".": modules } : modules);
    const folders = texts.map(([dir, text]) => ({ dir, files: [{ name: `${dir}/main.tf`, text }] }));
    const config = await loadConfig(context, {
      snapshot: { folders, modules: [] },
      locate: async ({ localDir }) => ({ dir: localDir }),
      values: new Map(Object.entries(variables).map(([name, value]) => [name, fromPlain(value)])),
    });
    const versionFor = (module) => module.find((name) => this.versions.has(name));
    const source = new TreeSource({ ...config, dir: context.dir, env: {}, versionFor });
    const pool = new ProviderPool(async ({ version }) => this.versions.get(version) ?? this.package);
    const runtime = createRuntime({ pool, signal, parallelism, emit: (event) => this.events.push(event), report });
    await validateSource(runtime, source);
    const defaults = { mode: "normal", selection: EVERYTHING, replace: [], refresh: true };
    const { plan, errors } = await makePlan(runtime, source, this.state, { ...defaults, ...request });
    this.lastPlan = plan;
    if (errors.length > 0) throw new TufaError(errors);
    return { plan, apply: () => applyPlan(runtime, source, plan, this) };
  }

  async apply(modules, options) {
    const { plan, apply } = await this.plan(modules, options);
    await apply();
    return plan;
  }
}
