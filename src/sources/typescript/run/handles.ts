// The objects that a program's `run` is given.

import type { ResourceMode } from "../../../addresses/resource.ts";
import { NAME_RULE } from "../../../config/blocks/block-reader.ts";
import type { ModuleNode } from "../../../config/declarations.ts";
import { providerSourceFor } from "../../../config/requirements.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import { BLOCKED } from "../../../engine/failures.ts";
import { isIdentifier } from "../../../hcl/characters.ts";
import { DefinitionReader } from "../../../providers/typescript/definition-reader.ts";
import { type Origin, outputOf, recipeOf, snapshot } from "../output.ts";
import { isTypeScriptProgram } from "../program.ts";
import type { Calls } from "./calls.ts";
import type { Configuration, DeclaredCall, DeclaredResource } from "./declarations.ts";
import { callFunction } from "./functions.ts";
import type { ModuleProviders } from "./module-providers.ts";
import { CALL_OPTIONS, DATA_OPTIONS, RESOURCE_OPTIONS, readCommon, readKey, readLifecycle } from "./options.ts";
import type { ProgramInstance } from "./program-instance.ts";
import type { Resources } from "./resources.ts";

const TOO_LATE =
  "Nothing can be declared inside apply, or after run has returned, since a plan would not see it. " +
  "Declare it in run itself and give it the Output as an argument, and await whatever declares something.";

/** Stands for the result of a declaration that has been refused. */
function refusedOutput(site: Error): unknown {
  return outputOf({ kind: "origin", site, get: () => Promise.reject(BLOCKED) });
}

export class Handles {
  private readonly configurations = new Map<unknown, Configuration>();

  constructor(
    private readonly instance: ProgramInstance,
    private readonly moduleProviders: ModuleProviders,
    private readonly resources: Resources,
    private readonly calls: Calls,
  ) {}

  providers(): object {
    return Object.fromEntries([...this.moduleProviders.defaults].map(([name, each]) => [name, this.provider(each)]));
  }

  modules(): object {
    const handleOf = (node: ModuleNode): object => ({
      call: (name: unknown, args: unknown, options: unknown) =>
        this.declare(new Error(), (site) => this.call(node, name, args, options, site)),
    });
    return Object.fromEntries(
      [...this.instance.invocation.node.children].map(([name, node]) => [name, handleOf(node)]),
    );
  }

  private provider(configuration: Configuration): object {
    const declare = (mode: ResourceMode) => (type: unknown, name: unknown, args: unknown, options: unknown) =>
      this.declare(new Error(), (site) => {
        const address = { mode, type: this.name("type", type, site), name: this.name("name", name, site) };
        return this.resource(configuration, address, args, options, site);
      });
    const handle = {
      resource: declare("managed"),
      data: declare("data"),
      call: (name: unknown, ...args: unknown[]) =>
        outputOf(
          callFunction(this.instance, configuration.declaration.request, String(name), snapshot(args), new Error()),
        ),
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
    local: { mode: ResourceMode; type: string; name: string },
    args: unknown,
    given: unknown,
    site: Error,
  ): unknown {
    const { declarations, invocation, variables } = this.instance;
    const options = this.reader("resource", "options", given, site);
    options.allowOnly(local.mode === "managed" ? RESOURCE_OPTIONS : DATA_OPTIONS);
    const resource: DeclaredResource = {
      ...readCommon(options, site),
      ...readLifecycle(options, declarations),
      address: { ...local, module: invocation.path, key: readKey(options) },
      provider,
      args: variables.snapshot(args ?? {}),
    };
    if (resource.movedFrom.some((from) => from.resource?.mode !== "managed"))
      options.refuse('must have a resource\'s address as "movedFrom"');
    const origin: Origin = {
      kind: "origin",
      site,
      watcher: declarations.watcher,
      get: () => this.resources.register(resource),
    };
    declarations.addResource(resource, origin);
    return outputOf(origin);
  }

  private call(declared: ModuleNode, givenName: unknown, givenArgs: unknown, given: unknown, site: Error): unknown {
    const { declarations, invocation, variables, phase } = this.instance;
    const name = this.name("name", givenName, site);
    const options = this.reader("module call", "options", given, site);
    options.allowOnly(CALL_OPTIONS);
    const args = this.reader("module call", "the call", givenArgs, site);
    if (recipeOf(givenArgs)) args.refuse("must have an object of arguments, each of which may be an Output");
    args.allowOnly([...declared.module.variables.keys()]);
    for (const variable of declared.module.variables.values()) {
      if (!variable.default && args.get(variable.name) === undefined)
        args.refuse(`needs the argument "${variable.name}"`);
    }
    const names = args.names().filter((each) => args.get(each) !== undefined);
    const call: DeclaredCall = {
      ...readCommon(options, site),
      node: phase.calledModules.at(declared, [...invocation.node.path, name]),
      path: [...invocation.path, { name, key: readKey(options) }],
      args: new Map(names.map((each) => [each, variables.snapshot(args.get(each))])),
      providers: this.passed(declared, options.child("providers")),
    };
    if (call.movedFrom.some((from) => from.resource)) options.refuse('must have a module\'s address as "movedFrom"');
    const get: Origin["get"] = () => this.calls.runOf(call).whole();
    const member: Origin["member"] = (output, place) => this.calls.runOf(call).output(output, place());
    const origin: Origin = { kind: "origin", site, watcher: declarations.watcher, get, member };
    declarations.addCall(call, origin);
    return outputOf(origin);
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
      const problem = resolver.explain("Program failed", site, cause);
      phase.host.failures.add(problem);
      // Thrown in a callback, it would end a process that has Tufa as a library.
      if (declarations.isClosed && phase.leftovers.mayBeRunning) return standIn(site);
      throw problem;
    }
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

  private reader(noun: string, path: string, given: unknown, site: Error): DefinitionReader {
    const { program, resolver } = this.instance;
    return new DefinitionReader(program.file, path, given ?? {}, { noun, locate: () => resolver.place(site) });
  }
}
