import { isDeepStrictEqual } from "node:util";
import { error, fail } from "../../diagnostics/diagnostic.ts";
import type { ProviderRequest } from "../../providers/provider.ts";
import { StatusError } from "../../providers/rpc/client.ts";
import type { Decoded, Method } from "../../providers/rpc/protobuf.ts";
import { cached } from "../../support/memoize.ts";
import { sha256 } from "../../support/sha256.ts";
import { withoutOutputValues } from "../properties/output-values.ts";
import { type Bag, bagOf, hasUnknown, keepSecrets, reveal, withoutReferences } from "../properties/properties.ts";
import { PROVIDER_ID, parseUrn } from "../urn.ts";
import type { PluginChannel } from "./channel.ts";
import { describeFailure, detailOf, Objection, objectionOf, unlessUnimplemented } from "./errors.ts";
import * as rpc from "./messages.ts";
import type { RegistrationOptions } from "./options.ts";
import { type PluginRecord, storable, type Vault } from "./record.ts";
import { packageName } from "./request.ts";
import type { Transcript } from "./transcript.ts";

export type PluginDiff = Decoded<typeof rpc.DiffResponse>;

/** An object as its plugin last described it. */
export interface Existing {
  readonly id: string;
  readonly inputs: Bag;
  readonly outputs: Bag;
}

export interface Written {
  readonly id: string;
  readonly outputs: Bag;
  /** The object exists, but the plugin could not finish with it. */
  readonly errors?: readonly string[];
}

export interface Found extends Written {
  /** Only if the plugin can tell them. */
  readonly inputs?: Bag;
}

type ConstructRequest = Decoded<typeof rpc.CONSTRUCT.request>;
type Failure = { readonly property?: string; readonly reason?: string };

/** The calls of the protocol, in terms of properties. It spares a plugin the secrets and references that it cannot take. */
export class Plugin {
  private providerRecord: PluginRecord;
  private config: Bag = {};
  private abilities: Decoded<typeof rpc.CONFIGURE.response> = {};
  private readonly separations = new Map<string, Promise<string[]>>();

  constructor(
    readonly channel: PluginChannel,
    origin: Pick<PluginRecord, "request" | "archive">,
    readonly vault: Vault,
    private readonly transcript: Transcript,
  ) {
    this.providerRecord = { ...origin, urn: "", config: {} };
  }

  /** As it goes into the record of an object. */
  get provider(): PluginRecord {
    return this.providerRecord;
  }

  /** False while planning with a configuration that is not yet known. The plugin is then asked nothing about objects. */
  get isConfigured(): boolean {
    return !hasUnknown(this.config);
  }

  get canPreview(): boolean {
    return this.abilities.supportsPreview === true;
  }

  get canAutoname(): boolean {
    return this.abilities.supportsAutonaming === true;
  }

  /** The plugin starts only now, since its environment is part of its configuration. */
  async configure(urn: string, given: Bag, envVarMappings?: Bag): Promise<void> {
    const { request } = this.providerRecord;
    await this.channel.start(envVarMappings ?? {});
    if (request.parameterization) await this.parameterize(request.parameterization);
    const checked = await this.optional(rpc.CHECK_CONFIG, { ...named(urn), olds: {}, news: this.out(given) });
    this.refuse("Invalid provider configuration", checked?.failures);
    const config = checked?.properties ? this.in(checked.properties, given) : given;
    this.config = config;
    this.providerRecord = storable({ ...this.providerRecord, urn, config, envVarMappings });
    if (!this.isConfigured) return;
    const namespace = packageName(request);
    const { version: _, ...settings } = config;
    this.abilities = await this.call(rpc.CONFIGURE, {
      variables: Object.entries(bagOf(reveal(withoutReferences(settings)))).map(([name, value]) => ({
        key: `${namespace}:config:${name}`,
        value: typeof value === "string" ? value : JSON.stringify(value),
      })),
      ...named(urn),
      id: PROVIDER_ID,
      args: config,
      acceptSecrets: true,
      acceptResources: true,
      sendsOldInputs: true,
      sendsOldInputsToDelete: true,
    });
  }

  /** The settings, such as a region, by which objects made under another configuration are out of this one's reach. */
  separatedFrom(other: PluginRecord): Promise<string[]> {
    const key = sha256(JSON.stringify([other.config, other.sealed]));
    return cached(this.separations, key, () => this.diffConfig(other));
  }

  async reaches(other: PluginRecord): Promise<boolean> {
    return this.isConfigured && (await this.separatedFrom(other)).length === 0;
  }

  async check({ stored: { urn }, randomSeed, autonaming }: RegistrationOptions, olds: Bag, news: Bag): Promise<Bag> {
    if (!this.isConfigured) return news;
    const naming = autonaming && { name: autonaming.name, mode: rpc.AUTONAMING_MODES[autonaming.mode] };
    const request = { ...named(urn), olds: this.out(olds), news: this.out(news), randomSeed, autonaming: naming };
    const answer = await this.optional(rpc.CHECK, request);
    this.refuse("Invalid resource inputs", answer?.failures);
    return answer?.properties ? this.in(answer.properties, news) : news;
  }

  async diff(
    { stored: { urn }, ignoreChanges = [] }: RegistrationOptions,
    old: Existing,
    news: Bag,
  ): Promise<PluginDiff> {
    if (!this.isConfigured) return {};
    const request = { ...this.about(urn, old), news: this.out(news), ignoreChanges: [...ignoreChanges] };
    return (await this.optional(rpc.DIFF, request)) ?? {};
  }

  create({ stored: { urn }, createTimeout, isPreview: preview }: RegistrationOptions, news: Bag): Promise<Written> {
    const request = { ...named(urn), news: this.out(news), timeout: createTimeout, preview };
    return this.write(this.channel.call(rpc.CREATE, request), "", news);
  }

  update(options: RegistrationOptions, old: Existing, news: Bag): Promise<Written> {
    const { stored, updateTimeout, isPreview: preview, ignoreChanges = [] } = options;
    const request = { ...this.about(stored.urn, old), news: this.out(news), ignoreChanges: [...ignoreChanges] };
    return this.write(this.channel.call(rpc.UPDATE, { ...request, timeout: updateTimeout, preview }), old.id, news);
  }

  /** Nothing if the object is gone. */
  async read(urn: string, old: Existing, secretsLike = old.inputs): Promise<Found | undefined> {
    let inputs: Bag | undefined;
    const reading = this.channel.call(rpc.READ, this.about(urn, old)).then((answer) => {
      inputs = answer.inputs && this.in(answer.inputs, secretsLike);
      return answer;
    });
    const found = await this.write(reading, "", secretsLike);
    return found.id === "" ? undefined : { ...found, outputs: keepSecrets(found.outputs, old.outputs), inputs };
  }

  /** An object that Tufa does not manage. Some plugins look for what is known of it among the inputs. */
  async get(urn: string, id: string, state: Bag): Promise<Written | undefined> {
    if (!this.isConfigured) return { id, outputs: {} };
    return this.read(urn, { id, inputs: state, outputs: state });
  }

  async delete(urn: string, old: Existing, timeout: number | undefined): Promise<void> {
    await this.call(rpc.DELETE, { ...this.about(urn, old), timeout });
  }

  async invoke(token: string, args: Bag): Promise<Bag> {
    if (!this.isConfigured) return {};
    const answer = await this.call(rpc.INVOKE, { token, args: this.out(args) });
    this.refuse(`Invalid arguments for ${token}`, answer.failures);
    return this.in(answer.properties ?? {}, {});
  }

  async construct(request: ConstructRequest): Promise<Decoded<typeof rpc.CONSTRUCT.response>> {
    if (!this.abilities.acceptSecrets) {
      fail(
        "Cannot construct a component",
        `The plugin ${this.channel.name} does not keep secrets, and so cannot have components.`,
      );
    }
    const answer = await this.call(rpc.CONSTRUCT, { ...request, inputs: this.outToComponent(request.inputs) });
    return { ...answer, outputs: this.in(withoutOutputValues(answer.outputs ?? {}), {}) };
  }

  /** The program gets the failures, which it may want to catch. */
  async callMethod(request: Decoded<typeof rpc.CALL.request>): Promise<Decoded<typeof rpc.CallResult>> {
    if (!this.isConfigured) return { outputs: {} };
    const args = request.args ?? {};
    this.transcript.noteSent(withoutOutputValues(args));
    const answer = await this.call(rpc.CALL, {
      ...request,
      args: this.abilities.acceptOutputs ? args : withoutOutputValues(args),
    });
    return { ...answer, outputs: this.in(withoutOutputValues(answer.outputs ?? {}), {}) };
  }

  async cancel(): Promise<void> {
    await this.optional(rpc.CANCEL, {});
  }

  private async parameterize({
    name,
    version,
    value,
  }: NonNullable<ProviderRequest["parameterization"]>): Promise<void> {
    const answer = await this.call(rpc.PARAMETERIZE, {
      value: { name, version, value: Buffer.from(value, "base64") },
    });
    if (answer.name === name) return;
    fail(
      "Wrong package",
      `The plugin ${this.channel.name} was asked for the package ${name}, and offered "${answer.name ?? ""}".`,
    );
  }

  private async diffConfig(other: PluginRecord): Promise<string[]> {
    const { urn, config } = this.providerRecord;
    if (!other.sealed && isDeepStrictEqual(other.config, config)) return [];
    const olds = await this.vault.settingsOf(other);
    const old = { id: "", inputs: olds, outputs: olds };
    const diff = await this.optional(rpc.DIFF_CONFIG, { ...this.about(urn, old), news: this.out(this.config) });
    return replacingPaths(diff ?? {});
  }

  private async write(call: Promise<Partial<Written>>, knownId: string, inputs: Bag): Promise<Written> {
    try {
      const { id, outputs = {} } = await call;
      if (id) this.transcript.noteReceived({ id });
      return { id: id || knownId, outputs: this.in(outputs, inputs) };
    } catch (cause) {
      const partial =
        cause instanceof StatusError ? detailOf(cause, "ErrorResourceInitFailed", rpc.InitFailed) : undefined;
      if (!partial?.id || !(cause instanceof StatusError)) throw this.explain(cause);
      const outputs = this.in(partial.outputs ?? {}, inputs);
      const reasons = partial.reasons?.length ? partial.reasons : [cause.text];
      return { id: partial.id, outputs, errors: reasons.map((reason) => this.transcript.censor(reason)) };
    }
  }

  private about(urn: string, { id, inputs, outputs }: Existing) {
    this.transcript.noteSent({ id });
    return { ...named(urn), id, olds: this.out(outputs), oldInputs: this.out(inputs) };
  }

  private out(bag: Bag): Bag {
    this.transcript.noteSent(bag);
    const taken = this.abilities.acceptSecrets ? bag : bagOf(reveal(bag));
    return this.abilities.acceptResources ? taken : withoutReferences(taken);
  }

  private outToComponent(bag: Bag = {}): Bag {
    return this.out(this.abilities.acceptOutputs ? bag : withoutOutputValues(bag));
  }

  private in(bag: Bag, sent: Bag): Bag {
    this.transcript.noteReceived(bag);
    return keepSecrets(bag, sent);
  }

  private call<Request, Response>(method: Method<Request, Response>, request: Request): Promise<Response> {
    return this.channel.call(method, request).catch((cause: unknown) => Promise.reject(this.explain(cause)));
  }

  private optional<Request, Response>(
    method: Method<Request, Response>,
    request: Request,
  ): Promise<Response | undefined> {
    return this.call(method, request).catch(unlessUnimplemented);
  }

  private explain(cause: unknown): unknown {
    if (!(cause instanceof StatusError)) return cause;
    return objectionOf(this.channel.name, cause, (text) => this.transcript.censor(text));
  }

  private refuse(summary: string, failures: readonly Failure[] = []): void {
    const details = failures.map(describeFailure);
    if (details.length === 0) return;
    throw new Objection(details.map((detail) => error(summary, this.transcript.censor(detail))));
  }
}

export function replacingPaths({ replaces = [], detailedDiff = [] }: PluginDiff): string[] {
  const detailed = detailedDiff.filter(({ value }) => rpc.REPLACING_KINDS.includes(value?.kind ?? 0));
  return [...new Set([...replaces, ...detailed.map(({ key = "" }) => key)])];
}

function named(urn: string): { urn: string; name: string; type: string } {
  const { name, type } = parseUrn(urn);
  return { urn, name, type };
}
