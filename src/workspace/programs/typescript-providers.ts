import { existsSync } from "node:fs";
import path from "node:path";
import { allModules, type ModuleNode } from "../../config/module-node.ts";
import { diagnosticsIn } from "../../diagnostics/causes.ts";
import { fail, TufaError } from "../../diagnostics/diagnostic.ts";
import { formatPlace, type Range } from "../../diagnostics/range.ts";
import type { ProviderPackage, ProviderRequest } from "../../providers/provider.ts";
import { type TypeScriptPackage, typeScriptPackage } from "../../providers/typescript/package.ts";
import type { Context } from "../context.ts";
import * as api from "./authoring.ts";

interface Declaration {
  /** Relative to the root module. */
  readonly file: string;
  readonly parameter?: string;
  readonly range?: Range;
}

/** The provider written in TypeScript that the request names, or that the configuration declares under its source. */
export async function openTypeScriptProvider(
  context: Context,
  root: ModuleNode | undefined,
  request: ProviderRequest,
): Promise<ProviderPackage> {
  const { source, file, parameterization } = request;
  if (file !== undefined) return open(context, { file, parameter: parameterization?.value });
  const [first = departed(context, source), ...others] = root ? declarationsOf(root, source) : [];
  const opened = await open(context, first);
  // Each call of a remote module has a copy of its own, and copies are one provider.
  for (const other of others) {
    if (
      other.parameter === first.parameter &&
      (await (await open(context, other)).checksum()) === (await opened.checksum())
    )
      continue;
    const earlier = first.range ? ` at ${formatPlace(first.range)}` : "";
    const detail = `This and the different provider declared${earlier} would both be ${source} in state. Rename one's file or parameterization.`;
    fail("Two providers have one name", detail, other.range);
  }
  return opened;
}

/** Serves the provider to OpenTofu, Terraform or Tufa until it is closed. */
export async function serveTypeScriptProvider(
  context: Context,
  file: string,
  parameter?: string,
): Promise<{ reattach: string; close(): Promise<void> }> {
  const offer = await (await open(context, { file, parameter })).offer();
  const { serveProvider } = await import("../../providers/plugin/server.ts");
  const { reattach, close } = await serveProvider(offer);
  return { reattach: JSON.stringify({ [`hashicorp/${offer.name}`]: reattach }), close };
}

function declarationsOf(root: ModuleNode, source: string): Declaration[] {
  const distinct = new Map<string, Declaration>();
  for (const { dir, module } of allModules(root)) {
    for (const required of module.requiredProviders.values()) {
      if (required.source !== source || required.file === undefined) continue;
      const file = path.posix.join(dir, required.file);
      const key = JSON.stringify([file, required.parameter]);
      if (!distinct.has(key)) distinct.set(key, { ...required, file });
    }
  }
  return [...distinct.values()];
}

/** State may still hold objects of a provider that the configuration no longer declares. */
function departed({ dir }: Context, source: string): Declaration {
  const file = `${path.posix.basename(source)}.provider.ts`;
  if (existsSync(path.join(dir, file))) return { file };
  return fail(
    "Provider is not declared",
    `Nothing says which file is the provider ${source}. Keep it in required_providers until its objects are destroyed.`,
  );
}

async function open(
  { dir, env, onUserCode }: Context,
  { file, parameter, range }: Declaration,
): Promise<TypeScriptPackage> {
  try {
    return await typeScriptPackage({ file, dir, env, parameter, api, onUserCode });
  } catch (cause) {
    throw new TufaError(
      diagnosticsIn(cause).map((diagnostic) => ({ ...diagnostic, range: diagnostic.range ?? range })),
    );
  }
}
