// A state as the JSON that `pulumi stack import` takes.

import { formatInstance } from "../../addresses/resource.ts";
import { decodeObject } from "../../state/decode.ts";
import type { State, StateObject } from "../../state/state.ts";
import { sha256 } from "../../support/sha256.ts";
import {
  type Bag,
  hasSecret,
  isSigned,
  type Property,
  rewrite,
  SIGNATURE,
  SIGNATURES,
  unwrap,
} from "../properties/properties.ts";
import { attributesOf, RESOURCE_SCHEMA } from "../provider/attributes.ts";
import { STASH_TYPE } from "../provider/builtin.ts";
import { type HookBinding, type ObjectRecord, type PluginRecord, recordOf, type Vault } from "../provider/record.ts";
import { BUILTIN_PLUGIN, pluginName } from "../provider/request.ts";
import type { SecretsKey } from "../secrets/passphrase.ts";
import { outputProperties } from "../source/outputs.ts";
import { formatUrn, parseUrn, STACK_TYPE, type StackName } from "../urn.ts";

const FORMAT_VERSION = 3;

interface Exporter {
  readonly stack: StackName;
  readonly vault: Vault;
  /** Called if there are secrets. Without it, they are written in the clear. */
  readonly key?: () => Promise<SecretsKey>;
}

interface Stored {
  readonly object: StateObject;
  readonly record: ObjectRecord;
}

/** A resource of the export. Undefined members are left out. */
type Entry = Record<string, Property | undefined>;

export async function formatStackExport(state: State, { stack, vault, key }: Exporter): Promise<string> {
  const stored = state.objects().map((object) => ({ object, record: recordOf(object) }));
  const settings = new Map<ObjectRecord, Bag>();
  for (const { record } of stored) settings.set(record, await vault.settingsOf(record.provider));
  const writer = new ExportWriter(stack, state, stored, settings);
  const resources: Property = JSON.parse(JSON.stringify(writer.entries));
  const sealing = hasSecret(resources) ? await key?.() : undefined;
  const deployment = {
    manifest: { time: new Date().toISOString(), magic: "", version: "" },
    secrets_providers: sealing && { type: "passphrase", state: { salt: sealing.salt } },
    resources: rewrite(resources, (part) => {
      if (!isSigned(part, "secret")) return part;
      const json = JSON.stringify(unwrap(part));
      const [form, text] = sealing ? ["ciphertext", sealing.encrypt(json)] : ["plaintext", json];
      return { [SIGNATURE]: SIGNATURES.secret, [form]: text };
    }),
  };
  return `${JSON.stringify({ version: FORMAT_VERSION, deployment }, null, 2)}\n`;
}

/** Lists each resource after all that it refers to, as Pulumi demands. */
class ExportWriter {
  readonly entries: Entry[] = [];
  private readonly root: string;
  private readonly current = new Map<string, Stored>();
  private readonly urnsByAddress = new Map<string, string>();
  /** For each resource and each of its ancestors, the parent, unless that is the stack. */
  private readonly parents = new Map<string, string | undefined>();
  private readonly begun = new Set<string>();
  private readonly listed = new Set<string>();
  private readonly references = new Set<string>();

  constructor(
    stack: StackName,
    state: State,
    stored: readonly Stored[],
    private readonly settings: ReadonlyMap<ObjectRecord, Bag>,
  ) {
    this.root = formatUrn({ ...stack, parents: [], type: STACK_TYPE, name: `${stack.project}-${stack.stack}` });
    this.list(this.root, { custom: false, outputs: outputProperties(state.outputs) });
    for (const each of stored.filter(({ object }) => object.deposed === undefined)) {
      this.current.set(each.record.urn, each);
      this.urnsByAddress.set(formatInstance(each.object.address), each.record.urn);
    }
    for (const { record } of stored) {
      const lineage = [record.urn, ...(record.ancestors ?? [])];
      for (const [index, urn] of lineage.entries()) this.parents.set(urn, lineage[index + 1]);
    }
    for (const urn of this.current.keys()) this.add(urn);
    for (const each of stored.filter(({ object }) => object.deposed !== undefined)) this.addObject(each);
  }

  /** An ancestor that the state does not have is a component. */
  private add(urn: string): void {
    if (this.begun.has(urn)) return;
    this.begun.add(urn);
    const stored = this.current.get(urn);
    if (stored) this.addObject(stored);
    else this.list(urn, { custom: false, parent: this.parentOf(urn) });
  }

  private addObject({ object, record }: Stored): void {
    const { urn, inputs, deletedWith, deleteTimeout } = record;
    const used = object.dependencies.flatMap((address) => this.urnsByAddress.get(address) ?? []);
    const parent = this.parentOf(urn);
    for (const other of used) this.add(other);
    if (deletedWith && this.parents.has(deletedWith)) this.add(deletedWith);
    const isCustom = pluginName(record.provider.request) !== BUILTIN_PLUGIN || parseUrn(urn).type === STASH_TYPE;
    const provider = isCustom ? this.referenceTo(record) : undefined;
    const { id, outputs, protect, retain, initErrors = [] } = attributesOf(decodeObject(object, RESOURCE_SCHEMA));
    this.list(urn, {
      custom: isCustom,
      delete: object.deposed !== undefined || undefined,
      id: isCustom ? id : undefined,
      inputs,
      outputs: { ...outputs, ...record.internals },
      parent,
      protect: protect || undefined,
      taint: object.tainted || undefined,
      // Dependencies that are out of date may run in a circle.
      dependencies: used.filter((other) => this.listed.has(other)),
      initErrors: initErrors.length > 0 ? [...initErrors] : undefined,
      provider,
      customTimeouts: deleteTimeout && { delete: deleteTimeout },
      importID: record.importId,
      retainOnDelete: retain || undefined,
      deletedWith: deletedWith && this.listed.has(deletedWith) ? deletedWith : undefined,
      replacementTrigger: record.replacementTrigger,
      resourceHooks: record.hooks && hooksByType(record.hooks),
    });
  }

  private parentOf(urn: string): string {
    const parent = this.parents.get(urn);
    if (parent !== undefined) this.add(parent);
    return parent !== undefined && this.listed.has(parent) ? parent : this.root;
  }

  /** A second configuration under one URN is one that is being replaced. */
  private referenceTo(record: ObjectRecord): string {
    const { urn } = record.provider;
    const inputs = providerInputs(record.provider, this.settings.get(record) ?? {});
    const id = sha256(JSON.stringify(rewrite(inputs, (part) => (isSigned(part, "secret") ? null : part)))).slice(0, 32);
    const reference = `${urn}::${id}`;
    if (!this.references.has(reference)) {
      this.list(urn, { custom: true, delete: this.listed.has(urn) || undefined, id, inputs, outputs: inputs });
    }
    this.references.add(reference);
    return reference;
  }

  private list(urn: string, entry: Entry): void {
    this.entries.push({ urn, type: parseUrn(urn).type, ...entry });
    this.listed.add(urn);
  }
}

/** `__internal` describes the plugin. For a parameterized package, the other inputs describe the package. */
function providerInputs({ request, envVarMappings }: PluginRecord, settings: Bag): Bag {
  const { version, downloadUrl, checksums, parameterization } = request;
  const internal = {
    envVarMappings,
    pluginDownloadURL: downloadUrl,
    pluginChecksums: checksums && Object.fromEntries(checksums.map((each) => each.split(":"))),
    ...(parameterization && { name: pluginName(request), version, parameterization: parameterization.value }),
  };
  return JSON.parse(JSON.stringify({ ...settings, __internal: internal }));
}

function hooksByType(hooks: HookBinding): Bag {
  return Object.fromEntries(
    Object.entries(hooks).map(([moment, names]) => [moment.replace(/^./, (first) => first.toUpperCase()), names]),
  );
}
