import { type Diagnostic, error, fail, TufaError } from "../../diagnostics/diagnostic.ts";
import type { Host, ProviderGoal } from "../../engine/source.ts";
import { NO_OBJECTION, notOffered, withoutEphemerals } from "../../providers/in-process.ts";
import type {
  AdapterOptions,
  Answer,
  ObjectAnswer,
  ObjectCall,
  PlanAnswer,
  PlanCall,
  Provider,
  RemoteObject,
  StoredObject,
} from "../../providers/provider.ts";
import { blockType } from "../../providers/schema.ts";
import { fromJson } from "../../values/json.ts";
import { markPaths } from "../../values/marks.ts";
import { nullValue, SENSITIVE, type Value } from "../../values/value.ts";
import {
  bagOf,
  filterBag,
  hasUnknown,
  isBag,
  isSigned,
  member,
  PROVIDER_CODE,
  type Property,
  rewrite,
  SIGNATURES,
  withSecrets,
} from "../properties/properties.ts";
import { fromValue } from "../properties/values.ts";
import {
  attributesOf,
  attributesValue,
  internalsOf,
  listed,
  openBag,
  RESOURCE_SCHEMA,
  type ResourceAttributes,
} from "./attributes.ts";
import { keepDefaults } from "./bridge-defaults.ts";
import { Objection, unlessUnimplemented } from "./errors.ts";
import { operationOn, withHooks } from "./hooked.ts";
import type { DeletionOptions, RegistrationOptions } from "./options.ts";
import { newRecord, type Prior, planCreate, planExisting, priorOf } from "./planning.ts";
import type { Existing, Found, Plugin, Written } from "./plugin.ts";
import { decodeRecord, encodeRecord, type ObjectRecord } from "./record.ts";

const OBJECT_TYPE = blockType(RESOURCE_SCHEMA.block);
const ABSENT = { value: nullValue(OBJECT_TYPE), requiresReplace: [], objects: [], diagnostics: [] };
const WITHHELD = "The object is in the state without its secret outputs.";

/** A Pulumi plugin as a provider. Its configuration is an object with its `urn`, `inputs` and `envVarMappings`. */
export class PulumiProvider implements Provider {
  readonly open: Provider["open"];
  readonly renew: Provider["renew"];
  readonly release: Provider["release"];

  constructor(readonly plugin: Plugin) {
    ({ open: this.open, renew: this.renew, release: this.release } = withoutEphemerals(plugin.channel.name));
  }

  async validateConfig(): Promise<Answer> {
    return NO_OBJECTION;
  }

  async validate(): Promise<Answer> {
    return NO_OBJECTION;
  }

  configure(config: Value): Promise<Answer> {
    return answering(async () => {
      const { urn, inputs = {}, envVarMappings } = bagOf(fromValue(config));
      await this.plugin.configure(String(urn), openBag(inputs), isBag(envVarMappings) ? envVarMappings : undefined);
      return NO_OBJECTION;
    });
  }

  /** Hands the object over to this configuration, if that can reach it, so that state follows rotated credentials. */
  upgrade({ stored, options: given }: ObjectCall & { stored: StoredObject }): Promise<ObjectAnswer> {
    return answering(async () => {
      const record = decodeRecord(stored.private);
      const value = fromJson(stored.attributes, OBJECT_TYPE);
      if (!(await this.plugin.reaches(record.provider))) return { value, diagnostics: [] };
      const options = given?.pulumi;
      const registered = options && { ...options.stored, replacementTrigger: keptTrigger(record, options) };
      const upgraded = encodeRecord({ ...record, ...registered, provider: this.plugin.provider });
      return this.admitted({ value, private: upgraded, diagnostics: [] });
    });
  }

  move(call: ObjectCall & { stored: StoredObject }): Promise<ObjectAnswer> {
    return this.upgrade(call).then((answer) => ({ ...answer, private: answer.private ?? call.stored.private }));
  }

  read({ prior }: ObjectCall & { prior: RemoteObject }): Promise<ObjectAnswer> {
    return answering(async () => {
      const { attributes, record, existing } = priorOf(prior);
      // Looking in the wrong region would find nothing, and the object would be forgotten.
      if (!(await this.plugin.reaches(record.provider))) return { ...prior, diagnostics: [] };
      const found = await this.plugin
        .read(record.urn, existing)
        .catch((cause: unknown): Found => unlessUnimplemented(cause) ?? existing);
      if (!found) return ABSENT;
      // A plugin that only confirms the ID has not said that the object lost its outputs.
      const isMute = Object.keys(found.outputs).every((name) => name === PROVIDER_CODE);
      const now = {
        ...found,
        outputs: isMute ? existing.outputs : found.outputs,
        errors: found.errors ?? attributes.initErrors,
      };
      const inputs = found.inputs ? keepDefaults(found.inputs, record.inputs) : record.inputs;
      return this.admitted(objectAnswer(attributes, { ...record, inputs }, now));
    });
  }

  plan({ prior, config, sensitive = [], options: given }: PlanCall): Promise<PlanAnswer> {
    return answering(async () => {
      if (config.kind === "null") return { ...ABSENT, private: prior.private };
      const wanted = attributesOf(markPaths(config, sensitive, SENSITIVE));
      const options = requireOptions(given);
      if (options.secretOutputs?.length) await this.admitSecrets();
      const isNew = prior.value.kind === "null";
      return this.admitted(
        await (isNew
          ? planCreate(this.plugin, options, wanted)
          : planExisting(this.plugin, options, wanted, priorOf(prior))),
      );
    });
  }

  apply({ prior, planned, options }: ObjectCall & { prior: Value; planned: RemoteObject }): Promise<ObjectAnswer> {
    return answering(async () => {
      const { updating } = decodeRecord(planned.private);
      const old = prior.kind === "null" ? undefined : priorOf({ ...planned, value: prior }, updating);
      if (old && planned.value.kind === "null") return this.delete(old, options?.pulumiDeletion);
      // Only an option has changed, which is no concern of the plugin.
      if (old && !updating) return { ...planned, diagnostics: [] };
      return this.write(planned, old?.existing, requireOptions(options));
    });
  }

  import({ id, options, address }: ObjectCall & { id: string }): ReturnType<Provider["import"]> {
    return answering(async () => {
      const { stored, importing, secretOutputs = [] } = requireOptions(options);
      const given = importing?.inputs ?? {};
      const code = filterBag(given, (name) => name === PROVIDER_CODE);
      if (!this.plugin.isConfigured)
        fail("Cannot import yet", "Its provider's configuration is not known until after an apply.");
      const found = await this.plugin.read(stored.urn, { id, inputs: {}, outputs: code }, given);
      if (!found) return ABSENT;
      const inputs = found.inputs ?? filterBag(found.outputs, (name) => member(given, name) !== undefined);
      const record = newRecord(this.plugin, requireOptions(options), inputs);
      const outputs = withSecrets(found.outputs, secretOutputs);
      const object = await this.admitted(objectAnswer({ inputs: listed(inputs) }, record, { ...found, outputs }));
      return { objects: [{ ...object, type: address.type }], diagnostics: [] };
    });
  }

  async readData(): Promise<never> {
    return notOffered(this.plugin.channel.name, "data sources");
  }

  async callFunction(): Promise<never> {
    return notOffered(this.plugin.channel.name, "functions");
  }

  stop(): Promise<void> {
    return this.plugin.cancel();
  }

  close(): Promise<void> {
    return this.plugin.channel.close();
  }

  private async write(
    planned: RemoteObject,
    old: Existing | undefined,
    options: RegistrationOptions,
  ): Promise<ObjectAnswer> {
    const { plugin } = this;
    const { updating: _, ...record } = decodeRecord(planned.private);
    const written = await withHooks(options.hooks, operationOn(record.urn, old, record.inputs), () =>
      old ? plugin.update(options, old, record.inputs) : plugin.create(options, record.inputs),
    );
    if (written.id === "") fail("Resource has no ID", `The plugin ${plugin.channel.name} gave the new object no ID.`);
    const attributes = attributesOf(planned.value);
    const outputs = withSecrets(written.outputs, options.secretOutputs ?? []);
    try {
      const answer = await this.admitted(objectAnswer(attributes, record, { ...written, outputs }));
      return { ...answer, diagnostics: (written.errors ?? []).map(unfinished), isResumable: true };
    } catch (cause) {
      if (!(cause instanceof TufaError)) throw cause;
      // No plan could foresee this secret. Nothing has used it yet, so a new object can safely be made again.
      const withheld = bagOf(rewrite(outputs, (part) => (isSigned(part, "secret") ? null : part)));
      const answer = objectAnswer(attributes, record, { id: written.id, outputs: withheld, errors: [WITHHELD] });
      const next = `${WITHHELD} The next apply ${old ? "updates" : "replaces"} it.`;
      return { ...answer, diagnostics: [...cause.diagnostics, error("Secret outputs were not stored", next)] };
    }
  }

  private async delete({ record, existing }: Prior, { hooks, isImplied }: DeletionOptions = {}): Promise<ObjectAnswer> {
    await withHooks(hooks, operationOn(record.urn, existing, undefined), async () => {
      if (!isImplied) await this.plugin.delete(record.urn, existing, record.deleteTimeout);
      return existing;
    });
    return ABSENT;
  }

  /** Every object passes here on its way to the state. */
  private async admitted<T extends RemoteObject>(object: T): Promise<T> {
    const isSecret =
      object.value.deepMarks & SENSITIVE || Buffer.from(object.private ?? []).includes(SIGNATURES.secret);
    if (isSecret) await this.admitSecrets();
    return object;
  }

  /** As an objection, so that the error names the resource. */
  private admitSecrets(): Promise<void> {
    return this.plugin.vault.admit("This resource or its provider").catch((cause: unknown) => {
      throw cause instanceof TufaError ? new Objection(cause.diagnostics) : cause;
    });
  }
}

/** The plugin behind a provider, for the calls that only a Pulumi program makes. */
export async function pluginOf(host: Host, goal: ProviderGoal): Promise<Plugin> {
  const provider = await host.configure(goal);
  return provider instanceof PulumiProvider ? provider.plugin : notOffered(goal.request.source, "Pulumi resources");
}

/** A trigger that has changed stays as it was until the object has been replaced. */
function keptTrigger(record: ObjectRecord, { replacementTrigger: now }: RegistrationOptions): Property | undefined {
  if (now === undefined) return undefined;
  return record.replacementTrigger ?? (hasUnknown(now) ? undefined : now);
}

function unfinished(reason: string): Diagnostic {
  return error(
    "Resource left unfinished",
    `${reason}\n\nThe object exists and is in the state. The next apply updates it.`,
  );
}

function objectAnswer(
  attributes: ResourceAttributes,
  record: ObjectRecord,
  { id, outputs, errors }: Written,
): ObjectAnswer {
  return {
    value: attributesValue({ ...attributes, id, outputs, initErrors: errors }),
    private: encodeRecord({ ...record, internals: internalsOf(outputs) }),
    legacyTypeSystem: true,
    diagnostics: [],
  };
}

function requireOptions(options: AdapterOptions | undefined): RegistrationOptions {
  return (
    options?.pulumi ??
    fail("Not a Pulumi program", "Only a Pulumi program can declare the resources of a Pulumi plugin.")
  );
}

/** An objection is an answer; only a broken plugin is a rejection. */
async function answering<T extends Answer>(
  work: () => Promise<T>,
): Promise<T | (Omit<typeof ABSENT, "diagnostics"> & Answer)> {
  try {
    return await work();
  } catch (cause) {
    if (cause instanceof Objection) return { ...ABSENT, diagnostics: cause.diagnostics };
    throw cause;
  }
}
