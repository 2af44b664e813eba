// The JSON of `pulumi stack export`, as a state.

import { formatInstance } from "../../addresses/resource.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { encodeValue } from "../../state/decode.ts";
import { Fields } from "../../state/fields.ts";
import { State, type StateObject } from "../../state/state.ts";
import { sha256 } from "../../support/sha256.ts";
import { addressOf, providerAddress } from "../addresses.ts";
import {
  type Bag,
  bagOf,
  filterBag,
  hasPart,
  isBag,
  isSigned,
  keepSecrets,
  type Property,
  rewrite,
  secret,
  textOf,
} from "../properties/properties.ts";
import { attributesValue, internalsOf, listed, RESOURCE_SCHEMA } from "../provider/attributes.ts";
import { withoutDefaults } from "../provider/bridge-defaults.ts";
import { encodeRecord, type HookBinding, type PluginRecord, storable } from "../provider/record.ts";
import { BUILTIN_PLUGIN } from "../provider/request.ts";
import type { Passphrase, SecretsKey } from "../secrets/passphrase.ts";
import { hasHooks } from "../source/hooks.ts";
import { outputsOf } from "../source/outputs.ts";
import { defaultProviderUrn, requestFor } from "../source/requests.ts";
import { union } from "../source/resource-tree.ts";
import { PROVIDER_TYPE_PREFIX, parseUrn, providerUrn, STACK_TYPE, type StackName } from "../urn.ts";

const FORMAT_VERSIONS = [3, 4];
const SUMMARY = "Cannot adopt the stack";

export async function readStackExport(
  { name, data }: { readonly name: string; readonly data: Uint8Array },
  expected: StackName,
  passphrase: Passphrase,
): Promise<State> {
  const document = Fields.parse(data, name);
  if (!document.has("deployment") || !FORMAT_VERSIONS.includes(document.count("version"))) {
    fail(
      SUMMARY,
      `${name} is not what "pulumi stack export" writes, in version ${FORMAT_VERSIONS.join(" or ")} of its format.`,
    );
  }
  const deployment = document.object("deployment");
  if (deployment.objects("pending_operations").length > 0) {
    fail(SUMMARY, `${name} has operations that were interrupted. Settle them with "pulumi refresh", and export again.`);
  }
  const reader = new ExportReader(name, expected, await decrypterFor(deployment, name, passphrase));
  for (const resource of deployment.objects("resources")) reader.add(resource);
  return reader.state;
}

function bagIn(fields: Fields, name: string): Bag {
  return bagOf(JSON.parse(fields.text(name) ?? "{}"));
}

function hooksIn(resource: Fields): HookBinding | undefined {
  const given = resource.optionalObject("resourceHooks");
  const moments = given
    ?.names()
    .map((type) => [type.replace(/^./, (first) => first.toLowerCase()), given.strings(type)]);
  const hooks: HookBinding = Object.fromEntries(moments ?? []);
  return hasHooks(hooks) ? hooks : undefined;
}

function builtinRecord(stack: StackName): PluginRecord {
  const request = requestFor({ name: BUILTIN_PLUGIN });
  return { urn: defaultProviderUrn(stack, request), request, config: {} };
}

async function decrypterFor(deployment: Fields, name: string, passphrase: Passphrase): Promise<SecretsKey | undefined> {
  const isEncrypted = (part: Property): boolean => isSigned(part, "secret") && "ciphertext" in bagOf(part);
  if (!hasPart(JSON.parse(deployment.text("resources") ?? "[]"), isEncrypted)) return undefined;
  const provider = deployment.object("secrets_providers");
  const type = provider.string("type");
  if (type === "passphrase") return passphrase.unlock(provider.object("state").string("salt"), name);
  return fail(
    SUMMARY,
    `The secrets in ${name} are encrypted by the ${type} secrets provider. Export with --show-secrets.`,
  );
}

/** Takes resources in the order of the export, where each comes after those that it depends on. */
class ExportReader {
  readonly state = new State();
  /** By `URN::ID`, since a provider that is being replaced is there twice. */
  private readonly providers = new Map<string, PluginRecord>();
  /** By URN, what its users come to depend on. */
  private readonly dependencies = new Map<string, readonly string[]>();
  private readonly ancestors = new Map<string, readonly string[]>();

  constructor(
    private readonly name: string,
    private readonly expected: StackName,
    private readonly key: SecretsKey | undefined,
  ) {}

  add(resource: Fields): void {
    const text = resource.string("urn");
    const urn = parseUrn(text);
    this.checkStack(urn);
    const provider = resource.optionalString("provider") ?? "";
    const parent = resource.optionalString("parent") ?? "";
    if (parent && parseUrn(parent).type !== STACK_TYPE)
      this.ancestors.set(text, [parent, ...(this.ancestors.get(parent) ?? [])]);
    const tiedTo = [parent, resource.optionalString("deletedWith") ?? "", providerUrn(provider)];
    const used = [...resource.strings("dependencies"), ...tiedTo];
    const dependencies = union(used.map((each) => this.dependencies.get(each) ?? []));
    const isProvider = urn.type.startsWith(PROVIDER_TYPE_PREFIX);
    const isRemembered = hooksIn(resource) !== undefined || this.property(resource, "replacementTrigger") !== null;
    const isOwned = (resource.flag("custom") || isRemembered) && !resource.flag("external") && !resource.has("viewOf");
    // One whose replacement is pending has been deleted already.
    const isManaged = isOwned && !isProvider && !resource.flag("pendingReplacement");
    const own = isManaged ? [formatInstance(addressOf(urn))] : [];
    this.dependencies.set(text, union([this.dependencies.get(text) ?? [], dependencies, own]));

    if (urn.type === STACK_TYPE) {
      this.state.outputs = new Map(
        [...outputsOf(this.bag(resource, "outputs"))].filter(([, { value }]) => value.kind !== "null"),
      );
    } else if (isProvider)
      this.providers.set(`${text}::${resource.string("id")}`, providerRecord(text, this.bag(resource, "inputs")));
    else if (isManaged) this.put(this.object(resource, dependencies));
  }

  private put(object: StateObject): void {
    if (this.state.get(object))
      fail(SUMMARY, `In ${this.name}, two resources would both be ${formatInstance(object.address)}.`);
    this.state.put(object);
  }

  private object(resource: Fields, dependencies: readonly string[]): StateObject {
    const [urn, id] = [resource.string("urn"), resource.optionalString("id") ?? "component"];
    const provider = resource.flag("custom")
      ? (this.providers.get(resource.string("provider")) ?? resource.invalid("provider", "is not in the export"))
      : builtinRecord(this.expected);
    const inputs = this.bag(resource, "inputs");
    const outputs = resource.flag("custom") ? keepSecrets(this.bag(resource, "outputs"), inputs) : {};
    const options = { protect: resource.flag("protect"), retain: resource.flag("retainOnDelete") };
    const attributes = {
      id,
      inputs: listed(withoutDefaults(inputs)),
      outputs,
      initErrors: resource.strings("initErrors"),
    };
    const deleteTimeout = Number(bagIn(resource, "customTimeouts").delete) || undefined;
    const importId = resource.optionalString("importID");
    return {
      address: addressOf(parseUrn(urn)),
      deposed: resource.flag("delete") ? sha256(id).slice(0, 8) : undefined,
      ...encodeValue(attributesValue({ ...attributes, ...options }), RESOURCE_SCHEMA),
      provider: providerAddress(provider),
      private: encodeRecord({
        urn,
        provider,
        inputs,
        internals: internalsOf(outputs),
        deleteTimeout,
        importId,
        ancestors: this.ancestors.get(urn),
        deletedWith: resource.optionalString("deletedWith") || undefined,
        hooks: hooksIn(resource),
        replacementTrigger: this.property(resource, "replacementTrigger") ?? undefined,
        ...options,
      }),
      tainted: resource.flag("taint"),
      dependencies,
      createBeforeDestroy: false,
    };
  }

  /** A program that named its resources after another stack would replace them all. */
  private checkStack({ project, stack }: StackName): void {
    const { name, expected } = this;
    if (project !== expected.project)
      fail(SUMMARY, `${name} is of the project "${project}", and this is "${expected.project}".`);
    if (stack === expected.stack) return;
    fail(
      SUMMARY,
      `${name} is of the stack "${stack}", and the workspace is "${expected.stack}". Run "tufa workspace new ${stack}" first.`,
    );
  }

  private bag(resource: Fields, name: string): Bag {
    return bagOf(this.property(resource, name));
  }

  private property(resource: Fields, name: string): Property {
    const open = (part: Property): Property => {
      if (!isSigned(part, "secret")) return part;
      const { plaintext, ciphertext } = bagOf(part);
      const json = textOf(plaintext) ?? this.key?.decrypt(String(ciphertext), this.name) ?? "";
      try {
        return secret(rewrite(JSON.parse(json), open));
      } catch {
        return resource.invalid(name, "holds a secret that is not JSON");
      }
    };
    return rewrite(JSON.parse(resource.text(name) ?? "null"), open);
  }
}

/** For a parameterized package, the inputs describe the package, and `__internal` the plugin behind it. */
function providerRecord(urn: string, inputs: Bag): PluginRecord {
  const internal = bagOf(inputs.__internal);
  const name = parseUrn(urn).type.slice(PROVIDER_TYPE_PREFIX.length);
  const { parameterization: parameter } = internal;
  const isParameterized = typeof parameter === "string";
  const request = requestFor({
    name: textOf(internal.name) ?? name,
    version: textOf(isParameterized ? internal.version : inputs.version),
    downloadUrl: textOf(internal.pluginDownloadURL) ?? textOf(inputs.pluginDownloadURL),
    checksums: Object.entries(bagOf(internal.pluginChecksums)).map(([key, sum]) => ({
      key,
      value: Buffer.from(String(sum), "hex"),
    })),
    parameterization: isParameterized
      ? { name, version: textOf(inputs.version), value: Buffer.from(parameter, "base64") }
      : undefined,
  });
  const envVarMappings = isBag(internal.envVarMappings) ? internal.envVarMappings : undefined;
  return storable({ urn, request, envVarMappings, config: filterBag(inputs, (key) => key !== "__internal") });
}
