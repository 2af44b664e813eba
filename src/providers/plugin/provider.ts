import { COMPATIBLE_VERSION } from "../../addresses/release.ts";
import type { ResourceMode } from "../../addresses/resource.ts";
import { error, hasErrors, throwOrReport } from "../../diagnostics/diagnostic.ts";
import { boolType, dynamicType, numberType, type Type } from "../../values/type.ts";
import { boolValue, intValue, nullValue, unknownValue, type Value } from "../../values/value.ts";
import { notOffered, refuseMove } from "../in-process.ts";
import {
  type ActionCalls,
  type Answer,
  type Identity,
  type ListCall,
  type ListedObject,
  type ObjectAnswer,
  type ObjectCall,
  type PlanAnswer,
  PROVIDER_DEFERRALS,
  type Provider,
  type RemoteObject,
  type StoredObject,
  type ValueAnswer,
} from "../provider.ts";
import { blockType, type FunctionSchema, type IdentitySchema } from "../schema.ts";
import { PluginActions } from "./actions.ts";
import type { Catalog } from "./catalog.ts";
import type { PluginConnection } from "./connection.ts";
import { Identities } from "./identities.ts";
import type { ProviderService, WireDiagnostic, WireIdentity, WireTimestamp, WireValue } from "./messages.ts";
import { decodeFunction } from "./schema-messages.ts";
import type { SchemaStore } from "./schema-store.ts";
import {
  decodeDiagnostics,
  decodePath,
  decodeValue,
  encodeValue,
  ObjectDecoder,
  ObjectEncoder,
} from "./wire-values.ts";

type FlatEntry = { key: string; value: string };

interface WireAnswer {
  readonly diagnostics?: readonly WireDiagnostic[];
  readonly deferred?: { readonly reason?: number };
}

interface WireObject extends WireAnswer {
  readonly value?: WireValue;
  readonly private?: Uint8Array;
  readonly identity?: WireIdentity;
  readonly legacyTypeSystem?: boolean;
}

/** A provider that is spoken to over plugin protocol 5 or 6. */
export class PluginProvider implements Provider {
  readonly actions: ActionCalls;
  private readonly service: ProviderService;
  private readonly identities: Identities;
  private client = { writeOnlyAllowed: true, deferralAllowed: false };
  private readonly objects = new ObjectEncoder();
  private readonly answers = new ObjectDecoder();
  private stops = 0;
  private offered: Promise<ReadonlyMap<string, FunctionSchema>> | undefined;

  constructor(
    private readonly connection: PluginConnection,
    private readonly catalog: Catalog,
    store: SchemaStore,
  ) {
    this.service = connection.service;
    this.actions = new PluginActions(connection, catalog);
    this.identities = new Identities(connection, store);
  }

  async validateConfig(value: Value): Promise<Answer> {
    const config = encodeValue(value, blockType(this.catalog.config));
    return this.answer(await this.connection.call(this.service.validateConfig, { config }));
  }

  async configure(value: Value, deferralAllowed = false): Promise<Answer> {
    this.client = { ...this.client, deferralAllowed };
    const config = encodeValue(value, blockType(this.catalog.config));
    const request = { version: COMPATIBLE_VERSION, config, client: this.client };
    this.offered = undefined;
    return this.answer(await this.connection.call(this.service.configure, request));
  }

  async validate({ address: { mode, type }, config }: ObjectCall & { config: Value }): Promise<Answer> {
    const encoded = this.objects.encode(config, this.typeOf(mode, type));
    const request = { type, config: encoded, client: mode === "managed" ? this.client : undefined };
    return this.answer(await this.connection.call(this.service.validate[mode], request));
  }

  async upgrade({ address: { type }, stored }: ObjectCall & { stored: StoredObject }): Promise<ObjectAnswer> {
    const request = { type, version: stored.schemaVersion, stored: rawState(stored) };
    const answer = await this.object(type, await this.connection.call(this.service.upgrade, request));
    if (!stored.identity) return { ...answer, private: stored.private };
    const { identity, diagnostics } = await this.identities.upgrade(type, stored.identity);
    return { ...answer, private: stored.private, identity, diagnostics: [...answer.diagnostics, ...diagnostics] };
  }

  async read({ address: { type }, prior, meta }: ObjectCall & { prior: RemoteObject }): Promise<ObjectAnswer> {
    const response = await this.connection.call(this.service.read, {
      type,
      prior: this.objects.encode(prior.value, this.typeOf("managed", type)),
      private: prior.private,
      meta: this.meta(meta),
      client: this.client,
      identity: prior.identity && (await this.identities.encode(type, prior.identity)),
    });
    return this.object(type, response);
  }

  async plan(call: ObjectCall & { prior: RemoteObject; proposed: Value; config: Value }): Promise<PlanAnswer> {
    const { prior, proposed, config } = call;
    const { type } = call.address;
    const valueType = this.typeOf("managed", type);
    if (proposed.kind === "null" && !this.catalog.plansDeletions) {
      return { ...prior, value: nullValue(valueType), requiresReplace: [], diagnostics: [] };
    }
    const response = await this.connection.call(this.service.plan, {
      type,
      prior: this.objects.encode(prior.value, valueType),
      proposed: this.objects.encode(proposed, valueType),
      config: this.objects.encode(config, valueType),
      private: prior.private,
      meta: this.meta(call.meta),
      client: this.client,
      identity: prior.identity && (await this.identities.encode(type, prior.identity)),
    });
    const identity = response.identity && (await this.identities.decode(type, response.identity));
    const requiresReplace = response.requiresReplace?.map(decodePath) ?? [];
    return { requiresReplace, ...this.objectWith(identity, type, response) };
  }

  async apply(call: ObjectCall & { prior: Value; planned: RemoteObject; config: Value }): Promise<ObjectAnswer> {
    const { prior, planned, config } = call;
    const { type } = call.address;
    const valueType = this.typeOf("managed", type);
    const { stops } = this;
    const plannedIdentity = planned.identity && (await this.identities.encode(type, planned.identity));
    // Encoding may have had to fetch a schema, and a provider stops only the calls that it has when it is asked to.
    if (this.stops > stops) {
      return { value: nullValue(valueType), diagnostics: [error("Interrupted", "The change was not begun.")] };
    }
    const response = await this.connection.call(this.service.apply, {
      type,
      prior: this.objects.encode(prior, valueType),
      planned: this.objects.encode(planned.value, valueType),
      config: this.objects.encode(config, valueType),
      private: planned.private,
      meta: this.meta(call.meta),
      identity: plannedIdentity,
    });
    // The change has been made. Losing its identity, which the next read brings back, must not lose the object.
    const identity =
      response.identity && (await this.identities.decode(type, response.identity).catch(() => undefined));
    return this.objectWith(identity, type, response);
  }

  async import({ address, id, identity }: Parameters<Provider["import"]>[0]): ReturnType<Provider["import"]> {
    const named = identity ? { identity: { data: encodeValue(identity, identity.type) } } : { id };
    const response = await this.connection.call(this.service.import, {
      type: address.type,
      ...named,
      client: this.client,
    });
    const objects = (response.objects ?? []).map(async ({ type = address.type, ...object }) => ({
      ...(await this.object(type, object)),
      type,
    }));
    return { ...this.answer(response), objects: await Promise.all(objects) };
  }

  identitySchema(type: string): Promise<IdentitySchema | undefined> {
    return this.identities.schema(type);
  }

  async list({ type, config: given, limit, withObjects }: ListCall): Promise<Answer & { objects: ListedObject[] }> {
    const config = encodeValue(given, blockType(this.catalog.list(type)?.block ?? this.lacks(`list of "${type}"`)));
    const options = {
      withObjects: encodeValue(boolValue(withObjects), boolType),
      limit: encodeValue(intValue(limit), numberType),
    };
    const { diagnostics } = this.answer(
      await this.connection.call(this.service.validateList, { type, config, ...options }),
    );
    if (hasErrors(diagnostics)) return { diagnostics, objects: [] };
    const events = await this.connection.stream(this.service.list, { type, config, withObjects, limit });
    const objects: ListedObject[] = [];
    for (const event of events) {
      const { identity, value } = await this.object(type, event);
      if (identity && objects.length < limit) objects.push({ displayName: event.displayName ?? "", identity, value });
    }
    return { diagnostics: [...diagnostics, ...events.flatMap((event) => this.answer(event).diagnostics)], objects };
  }

  async move(call: ObjectCall & { fromSource: string; fromType: string; stored: StoredObject }): Promise<ObjectAnswer> {
    const { fromSource, fromType, stored } = call;
    const { type } = call.address;
    if (!this.catalog.movesState) return refuseMove(this.connection.source, fromType, type);
    const response = await this.connection.call(this.service.move, {
      fromSource,
      fromType,
      version: stored.schemaVersion,
      stored: rawState(stored),
      type,
      private: stored.private,
      identity: stored.identity && { json: stored.identity.json },
      identityVersion: stored.identity?.version,
    });
    return this.object(type, response);
  }

  async readData({ address: { type }, config, meta }: ObjectCall & { config: Value }): Promise<ValueAnswer> {
    const valueType = this.typeOf("data", type);
    const request = {
      type,
      config: this.objects.encode(config, valueType),
      meta: this.meta(meta),
      client: this.client,
    };
    const response = await this.connection.call(this.service.readData, request);
    return { ...this.answer(response), value: this.value(response.value, valueType) };
  }

  async open({ address: { type }, config }: ObjectCall & { config: Value }): ReturnType<Provider["open"]> {
    const valueType = this.typeOf("ephemeral", type);
    const request = { type, config: this.objects.encode(config, valueType), client: this.client };
    const response = await this.connection.call(this.service.open, request);
    const value = this.value(response.value, valueType);
    return { ...this.answer(response), value, private: response.private, renewAt: toDate(response.renewAt) };
  }

  async renew(call: ObjectCall & { private?: Uint8Array }): ReturnType<Provider["renew"]> {
    const request = { type: call.address.type, private: call.private };
    const response = await this.connection.call(this.service.renew, request);
    return { ...this.answer(response), private: response.private, renewAt: toDate(response.renewAt) };
  }

  async release(call: ObjectCall & { private?: Uint8Array }): Promise<Answer> {
    const request = { type: call.address.type, private: call.private };
    return this.answer(await this.connection.call(this.service.release, request));
  }

  async callFunction(name: string, values: readonly Value[]): Promise<ValueAnswer> {
    const schema =
      this.catalog.function(name) ?? (await this.functions()).get(name) ?? this.lacks(`function "${name}"`);
    const typeAt = (index: number): Type => (schema.parameters[index] ?? schema.variadic)?.type ?? dynamicType;
    const args = values.map((value, index) => encodeValue(value, typeAt(index)));
    const response = await this.connection.call(this.service.callFunction, { name, args });
    if (!response.error) return { value: this.value(response.value, schema.returnType), diagnostics: [] };
    const { text = "", argument } = response.error;
    const failure = { ...error("Error in function call", text), path: argument === undefined ? undefined : [argument] };
    return { value: unknownValue(schema.returnType), diagnostics: [failure] };
  }

  functions(): Promise<ReadonlyMap<string, FunctionSchema>> {
    this.offered ??= this.fetchFunctions();
    return this.offered;
  }

  async stop(): Promise<void> {
    this.stops++;
    // One that has crashed or cannot stop says so through the calls that are in progress.
    await this.connection.call(this.service.stop, {}).catch(() => undefined);
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  private async fetchFunctions(): Promise<Map<string, FunctionSchema>> {
    const { path, response } = this.service.functions;
    const encoded = await this.connection.fetch(path, { optional: true });
    const { functions = [], diagnostics } = this.connection.interpret(() => response.decode(encoded));
    throwOrReport(decodeDiagnostics(diagnostics), () => undefined);
    return this.connection.interpret(
      () => new Map(functions.map(({ key = "", value = new Uint8Array() }) => [key, decodeFunction(value)])),
    );
  }

  private typeOf(mode: ResourceMode, type: string): Type {
    return blockType((this.catalog.resource(mode, type) ?? this.lacks(`${mode} resource type "${type}"`)).block);
  }

  private lacks(what: string): never {
    return notOffered(this.connection.source, what);
  }

  private meta(meta: Value | undefined): WireValue | undefined {
    if (!this.catalog.meta) return undefined;
    const type = blockType(this.catalog.meta);
    return encodeValue(meta ?? nullValue(type), type);
  }

  private value(wire: WireValue | undefined, type: Type): Value {
    return this.connection.interpret(() => decodeValue(wire, type));
  }

  private answer(response: WireAnswer): Answer {
    const diagnostics = decodeDiagnostics(response.diagnostics);
    return {
      diagnostics,
      deferral: response.deferred && (PROVIDER_DEFERRALS[response.deferred.reason ?? 0] ?? "unknown"),
    };
  }

  private async object(type: string, response: WireObject): Promise<ObjectAnswer> {
    const identity = response.identity && (await this.identities.decode(type, response.identity));
    return this.objectWith(identity, type, response);
  }

  private objectWith(identity: Identity | undefined, type: string, response: WireObject): ObjectAnswer {
    const valueType = this.typeOf("managed", type);
    const { diagnostics, deferral } = this.answer(response);
    return {
      diagnostics,
      deferral,
      value: this.connection.interpret(() => this.answers.decode(response.value, valueType)),
      private: response.private?.length ? response.private : undefined,
      identity,
      legacyTypeSystem: response.legacyTypeSystem,
    };
  }
}

function rawState({ attributes, flatAttributes }: StoredObject): { json?: string; flatmap?: FlatEntry[] } {
  if (!flatAttributes) return { json: attributes };
  return { flatmap: Object.entries(flatAttributes).map(([key, value]) => ({ key, value })) };
}

function toDate(time: WireTimestamp | undefined): Date | undefined {
  return time && new Date((time.seconds ?? 0) * 1000 + (time.nanos ?? 0) / 1e6);
}
