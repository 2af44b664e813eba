// The kinds of source besides HCL. The code of each loads only for a folder that has such a program or provider.

import { isPulumiProvider, isTypeScriptProvider } from "../../addresses/provider-source.ts";
import type { ModuleNode } from "../../config/module-node.ts";
import { firstProgram, type ProgramKind } from "../../config/program.ts";
import type { SourceKind } from "./source-kind.ts";

const KINDS: Readonly<Record<ProgramKind, { ownsProvider(source: string): boolean; load(): Promise<SourceKind> }>> = {
  typescript: {
    ownsProvider: isTypeScriptProvider,
    load: async () => (await import("./typescript-programs.ts")).typeScriptKind,
  },
  pulumi: { ownsProvider: isPulumiProvider, load: async () => (await import("./pulumi-programs.ts")).pulumiKind },
};

export function sourceKind(kind: ProgramKind): Promise<SourceKind> {
  return KINDS[kind].load();
}

/** Undefined for a plugin. */
export function providerKind(source: string): Promise<SourceKind> | undefined {
  return Object.values(KINDS)
    .find(({ ownsProvider }) => ownsProvider(source))
    ?.load();
}

/** Undefined for a tree that is HCL throughout. */
export async function sourceKindOf(root: ModuleNode): Promise<SourceKind | undefined> {
  const program = firstProgram(root);
  return program && sourceKind(program.kind);
}
