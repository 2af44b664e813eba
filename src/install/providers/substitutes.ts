// In Terraform's folder, OpenTofu's build of a release stands in where no package of Terraform's is at hand. It is
// kept under its own address, so that Terraform never finds it in the working directory or in a shared cache.

import { TERRAFORM, twinSource } from "../../addresses/dialect.ts";
import type { ProviderRelease } from "../events.ts";
import { type Installation, impliedRegistry } from "../installation.ts";
import type { ProviderOrigin } from "./origin.ts";
import type { Origins } from "./origins.ts";
import type { Requirements } from "./requirements.ts";

/** Puts OpenTofu's registry in the place of Terraform's, for each provider whose sources do not name Terraform's. */
export function withSubstitutes(installation: Installation, origins: Origins, requirements: Requirements): Origins {
  if (installation.dialect.registry === impliedRegistry(installation)) return origins;
  return (source) => {
    const configured = origins(source);
    const twin = source.startsWith(`${TERRAFORM.registry}/`) && twinSource(source);
    if (!twin || requirements.get(source)?.some(({ namesRegistry }) => namesRegistry)) return configured;
    // The registry comes first because it can show a signature, and a folder cannot.
    const others = [
      ...configured.filter(({ isRegistry }) => isRegistry),
      ...origins(twin).filter(({ isLocal }) => isLocal),
    ];
    return [...configured.filter(({ isRegistry }) => !isRegistry), ...others.map((origin) => substitute(origin, twin))];
  };
}

function substitute(origin: ProviderOrigin, twin: string): ProviderOrigin {
  return {
    isLocal: origin.isLocal,
    isSubstitute: true,
    describe: () => origin.describe(twin),
    versions: () => origin.versions(twin),
    find: (release, platform) => origin.find({ ...release, source: twin }, platform),
  };
}

/** Whether to turn to the substitutes: there are some, and none of the other origins has the package. */
export async function needsSubstitute(
  origins: readonly ProviderOrigin[],
  release: ProviderRelease,
  platform: string,
): Promise<boolean> {
  if (!origins.some(({ isSubstitute }) => isSubstitute)) return false;
  for (const origin of origins) {
    if (!origin.isSubstitute && (await origin.find(release, platform))) return false;
  }
  return true;
}
