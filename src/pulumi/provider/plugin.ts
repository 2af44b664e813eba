import { isDeepStrictEqual } from "node:util";
import { error, fail, TufaError } from "../../diagnostics/diagnostic.ts";
import type { ProviderRequest } from "../../providers/provider.ts";
import { StatusError, UNIMPLEMENTED } from "../../providers/rpc/client.ts";
import type { Decoded, Method } from "../../providers/rpc/protobuf.ts";
import * as rpc from "./messages.ts";
import type { PluginProcess } from "./process.ts";
import { type Bag, bagOf, hasUnknown, keepSecrets, reveal, withoutReferences } from "./properties.ts";
import type { PluginRecord, ResourceOptions, Vault } from "./record.ts";
import { digest, packageName } from "./request.ts";
import { parseUrn } from "./urn.ts";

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

/** The plugin has said no. Unlike after a crash, nothing is in doubt. */
export class Objection extends TufaError {}

/** The plugin does not have the method. */
class Unimplemented extends Objection {}

type Failure = { readonly property?: string; readonly reason?: string };

/** The calls of the protocol, in terms of properties. It spares a plugin the secrets and references that it cannot take. */
export class Plugin {
  private providerRecord: PluginRecord;
  private config: Bag = {};
  private abilities: Decoded<typeof rpc.CONFIGURE.response> = {};
  private readonly separations = new Map<string, Promise<string[]>>();

  constructor(
    readonly process: PluginProcess,
    origin: Pick<PluginRecord, "request" | "archive">,
    private readonly vault: Vault,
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

  async parameterize({ name, version, value }: NonNullable<ProviderRequest["parameterization"]>): Promise<void> {
    const answer = await this.call(rpc.PARAMETERIZE, {
      value: { name, version, value: Buffer.from(value, "base64") },
    });
    if (answer.name === name) return;
    fail(
      "Wrong package",
      `The plugin ${this.process.name} was asked for the package ${name}, and offered "${answer.name ?? ""}".`,
    );
  }

  async configure(urn: string, given: Bag): Promise<void> {
    const checked = await this.optional(rpc.CHECK_CONFIG, { ...named(urn), olds: {}, news: this.out(given) });
    this.refuse("Invalid provider configuration", checked?.failures);
    const config = checked?.properties ? this.in(checked.properties, given) : given;
    this.config = config;
    this.providerRecord = await this.vault.seal({ ...this.providerRecord, urn, config });
    if (!this.isConfigured) return;
    const namespace = packageName(this.providerRecord.request);
    this.abilities = await this.call(rpc.CONFIGURE, {
      variables: Object.entries(bagOf(reveal(config))).map(([name, value]) => ({
        key: `${namespace}:config:${name}`,
        value: typeof value === "string" ? value : JSON.stringify(value),
      })),
      args: config,
      acceptSecrets: true,
      acceptResources: true,
      sendsOldInputs: true,
      sendsOldInputsToDelete: true,
    });
  }

  /** The settings, such as a region, by which objects made under another configuration are out of this one's reach. */
  separatedFrom(other: PluginRecord): Promise<string[]> {
    const key = digest(JSON.stringify([other.config, other.sealed]));
    const settings = this.separations.get(key) ?? this.diffConfig(other);
    this.separations.set(key, settings);
    return settings;
  }

  async reaches(other: PluginRecord): Promise<boolean> {
    return this.isConfigured && (await this.separatedFrom(other)).length === 0;
  }

  async check({ urn, plannedAt }: ResourceOptions, olds: Bag, news: Bag): Promise<Bag> {
    if (!this.isConfigured) return news;
    const randomSeed = Buffer.from(digest(`${plannedAt} ${urn}`), "hex");
    const request = { ...named(urn), olds: this.out(olds), news: this.out(news), randomSeed };
    const answer = await this.optional(rpc.CHECK, request);
    this.refuse("Invalid resource inputs", answer?.failures);
    return answer?.properties ? this.in(answer.properties, news) : news;
  }

  async diff({ urn, ignoreChanges = [] }: ResourceOptions, old: Existing, news: Bag): Promise<PluginDiff> {
    if (!this.isConfigured) return {};
    const request = { ...this.about(urn, old), news: this.out(news), ignoreChanges: [...ignoreChanges] };
    return (await this.optional(rpc.DIFF, request)) ?? {};
  }

  create({ urn, timeouts, isPreview: preview }: ResourceOptions, news: Bag): Promise<Written> {
    const request = { ...named(urn), news: this.out(news), timeout: timeouts?.create, preview };
    return this.write(this.process.call(rpc.CREATE, request), "", news);
  }

  update(options: ResourceOptions, old: Existing, news: Bag): Promise<Written> {
    const { urn, timeouts, isPreview: preview, ignoreChanges = [] } = options;
    const request = { ...this.about(urn, old), news: this.out(news), ignoreChanges: [...ignoreChanges] };
    return this.write(this.process.call(rpc.UPDATE, { ...request, timeout: timeouts?.update, preview }), old.id, news);
  }

  /** Nothing if the object is gone. */
  async read(urn: string, old: Existing, secretsLike = old.inputs): Promise<Found | undefined> {
    let inputs: Bag | undefined;
    const reading = this.process.call(rpc.READ, this.about(urn, old)).then((answer) => {
      inputs = answer.inputs && this.in(answer.inputs, secretsLike);
      return answer;
    });
    const found = await this.write(reading, "", secretsLike);
    return found.id === "" ? undefined : { ...found, outputs: keepSecrets(found.outputs, old.outputs), inputs };
  }

  /** The outputs of an object that Tufa does not manage. */
  async get(urn: string, id: string, state: Bag): Promise<Bag> {
    if (!this.isConfigured) return {};
    const found = await this.read(urn, { id, inputs: {}, outputs: state });
    return found?.outputs ?? fail("Resource not found", `The plugin found no object with the ID "${id}" for ${urn}.`);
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

  async cancel(): Promise<void> {
    await this.optional(rpc.CANCEL, {});
  }

  private async diffConfig(other: PluginRecord): Promise<string[]> {
    const { urn, config, sealed } = this.providerRecord;
    if (isDeepStrictEqual([other.config, other.sealed], [config, sealed])) return [];
    const olds = await this.vault.open(other, this.config);
    // Opening may have asked for the passphrase, and what was encrypted must not be written back in the clear.
    this.providerRecord = await this.vault.seal({ ...this.providerRecord, config: this.config });
    const old = { id: "", inputs: olds, outputs: olds };
    const diff = await this.optional(rpc.DIFF_CONFIG, { ...this.about(urn, old), news: this.out(this.config) });
    return replacingPaths(diff ?? {});
  }

  private async write(call: Promise<Partial<Written>>, knownId: string, inputs: Bag): Promise<Written> {
    try {
      const { id, outputs = {} } = await call;
      return { id: id || knownId, outputs: this.in(outputs, inputs) };
    } catch (cause) {
      const partial = cause instanceof StatusError ? initFailure(cause) : undefined;
      if (!partial?.id || !(cause instanceof StatusError)) throw this.explain(cause);
      const outputs = this.in(partial.outputs ?? {}, inputs);
      const reasons = partial.reasons?.length ? partial.reasons : [cause.text];
      return { id: partial.id, outputs, errors: reasons.map((reason) => this.process.transcript.censor(reason)) };
    }
  }

  private about(urn: string, { id, inputs, outputs }: Existing) {
    return { ...named(urn), id, olds: this.out(outputs), oldInputs: this.out(inputs) };
  }

  private out(bag: Bag): Bag {
    this.process.transcript.noteSecrets(bag);
    const taken = this.abilities.acceptSecrets ? bag : bagOf(reveal(bag));
    return this.abilities.acceptResources ? taken : withoutReferences(taken);
  }

  private in(bag: Bag, sent: Bag): Bag {
    this.process.transcript.noteSecrets(bag);
    return keepSecrets(bag, sent);
  }

  private call<Request, Response>(method: Method<Request, Response>, request: Request): Promise<Response> {
    return this.process.call(method, request).catch((cause: unknown) => Promise.reject(this.explain(cause)));
  }

  private optional<Request, Response>(
    method: Method<Request, Response>,
    request: Request,
  ): Promise<Response | undefined> {
    return this.call(method, request).catch(unlessUnimplemented);
  }

  private explain(cause: unknown): unknown {
    if (!(cause instanceof StatusError)) return cause;
    const { name, transcript } = this.process;
    return new (cause.code === UNIMPLEMENTED ? Unimplemented : Objection)([
      error(`Error from the plugin ${name}`, transcript.censor(cause.text || cause.message).trim()),
    ]);
  }

  private refuse(summary: string, failures: readonly Failure[] = []): void {
    const details = failures.map(({ property, reason = "" }) => (property ? `${property}: ${reason}` : reason));
    if (details.length === 0) return;
    throw new Objection(details.map((detail) => error(summary, this.process.transcript.censor(detail))));
  }
}

/** For `catch`: a method that the plugin lacks gives nothing. */
export function unlessUnimplemented(cause: unknown): undefined {
  if (cause instanceof Unimplemented) return undefined;
  throw cause;
}

export function replacingPaths({ replaces = [], detailedDiff = [] }: PluginDiff): string[] {
  const detailed = detailedDiff.filter(({ value }) => rpc.REPLACING_KINDS.includes(value?.kind ?? 0));
  return [...new Set([...replaces, ...detailed.map(({ key = "" }) => key)])];
}

function named(urn: string): { urn: string; name: string; type: string } {
  const { name, type } = parseUrn(urn);
  return { urn, name, type };
}

function initFailure({ details }: StatusError): Decoded<typeof rpc.InitFailed> | undefined {
  const found = rpc.Status.decode(details).details?.find(({ type }) => type?.endsWith(rpc.INIT_FAILED));
  return found?.value && rpc.InitFailed.decode(found.value);
}
