import { providerKey } from "../../../config/declarations.ts";
import type { Range } from "../../../diagnostics/range.ts";
import { cached } from "../../../support/memoize.ts";
import {
  type Invocation,
  joinDependencies,
  type ModuleRun,
  type Prelude,
  type Traced,
  type WantedProvider,
} from "../../tree/module.ts";
import type { DataSnapshot } from "../output.ts";
import type { Configuration, DeclarationScope, DeclaredCall } from "./declarations.ts";
import type { ModuleProviders } from "./module-providers.ts";
import type { ProgramInstance } from "./program-instance.ts";

/** The modules that one instance of a program calls, in whatever language. */
export class ModuleCalls {
  readonly runs = new Map<DeclaredCall, ModuleRun>();

  constructor(
    private readonly instance: ProgramInstance,
    private readonly providers: ModuleProviders,
  ) {}

  /** Gives the call's Output. */
  declare(scope: DeclarationScope, call: DeclaredCall): unknown {
    return this.instance.declarations.addCall(scope, call, {
      get: () => this.runOf(call).whole(),
      member: (output, place) => this.runOf(call).output(output, place()),
    });
  }

  runOf(call: DeclaredCall): ModuleRun {
    return cached(this.runs, call, () => this.instance.phase.tree.invoke(this.invocation(call)));
  }

  private invocation(call: DeclaredCall): Invocation {
    const { resolver, invocation, phase, fingerprints } = this.instance;
    const { providers } = this;
    const { node, path, site } = call;
    const input = async (name: string, given: DataSnapshot): Promise<Traced & { range: Range }> => {
      const traced = await resolver.data(given, site);
      if (phase.host.purpose === "plan") fingerprints.noteCallArgument(call, name, traced.value);
      return { ...traced, range: resolver.place(site) };
    };
    let prelude: Promise<Prelude> | undefined;
    return {
      node,
      path,
      input(name) {
        const given = call.args.get(name);
        return given && input(name, given);
      },
      prelude: () => (prelude ??= this.prelude(call)),
      provider: (wanted) => {
        const configuration = this.configuration(call, wanted);
        return configuration ? providers.configured(configuration) : invocation.provider(wanted);
      },
      request: (name, source) => {
        const passed =
          call.providers.get(name) ??
          [...call.providers.values()].find(({ declaration }) => declaration.source === source);
        const configuration = passed ?? providers.inherited({ name, request: { source } });
        return configuration?.declaration.request ?? invocation.request(name, source);
      },
    };
  }

  private configuration(call: DeclaredCall, wanted: WantedProvider): Configuration | undefined {
    return call.providers.get(providerKey(wanted)) ?? this.providers.inherited(wanted);
  }

  private async prelude({ dependsOn, afterReads }: DeclaredCall): Promise<Prelude> {
    const outer = await this.instance.prelude();
    const explicit = await this.instance.dependenciesOf(dependsOn);
    return {
      dependencies: joinDependencies([outer.dependencies, explicit, afterReads]),
      waitFor: joinDependencies([outer.waitFor, explicit]),
    };
  }
}
