import { displayProviderSource } from "../../../addresses/provider-source.ts";
import { fail, TufaError } from "../../../diagnostics/diagnostic.ts";
import type { ProviderGoal } from "../../../engine/source.ts";
import type { ProviderRequest } from "../../../providers/provider.ts";
import type { FunctionSchema } from "../../../providers/schema.ts";
import { didYouMean } from "../../../support/suggest.ts";
import { Mismatch, tryConvert } from "../../../values/convert.ts";
import { mark, unmarkDeep } from "../../../values/marks.ts";
import { children, unknownValue, type Value } from "../../../values/value.ts";
import { joinDependencies, type Traced } from "../../tree/module.ts";
import { configuredFunctions } from "../../tree/providers.ts";
import type { DataSnapshot } from "../output.ts";
import type { Configuration } from "./declarations.ts";
import type { ModuleProviders } from "./module-providers.ts";
import type { ProgramInstance } from "./program-instance.ts";

/** The Output of a provider's function. `given` is the array of its arguments. */
export function callFunction(
  instance: ProgramInstance,
  providers: ModuleProviders,
  configuration: Configuration,
  name: string,
  given: DataSnapshot,
  site: Error,
): unknown {
  const { resolver, phase } = instance;
  const { host } = phase;
  const { request } = configuration.declaration;
  const refuse = (summary: string, detail: string): never => fail(summary, detail, resolver.place(site));

  async function get(): Promise<Traced> {
    const { value, dependencies } = await resolver.data(given, site);
    const schema = await host.schema(request);
    const signature = schema.function(name);
    if (signature) return { value: await call(request, signature, value), dependencies };

    const refuseName = (others: Iterable<string> = []): never => {
      const advice = didYouMean(name, [...schema.functionNames(), ...others]);
      return refuse(
        "Call to unknown function",
        `${displayProviderSource(request.source)} has no function "${name}".${advice}`,
      );
    };
    // Some providers offer more once they are configured.
    if (!(await providers.configured(configuration))) refuseName();
    const goal = await providers.goal(configuration);
    const offered = await configuredFunctions(host, phase.tree.options, goal);
    return {
      value: offered
        ? await call(goal, offered.get(name) ?? refuseName(offered.keys()), value)
        : mark(unknownValue(), value.deepMarks),
      dependencies: joinDependencies([dependencies, goal.dependencies]),
    };
  }

  async function call(callee: ProviderRequest | ProviderGoal, signature: FunctionSchema, value: Value): Promise<Value> {
    const { parameters, variadic, returnType } = signature;
    const items = [...children(unmarkDeep(value))].map(([, item]) => item);
    if (items.length < parameters.length)
      refuse("Not enough function arguments", `${name} needs "${parameters[items.length]?.name}".`);
    const args = items.map((item, index) => {
      const parameter =
        parameters[index] ?? variadic ?? refuse("Too many function arguments", `${name} takes ${parameters.length}.`);
      const converted = tryConvert(item, parameter.type);
      const invalid = (problem: string): never =>
        refuse("Invalid function argument", `"${parameter.name}" of ${name}: ${problem}.`);
      if (converted instanceof Mismatch) return invalid(converted.toError(parameter.type).describe());
      return converted.kind === "null" && !parameter.allowNull ? invalid("must not be null") : converted;
    });
    const answer = value.hasUnknown ? unknownValue(returnType) : await host.call(callee, name, args);
    if (!(answer instanceof TufaError)) return mark(answer, value.deepMarks);
    const reason = value.deepMarks === 0 ? answer.message : "Its reason is not shown, since an argument is sensitive.";
    return refuse("Error in function call", `The call of ${name} failed. ${reason}`);
  }

  return instance.callOutput(name, given, site, get);
}
