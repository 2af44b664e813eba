import { fail, TufaError } from "../../diagnostics/diagnostic.ts";
import { loadTypeScript, type TypeScriptFile, type UserCode } from "../../loader/load.ts";
import type { Environment } from "../../support/environment.ts";
import type { Provider, ProviderPackage } from "../provider.ts";
import type { ProviderSchema } from "../schema.ts";
import { type CompiledProvider, compileProvider } from "./compile.ts";
import { TypeScriptProvider } from "./provider.ts";

export interface TypeScriptOptions extends TypeScriptFile {
  readonly env: Environment;
  /** The value to give the provider's `parameterize`. */
  readonly parameter?: string;
  readonly onUserCode?: (code: UserCode) => void;
}

export interface TypeScriptPackage extends ProviderPackage {
  /** What it takes to serve it. `name` is the one that the provider gives itself. */
  offer(): Promise<{ name: string; schema: ProviderSchema; start(): Provider }>;
}

/** A provider written in TypeScript, run in this process. Its file is compiled here, and runs when first needed. */
export async function typeScriptPackage(options: TypeScriptOptions): Promise<TypeScriptPackage> {
  const code = await loadTypeScript(options);
  options.onUserCode?.(code);
  let compiling: Promise<CompiledProvider> | undefined;
  const definition = (): Promise<CompiledProvider> => (compiling ??= define(code, options));
  const start = (compiled: CompiledProvider): Provider => new TypeScriptProvider(compiled, { ...options, code });
  return {
    async offer() {
      const compiled = await definition();
      return { name: compiled.name, schema: compiled.schema, start: () => start(compiled) };
    },
    schema: async () => (await definition()).schema,
    start: async () => start(await definition()),
    checksum: async () => `ts:${code.hash}`,
    close: async () => undefined,
  };
}

async function define(code: UserCode, { file, parameter }: TypeScriptOptions): Promise<CompiledProvider> {
  const { default: exported } = await code.evaluate();
  if (exported === undefined)
    fail("Invalid provider definition", `${file} must end in "export default defineProvider({ ... })".`);
  const provider = compileProvider(file, exported);
  if (parameter === undefined) return provider;
  if (!provider.parameterize) fail("Provider takes no parameterization", `${file} has no "parameterize" function.`);
  let parameterized: unknown;
  try {
    parameterized = await code.settle(provider.parameterize(parameter));
  } catch (cause) {
    throw new TufaError([code.explain("Provider refused its parameterization", cause)]);
  }
  return compileProvider(file, parameterized);
}
