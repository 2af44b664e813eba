import { type SettingNames, Settings, type Surroundings, settingsSchema } from "../backends/settings.ts";
import { rangeOfPath } from "../config/block-references.ts";
import type { ModuleNode } from "../config/declarations.ts";
import { decodeBlock } from "../config/decode-block.ts";
import { type Diagnostic, fail, TufaError, warning } from "../diagnostics/diagnostic.ts";
import { collecting } from "../diagnostics/problems.ts";
import { formatPlace, type Range } from "../diagnostics/range.ts";
import { evaluate } from "../expressions/evaluate.ts";
import { constantScope, type Scope } from "../expressions/scope.ts";
import type { Expression } from "../hcl/ast.ts";
import type { Block, Body } from "../hcl/body.ts";
import { parseJsonFile, parseNativeFile } from "../hcl/parse.ts";
import { didYouMean } from "../support/suggest.ts";
import { stringValue } from "../values/value.ts";
import { readEncryptionBlocks, type Target } from "./blocks.ts";
import type { Method } from "./envelope.ts";
import { type KeyProvider, type KeySource, keyProvider } from "./key-provider.ts";
import { HASH_FUNCTIONS, MAX_ITERATIONS, MAX_KEY_BYTES, pbkdf2Keys } from "./pbkdf2.ts";

const VARIABLE = "TF_ENCRYPTION";
const MIN_PASSPHRASE_BYTES = 16;
const MIN_ITERATIONS = 200_000;
const PBKDF2: SettingNames = {
  strings: ["passphrase", "chain", "hash_function"],
  numbers: ["iterations", "key_length", "salt_length"],
};

export type RootModule = Pick<ModuleNode, "module" | "staticScope">;

/** For each target that is configured, under its name: its method, and then its fallbacks. */
export type MethodsByTarget = ReadonlyMap<string, readonly Method[]>;

export async function configuredMethods(context: Surroundings, root?: RootModule): Promise<MethodsByTarget> {
  try {
    return await buildMethods({ ...context, report: (diagnostic) => context.report(unquoted(diagnostic)) }, root);
  } catch (cause) {
    throw cause instanceof TufaError ? new TufaError(cause.diagnostics.map(unquoted)) : cause;
  }
}

/** A range would have its line shown, and a line of the variable can hold a passphrase. */
function unquoted(diagnostic: Diagnostic): Diagnostic {
  const { range, detail } = diagnostic;
  if (range?.file.name !== VARIABLE) return diagnostic;
  return { ...diagnostic, range: undefined, detail: `${detail} (At ${formatPlace(range)}.)` };
}

async function buildMethods(context: Surroundings, root: RootModule | undefined): Promise<MethodsByTarget> {
  const layers = [...(root?.module.encryption ?? []).map((block) => block.body), ...environmentLayer(context)];
  const { declarations, targets } = collecting(context.report, (report) => readEncryptionBlocks(layers, report));
  const methods = new Methods(context, root?.staticScope ?? constantScope(), declarations);
  const byTarget = new Map<string, readonly Method[]>();
  for (const [name, target] of targets) byTarget.set(name, await methods.of(target));
  return byTarget;
}

function environmentLayer({ env }: Surroundings): Body[] {
  const text = env.TF_ENCRYPTION?.trim();
  if (!text) return [];
  const file = { name: VARIABLE, text };
  return [text.startsWith("{") ? parseJsonFile(file) : parseNativeFile(file)];
}

/** Turns declarations into methods and key providers, as targets come to name them. */
class Methods {
  private readonly scope: Scope;
  /** Undefined while one is being built, which shows a cycle. */
  private readonly providers = new Map<string, KeyProvider | undefined>();

  constructor(
    private readonly context: Surroundings,
    outer: Scope,
    private readonly declarations: ReadonlyMap<string, Block>,
  ) {
    // A method or key provider evaluates to its own address, which is also how JSON names one.
    this.scope = {
      lookup(reference) {
        const { root, steps } = reference;
        if (root !== "method" && root !== "key_provider") return outer.lookup(reference);
        const labels = steps.slice(0, 2);
        return { value: stringValue([root, ...labels].join(".")), consumed: labels.length };
      },
      function: (name) => outer.function(name),
      functionNames: () => outer.functionNames(),
    };
  }

  /** The main method, then the fallbacks. */
  async of(target: Target): Promise<Method[]> {
    const methods: Method[] = [];
    for (let link: Target | undefined = target; link; link = link.fallback) {
      const named = link.method ?? fail("Missing encryption method", 'This block needs a "method".', link.range);
      methods.push(await this.method(named));
    }
    const allowsPlain = methods.some((method) => method.kind === "unencrypted");
    if (allowsPlain && target.enforced.some((expression) => this.isTrue(expression))) {
      fail("Encryption is enforced", "An unencrypted method cannot be used here, even as a fallback.", target.range);
    }
    if (allowsPlain) {
      const detail = "It is meant for moving to or from encryption. Remove it once that is done.";
      this.context.report(warning("Unencrypted method configured", detail, target.range));
    }
    return methods;
  }

  private isTrue(expression: Expression): boolean {
    const value = evaluate(expression, this.scope);
    const text = value.kind === "bool" || value.kind === "string" ? String(value.value) : "";
    if (text !== "true" && text !== "false")
      fail("Invalid value", '"enforced" must be true or false.', expression.range);
    return text === "true";
  }

  private declared(kind: string, address: string, range: Range): Block {
    const block = this.declarations.get(address);
    if (block?.type === kind) return block;
    const candidates = [...this.declarations.keys()].filter((name) => name.startsWith(`${kind}.`));
    const detail = `This must name a ${kind} block, as ${kind}.TYPE.NAME.${didYouMean(address, candidates)}`;
    return fail(`Reference to an undeclared ${kind}`, detail, range);
  }

  private settings({ type, labels, body, range }: Block, names: SettingNames): Settings {
    const value = decodeBlock(body, settingsSchema(names), this.scope);
    if (value.hasUnknown) fail("Unknown encryption setting", "Each argument must be known before any plan.", range);
    const owner = [type, ...labels].join(".");
    // The line of an argument would show a passphrase, so errors point at the block's first line.
    return new Settings(value, this.context, { owner, locate: () => range });
  }

  private async method(expression: Expression): Promise<Method> {
    const value = evaluate(expression, this.scope);
    const block = this.declared("method", value.kind === "string" ? value.value : "", expression.range);
    const [type] = block.labels;
    if (type === "unencrypted") return { kind: type };
    if (type !== "aes_gcm") {
      fail("Unsupported encryption method", `Tufa has aes_gcm and unencrypted, but not "${type}".`, block.range);
    }
    const settings = this.settings(block, { strings: ["keys"], stringLists: ["aad"] });
    const keys = await this.provider(settings.required("keys"), rangeOfPath(block.body, ["keys"]));
    const bytes = settings.strings("aad")?.map(Number);
    if (bytes?.some((byte) => byte !== (byte & 0xff))) settings.invalid("aad", "must list numbers from 0 to 255");
    return { kind: type, keys, additionalData: bytes && Buffer.from(bytes) };
  }

  private async provider(address: string, range: Range): Promise<KeyProvider> {
    const block = this.declared("key_provider", address, range);
    if (this.providers.has(address)) {
      return this.providers.get(address) ?? fail("Cycle of key providers", `${address} depends on itself.`, range);
    }
    this.providers.set(address, undefined);
    const { names, build } = await this.kindOf(block);
    const settings = this.settings(block, {
      ...names,
      strings: [...(names.strings ?? []), "encrypted_metadata_alias"],
    });
    const name = settings.string("encrypted_metadata_alias") ?? address;
    const provider = keyProvider(name, await build(settings));
    this.providers.set(address, provider);
    return provider;
  }

  private async kindOf(block: Block): Promise<{ names: SettingNames; build(settings: Settings): Promise<KeySource> }> {
    const [type] = block.labels;
    if (type === "pbkdf2") return { names: PBKDF2, build: (settings) => this.pbkdf2(settings, block.range) };
    if (type === "aws_kms") return (await import("./aws-kms.ts")).kmsKeys;
    return fail("Unsupported key provider", `Tufa has pbkdf2 and aws_kms, but not "${type}".`, block.range);
  }

  private async pbkdf2(settings: Settings, range: Range): Promise<KeySource> {
    settings.exclusive("passphrase", "chain");
    const chain = settings.string("chain");
    const secret = chain ? await this.provider(chain, range) : settings.required("passphrase");
    if (typeof secret === "string" && Buffer.byteLength(secret) < MIN_PASSPHRASE_BYTES) {
      settings.invalid("passphrase", `must have at least ${MIN_PASSPHRASE_BYTES} characters`);
    }
    const hashFunction = settings.string("hash_function") ?? "sha512";
    if (!HASH_FUNCTIONS.includes(hashFunction))
      settings.invalid("hash_function", `must be ${HASH_FUNCTIONS.join(" or ")}`);
    const within = (name: string, usual: number, least: number, most: number): number => {
      const count = settings.count(name) ?? usual;
      return count >= least && count <= most ? count : settings.invalid(name, `must be from ${least} to ${most}`);
    };
    return pbkdf2Keys({
      secret,
      hashFunction,
      iterations: within("iterations", 600_000, MIN_ITERATIONS, MAX_ITERATIONS),
      keyLength: within("key_length", 32, 1, MAX_KEY_BYTES),
      saltLength: within("salt_length", 32, 1, MAX_KEY_BYTES),
    });
  }
}
