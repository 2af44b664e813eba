import type { ModuleNode } from "../../../config/declarations.ts";
import { TufaError } from "../../../diagnostics/diagnostic.ts";
import { PLANNING } from "../../../engine/purpose.ts";
import type { Host } from "../../../engine/source.ts";
import { ArgumentError, type FunctionDefinition, type Parameter } from "../../../expressions/function.ts";
import { createFunctions, surroundings } from "../../../expressions/functions/index.ts";
import type { ProviderRequest } from "../../../providers/provider.ts";
import type { FunctionSchema, ParameterSchema, ProviderSchema } from "../../../providers/schema.ts";
import { ValueError } from "../../../values/errors.ts";
import { toMsgpack } from "../../../values/msgpack.ts";
import { dynamicType } from "../../../values/type.ts";
import { tupleValue, unknownValue, type Value } from "../../../values/value.ts";
import type { SourceOptions } from "../../tree/options.ts";
import type { Graph } from "../graph/graph.ts";

const PROVIDER_FUNCTION = /^provider::([^:]+)::(?:[^:]+::)?([^:]+)$/;

/**
 * The functions of one phase. Evaluation is synchronous and a provider is not, so a call that has no answer yet
 * counts as unknown, and the evaluation is done again once the answers have come.
 */
export class Functions {
  private readonly library: ReadonlyMap<string, FunctionDefinition>;
  private readonly schemas = new Map<ProviderRequest, ProviderSchema>();
  private readonly answers = new Map<string, Value | ValueError | Promise<unknown>>();
  private awaited: Promise<unknown>[] = [];

  constructor(
    options: SourceOptions,
    private readonly host: Host,
    private readonly graph: Graph,
  ) {
    this.library = createFunctions({
      ...surroundings(options.dir, options.env),
      pure: host.purpose === "validate" || PLANNING.has(host.purpose),
      planTimestamp: host.timestamp,
      secrets: options.secrets,
    });
  }

  names(): Iterable<string> {
    return this.library.keys();
  }

  find(node: ModuleNode, name: string): FunctionDefinition | undefined {
    return this.library.get(name) ?? this.fromProvider(node, name);
  }

  async withAnswers<T>(work: () => T): Promise<T> {
    for (;;) {
      try {
        const result = work();
        if (this.awaited.length === 0) return result;
      } catch (cause) {
        if (this.awaited.length === 0) throw cause;
      }
      await this.host.failures.all(this.awaited.splice(0));
    }
  }

  private fromProvider(node: ModuleNode, fullName: string): FunctionDefinition | undefined {
    const [, localName = "", name = ""] = PROVIDER_FUNCTION.exec(fullName) ?? [];
    const source = node.module.requiredProviders.get(localName)?.source;
    if (source === undefined) return undefined;
    const request = this.graph.request(node.path, source);
    const schema = this.schemas.get(request);
    if (!schema) this.awaited.push(this.host.schema(request).then((loaded) => this.schemas.set(request, loaded)));
    const signature = schema?.function(name);
    return (
      signature && define(signature, (args) => this.answer(request, name, args) ?? unknownValue(signature.returnType))
    );
  }

  private answer(request: ProviderRequest, name: string, args: readonly Value[]): Value | undefined {
    const encoded = Buffer.from(toMsgpack(tupleValue(args), dynamicType)).toString("latin1");
    const key = `${request.source} ${request.version} ${name} ${encoded}`;
    const answer = this.answers.get(key) ?? this.ask(key, request, name, args);
    if (answer instanceof ValueError) throw answer;
    if (!(answer instanceof Promise)) return answer;
    this.awaited.push(answer);
    return undefined;
  }

  private ask(key: string, request: ProviderRequest, name: string, args: readonly Value[]): Promise<unknown> {
    const asked = this.host
      .call(request, name, args)
      .then((answer) => this.answers.set(key, answer instanceof TufaError ? asValueError(answer) : answer));
    this.answers.set(key, asked);
    return asked;
  }
}

function asValueError({ diagnostics: [first] }: TufaError): ValueError {
  const reason = (first?.detail || first?.summary || "").replace(/\.$/, "");
  const index = first?.path?.[0];
  return typeof index === "number" ? new ArgumentError(index, reason) : new ValueError(reason);
}

function define(signature: FunctionSchema, call: (args: readonly Value[]) => Value): FunctionDefinition {
  const parameter = (schema: ParameterSchema): Parameter => ({ ...schema, allowDynamic: schema.allowNull });
  const { parameters, variadic, returnType } = signature;
  const isTooEarly = (value: Value, index: number): boolean =>
    value.hasUnknown && !(parameters[index] ?? variadic)?.allowUnknown;
  return {
    description: signature.summary ?? "",
    parameters: parameters.map(parameter),
    variadic: variadic && parameter(variadic),
    returns: returnType,
    call: (args) => (args.some(isTooEarly) ? unknownValue(returnType) : call(args)),
  };
}
