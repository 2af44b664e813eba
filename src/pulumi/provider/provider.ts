import { error, fail } from "../../diagnostics/diagnostic.ts";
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
  attributesOf,
  attributesValue,
  internalsOf,
  listed,
  openBag,
  RESOURCE_SCHEMA,
  type ResourceAttributes,
} from "./attributes.ts";
import { planChange, planCreate, priorOf } from "./planning.ts";
import { type Found, Objection, type Plugin, unlessUnimplemented, type Written } from "./plugin.ts";
import { bagOf, filterBag, member, PROVIDER_CODE, withSecrets } from "./properties.ts";
import { decodeRecord, encodeRecord, type ObjectRecord, type ResourceOptions } from "./record.ts";
import { fromValue } from "./values.ts";

const OBJECT_TYPE = blockType(RESOURCE_SCHEMA.block);
const ABSENT = { value: nullValue(OBJECT_TYPE), requiresReplace: [], objects: [], diagnostics: [] };

/** A Pulumi plugin as a provider. Its configuration is an object with its `urn` and its `inputs`. */
export class PulumiProvider implements Provider {
  readonly open: Provider["open"];
  readonly renew: Provider["renew"];
  readonly release: Provider["release"];

  constructor(readonly plugin: Plugin) {
    ({ open: this.open, renew: this.renew, release: this.release } = withoutEphemerals(plugin.process.name));
  }

  async validateConfig(): Promise<Answer> {
    return NO_OBJECTION;
  }

  async validate(): Promise<Answer> {
    return NO_OBJECTION;
  }

  configure(config: Value): Promise<Answer> {
    return answering(async () => {
      const { urn, inputs = {} } = bagOf(fromValue(config));
      await this.plugin.configure(String(urn), openBag(inputs));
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
      const registered = options && { urn: options.urn, deleteTimeout: options.timeouts?.delete };
      return {
        value,
        private: encodeRecord({ ...record, ...registered, provider: this.plugin.provider }),
        diagnostics: [],
      };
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
      return objectAnswer(attributes, { ...record, inputs: found.inputs ?? record.inputs }, now);
    });
  }

  plan({ prior, config, sensitive = [], options: given }: PlanCall): Promise<PlanAnswer> {
    return answering(async () => {
      if (config.kind === "null") return { ...ABSENT, private: prior.private };
      const wanted = attributesOf(markPaths(config, sensitive, SENSITIVE));
      const options = requireOptions(given);
      if (prior.value.kind === "null") return planCreate(this.plugin, options, wanted);
      return planChange(this.plugin, options, wanted, priorOf(prior));
    });
  }

  apply({
    prior,
    planned,
    options: given,
  }: ObjectCall & { prior: Value; planned: RemoteObject }): Promise<ObjectAnswer> {
    return answering(async () => {
      const { updating, ...record } = decodeRecord(planned.private);
      if (planned.value.kind === "null") {
        await this.plugin.delete(record.urn, priorOf({ ...planned, value: prior }).existing, record.deleteTimeout);
        return ABSENT;
      }
      // Only an option has changed, which is no concern of the plugin.
      if (prior.kind !== "null" && !updating) return { ...planned, diagnostics: [] };
      const options = requireOptions(given);
      const written = await (updating
        ? this.plugin.update(options, priorOf({ ...planned, value: prior }, updating).existing, record.inputs)
        : this.plugin.create(options, record.inputs));
      if (written.id === "")
        fail("Resource has no ID", `The plugin ${this.plugin.process.name} gave the new object no ID.`);
      const outputs = withSecrets(written.outputs, options.secretOutputs ?? []);
      const diagnostics = (written.errors ?? []).map((reason) =>
        error(
          "Resource left unfinished",
          `${reason}\n\nThe object exists and is in the state. The next apply updates it.`,
        ),
      );
      return {
        ...objectAnswer(attributesOf(planned.value), record, { ...written, outputs }),
        diagnostics,
        isResumable: true,
      };
    });
  }

  import({ id, options, address }: ObjectCall & { id: string }): ReturnType<Provider["import"]> {
    return answering(async () => {
      const { urn, importing, secretOutputs = [] } = requireOptions(options);
      const given = importing?.inputs ?? {};
      const code = filterBag(given, (name) => name === PROVIDER_CODE);
      if (!this.plugin.isConfigured)
        fail("Cannot import yet", "Its provider's configuration is not known until after an apply.");
      const found = await this.plugin.read(urn, { id, inputs: {}, outputs: code }, given);
      if (!found) return ABSENT;
      const inputs = found.inputs ?? filterBag(found.outputs, (name) => member(given, name) !== undefined);
      const record = { urn, provider: this.plugin.provider, inputs, internals: {}, importId: id };
      const outputs = withSecrets(found.outputs, secretOutputs);
      const object = objectAnswer({ inputs: listed(inputs) }, record, { ...found, outputs });
      return { objects: [{ ...object, type: address.type }], diagnostics: [] };
    });
  }

  async readData(): Promise<never> {
    return notOffered(this.plugin.process.name, "data sources");
  }

  async callFunction(): Promise<never> {
    return notOffered(this.plugin.process.name, "functions");
  }

  stop(): Promise<void> {
    return this.plugin.cancel();
  }

  close(): Promise<void> {
    return this.plugin.process.close();
  }
}

/** The plugin behind a provider, for the calls that only a Pulumi program makes. */
export async function pluginOf(host: Host, goal: ProviderGoal): Promise<Plugin> {
  const provider = await host.configure(goal);
  return provider instanceof PulumiProvider ? provider.plugin : notOffered(goal.request.source, "Pulumi resources");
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

function requireOptions(options: AdapterOptions | undefined): ResourceOptions {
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
