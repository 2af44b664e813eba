import { TufaError } from "../../../diagnostics/diagnostic.ts";
import { PLANNING } from "../../../engine/purpose.ts";
import type { Host, ProviderGoal } from "../../../engine/source.ts";
import { ArgumentError, type FunctionDefinition, type Parameter } from "../../../expressions/function.ts";
import { createFunctions, surroundings } from "../../../expressions/functions/index.ts";
import type { ProviderRequest } from "../../../providers/provider.ts";
import type { FunctionSchema, ParameterSchema, ProviderSchema } from "../../../providers/schema.ts";
import { ValueError } from "../../../values/errors.ts";
import { toMsgpack } from "../../../values/msgpack.ts";
import { dynamicType } from "../../../values/type.ts";
import { tupleValue, unknownValue, type Value } from "../../../values/value.ts";
import type { SourceOptions } from "../../tree/options.ts";
import { configuredFunctions } from "../../tree/providers.ts";
import { providerFunction } from "../graph/function-providers.ts";
import type { Graph } from "../graph/graph.ts";
import type { ModuleGraph, ProviderVertex } from "../graph/vertex.ts";

/** Whom a call goes to. Equal keys give equal answers. */
interface Callee {
  readonly provider: ProviderRequest | ProviderGoal;
  readonly key: string;
}

/** The functions of one configured provider. */
type Offer = "unknown" | (Callee & { readonly functions: ReadonlyMap<string, FunctionSchema> });

export type GoalOf = (vertex: ProviderVertex) => Promise<ProviderGoal>;

const UNKNOWN_FUNCTION = define(
  { parameters: [], variadic: { name: "arguments", type: dynamicType, allowNull: true }, returnType: dynamicType },
  () => unknownValue(),
);

/**
 * The functions of one phase. Evaluation is synchronous and a provider is not, so a call that has no answer yet
 * counts as unknown, and the evaluation is done again once the answers have come.
 */
export class Functions {
  private readonly library: ReadonlyMap<string, FunctionDefinition>;
  private readonly schemas = new Map<ProviderRequest, ProviderSchema>();
  private readonly answers = new Map<string, Value | ValueError | Promise<unknown>>();
  private readonly offers = new Map<ProviderVertex, Offer | Promise<unknown>>();
  private awaited: Promise<unknown>[] = [];
  private mayAsk = true;

  constructor(
    private readonly options: SourceOptions,
    private readonly host: Host,
    private readonly graph: Graph,
    private readonly goalOf: GoalOf,
  ) {
    const { templateStringIsText, knowsSensitiveUnknowns } = options.root.module.dialect;
    this.library = createFunctions({
      ...surroundings(options.dir, options.env),
      pure: host.purpose === "validate" || PLANNING.has(host.purpose),
      planTimestamp: host.timestamp,
      secrets: options.secrets,
      templateStringIsText,
      knowsSensitiveUnknowns,
    });
  }

  names(): Iterable<string> {
    return this.library.keys();
  }

  find(module: ModuleGraph, name: string): FunctionDefinition | undefined {
    return this.library.get(name) ?? this.fromProvider(module, name);
  }

  /** For evaluating after the run, when nobody would wait: a call that has not been answered stays unknown. */
  stopAsking(): void {
    this.mayAsk = false;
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

  private fromProvider(module: ModuleGraph, fullName: string): FunctionDefinition | undefined {
    const called = providerFunction(module, fullName);
    if (!called) return undefined;
    const { source, name } = called;
    const request = this.graph.request(module.node.path, source);
    const schema = this.schemas.get(request);
    if (!schema && !this.mayAsk) return UNKNOWN_FUNCTION;
    if (!schema) this.awaited.push(this.host.schema(request).then((loaded) => this.schemas.set(request, loaded)));
    const signature = schema?.function(name);
    if (signature) return this.bind({ provider: request, key: `${source} ${request.version}` }, name, signature);
    const vertex = schema && called.configuration();
    return vertex && this.fromConfigured(vertex, name);
  }

  private fromConfigured(vertex: ProviderVertex, name: string): FunctionDefinition | undefined {
    if (!this.mayAsk && !this.offers.has(vertex)) return UNKNOWN_FUNCTION;
    const offer = this.offers.get(vertex) ?? this.offerOf(vertex).then((known) => this.offers.set(vertex, known));
    if (offer instanceof Promise) {
      this.offers.set(vertex, offer);
      this.awaited.push(offer);
    }
    if (offer instanceof Promise || offer === "unknown") return UNKNOWN_FUNCTION;
    const signature = offer.functions.get(name);
    return signature && this.bind(offer, name, signature);
  }

  private async offerOf(vertex: ProviderVertex): Promise<Offer> {
    const provider = await this.goalOf(vertex);
    const functions = await configuredFunctions(this.host, this.options, provider);
    return functions ? { provider, key: vertex.name, functions } : "unknown";
  }

  private bind(callee: Callee, name: string, signature: FunctionSchema): FunctionDefinition {
    return define(signature, (args) => this.answer(callee, name, args) ?? unknownValue(signature.returnType));
  }

  private answer(callee: Callee, name: string, args: readonly Value[]): Value | undefined {
    const encoded = Buffer.from(toMsgpack(tupleValue(args), dynamicType)).toString("latin1");
    const key = `${callee.key} ${name} ${encoded}`;
    if (!this.mayAsk && !this.answers.has(key)) return undefined;
    const answer = this.answers.get(key) ?? this.ask(key, callee, name, args);
    if (answer instanceof ValueError) throw answer;
    if (!(answer instanceof Promise)) return answer;
    this.awaited.push(answer);
    return undefined;
  }

  private ask(key: string, { provider }: Callee, name: string, args: readonly Value[]): Promise<unknown> {
    const asked = this.host
      .call(provider, name, args)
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
