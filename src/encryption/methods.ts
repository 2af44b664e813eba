import { type SettingNames, Settings, type Surroundings, settingsSchema } from "../backends/settings.ts";
import { rangeOfPath } from "../config/block-references.ts";
import { decodeBlock } from "../config/decode-block.ts";
import type { ModuleNode } from "../config/module-node.ts";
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
import { type EncryptionTarget, readEncryptionBlocks } from "./blocks.ts";
import { type KeyProvider, keyProvider } from "./key-provider.ts";
import type { EncryptionMethod } from "./method.ts";
import { loadKeyProviderType, loadMethodType } from "./registry.ts";

const VARIABLE = "TF_ENCRYPTION";

export type RootModule = Pick<ModuleNode, "module" | "staticScope">;

/** For each target that is configured, under its name: its method, and then its fallbacks. */
export type MethodsByTarget = ReadonlyMap<string, readonly EncryptionMethod[]>;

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
  const byTarget = new Map<string, readonly EncryptionMethod[]>();
  for (const [name, target] of targets) byTarget.set(name, await methods.of(target));
  return byTarget;
}

function environmentLayer({ env }: Surroundings): Body[] {
  const text = env.TF_ENCRYPTION?.trim();
  if (!text) return [];
  const file = { name: VARIABLE, text, isPrivate: true };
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
  async of(target: EncryptionTarget): Promise<EncryptionMethod[]> {
    const methods: EncryptionMethod[] = [];
    for (let link: EncryptionTarget | undefined = target; link; link = link.fallback) {
      const named = link.method ?? fail("Missing encryption method", 'This block needs a "method".', link.range);
      methods.push(await this.method(named));
    }
    const allowsPlain = methods.some((method) => !method.algorithm);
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

  /** `common` is the argument that every block of its kind takes. */
  private settings({ type, labels, body, range }: Block, own: SettingNames, common: string): Settings {
    const names = { ...own, strings: [...(own.strings ?? []), common] };
    const value = decodeBlock(body, settingsSchema(names), this.scope);
    if (value.hasUnknown) fail("Unknown encryption setting", "Each argument must be known before any plan.", range);
    const owner = [type, ...labels].join(".");
    // The line of an argument would show a passphrase, so errors point at the block's first line.
    return new Settings(value, this.context, { owner, locate: () => range });
  }

  private async method(expression: Expression): Promise<EncryptionMethod> {
    const value = evaluate(expression, this.scope);
    const block = this.declared("method", value.kind === "string" ? value.value : "", expression.range);
    const type = await loadMethodType(block);
    if (!type) return {};
    const settings = this.settings(block, type.names, "keys");
    const algorithm = type.build(settings);
    return { algorithm, keys: settings.has("keys") ? await this.providerIn(block, settings, "keys") : undefined };
  }

  private providerIn(block: Block, settings: Settings, argument: string): Promise<KeyProvider> {
    return this.provider(settings.required(argument), rangeOfPath(block.body, [argument]));
  }

  private async provider(address: string, range: Range): Promise<KeyProvider> {
    const block = this.declared("key_provider", address, range);
    if (this.providers.has(address)) {
      return this.providers.get(address) ?? fail("Cycle of key providers", `${address} depends on itself.`, range);
    }
    this.providers.set(address, undefined);
    const type = await loadKeyProviderType(block);
    const settings = this.settings(block, type.names, "encrypted_metadata_alias");
    const source = await type.build(settings, (argument) => this.providerIn(block, settings, argument));
    const provider = keyProvider(settings.string("encrypted_metadata_alias") ?? address, source);
    this.providers.set(address, provider);
    return provider;
  }
}
