// What a program's `run` is given to declare things with. Nothing of Tufa's may keep a `Handles` once `run` has
// returned, since leftovers.ts takes its being collected to mean that nothing more can be declared. So the closures
// that outlive a declaration are made in other files.

import type { AsyncLocalStorage } from "node:async_hooks";
import {
  formatConfigResource,
  formatModule,
  formatModuleNames,
  moduleNames,
  type ResourceMode,
  withinModule,
} from "../../../addresses/resource.ts";
import { NAME_RULE } from "../../../config/blocks/block-reader.ts";
import type { ModuleNode } from "../../../config/module-node.ts";
import { providerSourceFor } from "../../../config/requirements.ts";
import { fail, type TufaError } from "../../../diagnostics/diagnostic.ts";
import { BLOCKED } from "../../../engine/failures.ts";
import { isIdentifier } from "../../../hcl/characters.ts";
import { DefinitionReader } from "../../../loader/definition-reader.ts";
import { outputOf, recipeOf, snapshot } from "../output.ts";
import { isTypeScriptProgram } from "../program.ts";
import type { ModuleCalls } from "./calls.ts";
import {
  type Configuration,
  type Declaration,
  DeclarationScope,
  type DeclaredCall,
  type DeclaredResource,
} from "./declarations.ts";
import { callFunction } from "./functions.ts";
import type { ModuleProviders } from "./module-providers.ts";
import {
  checkOptionNames,
  OPTIONS,
  readAddress,
  readCommon,
  readCondition,
  readConditions,
  readKey,
  readLifecycle,
} from "./options.ts";
import type { ProgramInstance } from "./program-instance.ts";
import type { ProgramResources } from "./resources.ts";

const TOO_LATE =
  "Nothing can be declared inside apply, or after run has returned, since a plan would not see it. " +
  "Declare it in run itself and give it the Output as an argument, and await whatever declares something.";

/** Stands for the result of a declaration that has been refused. */
function refusedOutput(site: Error): unknown {
  return outputOf({ kind: "origin", site, get: () => Promise.reject(BLOCKED) });
}

export class Handles {
  private readonly configurations = new Map<unknown, Configuration>();

  /** `current` holds the component whose function is running, across its awaits. */
  constructor(
    private readonly instance: ProgramInstance,
    private readonly moduleProviders: ModuleProviders,
    private readonly resources: ProgramResources,
    private readonly calls: ModuleCalls,
    private readonly current: AsyncLocalStorage<DeclarationScope>,
  ) {}

  /** The members of `run`'s argument that declare something. */
  members(): object {
    const { defaults } = this.moduleProviders;
    const { children } = this.instance.invocation.node;
    const moduleHandle = (node: ModuleNode): object => ({
      call: (name: unknown, args: unknown, options: unknown) =>
        this.declare(new Error(), (site) => this.call(node, name, args, options, site)),
    });
    return {
      providers: Object.fromEntries([...defaults].map(([name, each]) => [name, this.provider(each)])),
      modules: Object.fromEntries([...children].map(([name, node]) => [name, moduleHandle(node)])),
      component: (name: unknown, build: unknown, options: unknown) => {
        const site = new Error();
        const scope = this.declare(site, () => this.component(name, build, options, site));
        return scope instanceof DeclarationScope && typeof build === "function"
          ? this.build(scope, () => build(), site)
          : scope;
      },
      check: (name: unknown, condition: unknown) =>
        void this.declare(new Error(), (site) => this.check(name, condition, site)),
      removed: (address: unknown) => void this.declare(new Error(), (site) => this.removed(address, site)),
    };
  }

  private get scope(): DeclarationScope {
    return this.current.getStore() ?? this.instance.declarations.root;
  }

  private provider(configuration: Configuration): object {
    const declare = (mode: ResourceMode) => (type: unknown, name: unknown, args: unknown, options: unknown) =>
      this.declare(new Error(), (site) => {
        const given = this.options("resource", options, OPTIONS[mode], site);
        return this.resources.declare(
          this.scope,
          this.resource(configuration, { mode, type, name }, args, given, site),
        );
      });
    const handle = {
      resource: declare("managed"),
      data: declare("data"),
      ephemeral: declare("ephemeral"),
      import: (type: unknown, name: unknown, id: unknown, options: unknown) =>
        void this.declare(new Error(), (site) => {
          const given = this.options("import", options, OPTIONS.import, site);
          const resource = this.resource(configuration, { mode: "managed", type, name }, {}, given, site);
          this.resources.declare(this.scope, { ...resource, importId: snapshot(id), wantsCode: true });
        }),
      call: (name: unknown, ...args: unknown[]) =>
        callFunction(this.instance, this.moduleProviders, configuration, String(name), snapshot(args), new Error()),
      configure: (alias: unknown, config: unknown): unknown => {
        const configure = (site: Error): object => {
          const aliased = { alias: this.name("alias", alias, site), config: snapshot(config ?? {}), site };
          return this.provider(this.moduleProviders.add({ declaration: configuration.declaration, aliased }));
        };
        return this.declare(new Error(), configure, () => handle);
      },
    };
    this.configurations.set(handle, configuration);
    return handle;
  }

  private resource(
    provider: Configuration,
    { mode, type, name }: { mode: ResourceMode; type: unknown; name: unknown },
    args: unknown,
    options: DefinitionReader,
    site: Error,
  ): DeclaredResource {
    const { declarations, variables, reads } = this.instance;
    const { scope } = this;
    const local = { mode, type: this.name("type", type, site), name: this.name("name", name, site) };
    const address = { ...local, module: scope.path, key: readKey(options) };
    const common = readCommon(options, scope, site);
    if (common.movedFrom.some((from) => from.resource?.mode !== "managed"))
      options.refuse('must have a resource\'s address as "movedFrom"');
    return {
      ...common,
      ...readLifecycle(options, declarations),
      ...readConditions(options, site),
      address,
      provider,
      args: variables.snapshot(args ?? {}),
      afterReads: reads.dependenciesFor(() => formatConfigResource(address)),
    };
  }

  private call(declared: ModuleNode, name: unknown, givenArgs: unknown, given: unknown, site: Error): unknown {
    const { variables, phase, reads } = this.instance;
    const options = this.options("module call", given, OPTIONS.call, site);
    const common = this.module(name, options, site);
    const args = this.reader("module call", "the call", givenArgs, site);
    if (recipeOf(givenArgs)) args.refuse("must have an object of arguments, each of which may be an Output");
    args.allowOnly([...declared.module.variables.keys()]);
    for (const variable of declared.module.variables.values()) {
      if (!variable.default && args.get(variable.name) === undefined)
        args.refuse(`needs the argument "${variable.name}"`);
    }
    const set = args.names().filter((each) => args.get(each) !== undefined);
    const names = moduleNames({ module: common.path });
    const node = phase.calledModules.at(declared, names);
    return this.calls.declare(this.scope, {
      ...common,
      node: phase.tree.options.adaptCalled?.(node) ?? node,
      args: new Map(set.map((each) => [each, variables.snapshot(args.get(each))])),
      providers: this.passed(declared, options.child("providers")),
      afterReads: reads.dependenciesFor(() => formatModuleNames(names)),
    });
  }

  private component(name: unknown, build: unknown, given: unknown, site: Error): DeclarationScope {
    const options = this.options("component", given, OPTIONS.component, site);
    const common = this.module(name, options, site);
    if (typeof build !== "function") {
      fail(
        "Invalid component",
        "After its name, give the function that declares its parts.",
        this.instance.resolver.place(site),
      );
    }
    const scope = new DeclarationScope(common.path, common.dependsOn);
    this.instance.declarations.addComponent(this.scope, { ...common, scope });
    return scope;
  }

  /** A component that throws has declared only some of its parts, so that fails the run whatever catches it. */
  private build(scope: DeclarationScope, build: () => unknown, site: Error): unknown {
    try {
      const result = this.current.run(scope, build);
      if (result instanceof Promise) result.catch((cause) => this.report(site, cause));
      return result;
    } catch (cause) {
      this.report(site, cause);
      throw cause;
    }
  }

  /** What a call and a component have in common. */
  private module(
    name: unknown,
    options: DefinitionReader,
    site: Error,
  ): Pick<DeclaredCall, "path" | keyof Declaration> {
    const { scope } = this;
    const common = readCommon(options, scope, site);
    if (common.movedFrom.some((from) => from.resource)) options.refuse('must have a module\'s address as "movedFrom"');
    return { ...common, path: [...scope.path, { name: this.name("name", name, site), key: readKey(options) }] };
  }

  private check(name: unknown, condition: unknown, site: Error): void {
    const { path } = this.scope;
    const local = `check.${this.name("name", name, site)}`;
    this.instance.declarations.addCheck({
      ...readCondition(this.reader("check", "the check", condition, site)),
      address: withinModule(formatModule(path), local),
      name: withinModule(formatModuleNames(moduleNames({ module: path })), local),
      site,
    });
  }

  private removed(address: unknown, site: Error): void {
    const target = readAddress(this.reader("removal", "removed", {}, site), "its argument", address, this.scope);
    this.instance.declarations.removed.push({ target, site });
  }

  private passed({ module }: ModuleNode, given: DefinitionReader): Map<string, Configuration> {
    for (const { name, aliases } of module.requiredProviders.values()) {
      const missing = aliases.find((alias) => alias !== undefined && given.get(`${name}.${alias}`) === undefined);
      if (missing) given.refuse(`needs "${name}.${missing}", which the module lists in configuration_aliases`);
    }
    const own = isTypeScriptProgram(module.program) ? module.program.providers : undefined;
    const read = (key: string): [string, Configuration] => {
      const [name = ""] = key.split(".");
      const configuration =
        this.configurations.get(given.get(key)) ?? given.refuse(`must have a provider handle as "${key}"`);
      if (module.providers.has(key) || own?.get(key)?.config !== undefined)
        given.refuse(`cannot have "${key}", which the module configures itself`);
      if (providerSourceFor(module, name) !== configuration.declaration.source)
        given.refuse(`gives "${key}" a provider of another source than the module means by it`);
      return [key, configuration];
    };
    return new Map(given.names().map(read));
  }

  /** A refused declaration fails the run even if the program catches the error, or its object would look unwanted. */
  private declare(site: Error, work: (site: Error) => unknown, standIn = refusedOutput): unknown {
    const { declarations, resolver, phase } = this.instance;
    try {
      if (declarations.isClosed) fail("Declaration too late", TOO_LATE, resolver.place(site));
      return work(site);
    } catch (cause) {
      const problem = this.report(site, cause);
      if (!declarations.isClosed) throw problem;
      if (declarations.isComplete) phase.lateDeclarations?.add(problem);
      // Thrown in a callback, it would end a process that has an inline module.
      return standIn(site);
    }
  }

  private report(site: Error, cause: unknown): TufaError {
    const { declarations, resolver, phase, reads } = this.instance;
    const problem = resolver.explain("Program failed", site, cause);
    // Other branches of a program that was left waiting for a value go on, and are no longer heard.
    if (!(declarations.isClosed && reads.behindUnknown)) phase.host.failures.add(problem);
    return problem;
  }

  private name(role: string, given: unknown, site: Error): string {
    if (typeof given === "string" && isIdentifier(given)) return given;
    const problem =
      typeof given === "string"
        ? `${JSON.stringify(given)} cannot be the ${role}.`
        : `The ${role} must be a plain string.`;
    return fail(
      "Invalid name",
      `${problem} ${NAME_RULE} Any text can be the "key" option.`,
      this.instance.resolver.place(site),
    );
  }

  private options(noun: string, given: unknown, allowed: readonly string[], site: Error): DefinitionReader {
    const options = this.reader(noun, "options", given, site);
    checkOptionNames(options, allowed);
    return options;
  }

  private reader(noun: string, path: string, given: unknown, site: Error): DefinitionReader {
    const { program, resolver } = this.instance;
    return new DefinitionReader(program.file, path, given ?? {}, { noun, locate: () => resolver.place(site) });
  }
}
