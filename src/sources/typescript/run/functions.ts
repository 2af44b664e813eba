import { displayProviderSource } from "../../../addresses/provider-source.ts";
import { fail, TufaError } from "../../../diagnostics/diagnostic.ts";
import type { ProviderRequest } from "../../../providers/provider.ts";
import { didYouMean } from "../../../support/suggest.ts";
import { Mismatch, tryConvert } from "../../../values/convert.ts";
import { mark, unmarkDeep } from "../../../values/marks.ts";
import { children, unknownValue } from "../../../values/value.ts";
import type { Traced } from "../../tree/module.ts";
import { describe } from "../describe.ts";
import type { Origin, Snapshot } from "../output.ts";
import type { ProgramInstance } from "./program-instance.ts";

/** The result of a provider's function. `given` is the array of its arguments. */
export function callFunction(
  instance: ProgramInstance,
  request: ProviderRequest,
  name: string,
  given: Snapshot,
  site: Error,
): Origin {
  const { resolver, phase } = instance;
  const refuse = (summary: string, detail: string): never => fail(summary, detail, resolver.place(site));

  async function get(): Promise<Traced> {
    const { value, dependencies } = await resolver.data(given, site);
    const schema = await phase.host.schema(request);
    const { parameters, variadic, returnType } =
      schema.function(name) ??
      refuse(
        "Call to unknown function",
        `${displayProviderSource(request.source)} has no function "${name}".${didYouMean(name, schema.functionNames())}`,
      );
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
    const answer = value.hasUnknown ? unknownValue(returnType) : await phase.host.call(request, name, args);
    if (!(answer instanceof TufaError)) return { value: mark(answer, value.deepMarks), dependencies };
    const reason = value.deepMarks === 0 ? answer.message : "Its reason is not shown, since an argument is sensitive.";
    return refuse("Error in function call", `The call of ${name} failed. ${reason}`);
  }

  const label = (): string => name + describe(given.data, 0);
  const origin: Origin = { kind: "origin", site, parts: given.parts, owner: instance, label, get };
  instance.watch(origin);
  return origin;
}
