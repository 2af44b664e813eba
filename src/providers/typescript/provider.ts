import { type Diagnostic, error } from "../../diagnostics/diagnostic.ts";
import type { UserCode } from "../../loader/load.ts";
import type { Environment } from "../../support/environment.ts";
import { sharedSignal } from "../../support/shared-signal.ts";
import { convert } from "../../values/convert.ts";
import { ConversionError } from "../../values/errors.ts";
import { impliedFromJson } from "../../values/json.ts";
import { parseJson } from "../../values/json-text.ts";
import { unmarkDeep } from "../../values/marks.ts";
import { fromPlain, type Plain, toPlain } from "../../values/plain.ts";
import { nullValue, type Value } from "../../values/value.ts";
import { unknownAsNull } from "../../values/walk.ts";
import { NO_OBJECTION, notOffered, refuseMove, withoutEphemerals } from "../in-process.ts";
import type {
  Answer,
  ObjectAnswer,
  ObjectCall,
  PlanAnswer,
  Provider,
  RemoteObject,
  StoredObject,
  ValueAnswer,
} from "../provider.ts";
import { blockType } from "../schema.ts";
import { emptyValue } from "../schema-values.ts";
import type { CompiledDataSource, CompiledProvider, CompiledResource } from "./compile.ts";
import { changeInput, keepSpelling, planChange, withDefaults } from "./planning.ts";
import { resultValue, storedValue } from "./results.ts";

export interface ProviderSurroundings {
  readonly file: string;
  readonly dir: string;
  readonly env: Environment;
  readonly code: Pick<UserCode, "explain" | "settle">;
}

/** Runs the handlers of a provider written in TypeScript. Whatever they throw becomes a diagnostic. */
export class TypeScriptProvider implements Provider {
  readonly open: Provider["open"];
  readonly renew: Provider["renew"];
  readonly release: Provider["release"];
  private config: Value;
  private interruption = new AbortController();

  constructor(
    private readonly definition: CompiledProvider,
    private readonly surroundings: ProviderSurroundings,
  ) {
    this.config = emptyValue(definition.config.schema);
    ({ open: this.open, renew: this.renew, release: this.release } = withoutEphemerals(surroundings.file));
  }

  async validateConfig(): Promise<Answer> {
    return NO_OBJECTION;
  }

  async configure(config: Value): Promise<Answer> {
    this.config = withDefaults(config, this.definition.config);
    // A served provider outlives the command that was interrupted.
    if (this.interruption.signal.aborted) this.interruption = new AbortController();
    return NO_OBJECTION;
  }

  async validate({ address, config }: ObjectCall & { config: Value }): Promise<Answer> {
    const { layout, validate } = address.mode === "data" ? this.dataSource(address.type) : this.resource(address.type);
    if (!validate || config.hasUnknown) return NO_OBJECTION;
    return this.attempt(`Invalid ${address.type} configuration`, config, async () => {
      await validate(toPlain(withDefaults(config, layout)));
      return config;
    });
  }

  async upgrade({ address: { type }, stored }: ObjectCall & { stored: StoredObject }): Promise<ObjectAnswer> {
    const { layout, version, upgrade } = this.resource(type);
    const summary = `Cannot upgrade ${type}`;
    const from = stored.schemaVersion;
    if (from > version || (from < version && !upgrade)) {
      const remedy = from > version ? "Go back to the newer provider." : 'Give the resource an "upgrade" function.';
      return this.refuse(
        summary,
        `State has version ${from} of it, and the provider has version ${version}. ${remedy}`,
      );
    }
    return this.attempt(summary, nullValue(), async () => {
      const json = parseJson(stored.attributes);
      if (from === version) return storedValue(json, layout.schema);
      return resultValue(await upgrade?.(toPlain(impliedFromJson(json)), from), layout.schema);
    });
  }

  async read({ address: { type }, prior }: ObjectCall & { prior: RemoteObject }): Promise<ObjectAnswer> {
    const { layout, read } = this.resource(type);
    const before = unmarkDeep(prior.value);
    // Looking in the wrong place would report the object as gone.
    if (!read || this.config.hasUnknown) return { value: before, diagnostics: [] };
    return this.attempt(`Cannot read ${type}`, before, async () => {
      const result = await read(toPlain(before), this.context());
      if (result === null) return nullValue(blockType(layout.schema));
      return keepSpelling(resultValue(result, layout.schema, before), before, layout);
    });
  }

  async plan({ address, prior, config }: ObjectCall & { prior: RemoteObject; config: Value }): Promise<PlanAnswer> {
    try {
      return {
        ...planChange(this.resource(address.type), unmarkDeep(prior.value), unmarkDeep(config)),
        diagnostics: [],
      };
    } catch (cause) {
      return {
        value: prior.value,
        requiresReplace: [],
        diagnostics: [this.explain(`Cannot plan ${address.type}`, cause)],
      };
    }
  }

  async apply(call: ObjectCall & { prior: Value; planned: RemoteObject; config: Value }): Promise<ObjectAnswer> {
    const { type } = call.address;
    const resource = this.resource(type);
    const prior = unmarkDeep(call.prior);
    const planned = unmarkDeep(call.planned.value);
    if (planned.kind !== "null") return this.change(type, prior, planned, call.config);
    return this.attempt(`Cannot delete ${type}`, prior, async () => {
      await resource.delete(toPlain(prior), this.context());
      return planned;
    });
  }

  private async change(type: string, prior: Value, planned: Value, config: Value): Promise<ObjectAnswer> {
    const { layout, create, update } = this.resource(type);
    const isNew = prior.kind === "null";
    const handler = isNew ? create : update;
    let reached = prior;
    const checkpoint = (state: unknown): void => {
      // Even a checkpoint that does not fit the schema says that the object exists.
      if (reached.kind === "null") reached = unknownAsNull(planned);
      reached = resultValue(state, layout.schema, reached);
    };
    const answer = await this.attempt(`Cannot ${isNew ? "create" : "update"} ${type}`, prior, async () => {
      const context = { ...this.context(), checkpoint, ...(!isNew && { prior: toPlain(prior) }) };
      const result = handler ? await handler(toPlain(changeInput(planned, config, layout)), context) : {};
      checkpoint({});
      return keepSpelling(resultValue(result, layout.schema, planned), planned, layout);
    });
    return answer.diagnostics.length > 0 ? { ...answer, value: reached } : answer;
  }

  async import({ address: { type }, id }: ObjectCall & { id: string }): ReturnType<Provider["import"]> {
    const { layout, import: find } = this.resource(type);
    const summary = `Cannot import ${type}`;
    if (!find) return { ...this.refuse(summary, 'The resource has no "import" function.'), objects: [] };
    if (this.config.hasUnknown) return { ...this.refuseUnconfigured(summary), objects: [] };
    const { value, diagnostics } = await this.attempt(summary, nullValue(), async () => {
      const result = await find(id, this.context());
      return result === null ? nullValue() : resultValue(result, layout.schema);
    });
    return { diagnostics, objects: value.kind === "null" ? [] : [{ type, value }] };
  }

  move({ address, fromType }: ObjectCall & { fromType: string }): Promise<ObjectAnswer> {
    return refuseMove(this.surroundings.file, fromType, address.type);
  }

  async readData({ address: { type }, config }: ObjectCall & { config: Value }): Promise<ValueAnswer> {
    const { layout, read } = this.dataSource(type);
    if (this.config.hasUnknown) return this.refuseUnconfigured(`Cannot read ${type}`);
    const input = withDefaults(unmarkDeep(config), layout);
    return this.attempt(`Cannot read ${type}`, nullValue(), async () =>
      resultValue(await read(toPlain(input), this.context()), layout.schema, input),
    );
  }

  async callFunction(name: string, args: readonly Value[]): Promise<ValueAnswer> {
    const { parameters, returnType, call } = this.definition.functions.get(name) ?? this.lacks(`function "${name}"`);
    const named = Object.fromEntries(
      parameters.map((parameter, index) => [parameter.name, toPlain(args[index] ?? nullValue())]),
    );
    return this.attempt("Error in function call", nullValue(), async () =>
      convert(fromPlain(await call(named)), returnType),
    );
  }

  async stop(): Promise<void> {
    this.interruption.abort();
  }

  close(): Promise<void> {
    return this.stop();
  }

  private context(): { config: Plain; dir: string; env: Environment; signal: AbortSignal } {
    return {
      config: toPlain(this.config),
      dir: this.surroundings.dir,
      env: this.surroundings.env,
      signal: sharedSignal(this.interruption.signal),
    };
  }

  private async attempt(summary: string, fallback: Value, work: () => Promise<Value>): Promise<ValueAnswer> {
    try {
      return { value: await this.surroundings.code.settle(work()), diagnostics: [] };
    } catch (cause) {
      return { value: fallback, diagnostics: [this.explain(summary, cause)] };
    }
  }

  private explain(summary: string, cause: unknown): Diagnostic {
    const diagnostic = this.surroundings.code.explain(summary, cause);
    if (!(cause instanceof ConversionError)) return diagnostic;
    return {
      ...diagnostic,
      detail: `The object does not fit what ${this.surroundings.file} declares: ${cause.describe()}.`,
    };
  }

  private refuse(summary: string, detail: string): ValueAnswer {
    return { value: nullValue(), diagnostics: [error(summary, `${this.surroundings.file}: ${detail}`)] };
  }

  private refuseUnconfigured(summary: string): ValueAnswer {
    return this.refuse(summary, "The provider's configuration is not known yet. Apply what it depends on first.");
  }

  private resource(type: string): CompiledResource {
    return this.definition.resources.get(type) ?? this.lacks(`resource type "${type}"`);
  }

  private dataSource(type: string): CompiledDataSource {
    return this.definition.dataSources.get(type) ?? this.lacks(`data source "${type}"`);
  }

  private lacks(what: string): never {
    return notOffered(this.surroundings.file, what);
  }
}
