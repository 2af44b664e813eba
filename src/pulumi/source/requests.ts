// From what a program says of a package to the request for its plugin.

import { formatVersion, parseVersion } from "../../addresses/version.ts";
import type { ProviderRequest } from "../../providers/provider.ts";
import { defaultProviderName } from "../../providers/request-name.ts";
import type { Decoded } from "../../providers/rpc/protobuf.ts";
import { DYNAMIC_PLUGIN, packageName, pluginSource } from "../provider/request.ts";
import { formatUrn, PROVIDER_TYPE_PREFIX, type StackName } from "../urn.ts";
import type { REGISTER_PACKAGE } from "./messages.ts";

export type PackageSpec = Decoded<typeof REGISTER_PACKAGE.request>;

export function requestFor({
  name = "",
  version,
  downloadUrl,
  checksums = [],
  parameterization,
}: PackageSpec): ProviderRequest {
  const source = pluginSource(name);
  if (name === DYNAMIC_PLUGIN) return { source };
  const sums = checksums.map(({ key, value = [] }) => `${key}:${Buffer.from(value).toString("hex")}`).sort();
  return {
    source,
    version: version ? checkedVersion(version) : undefined,
    downloadUrl: downloadUrl?.replace(/\/$/, "") || undefined,
    checksums: sums.length > 0 ? sums : undefined,
    parameterization: parameterization && {
      name: parameterization.name ?? "",
      version: checkedVersion(parameterization.version ?? ""),
      value: Buffer.from(parameterization.value ?? []).toString("base64"),
    },
  };
}

function checkedVersion(text: string): string {
  return formatVersion(parseVersion(text));
}

export function defaultProviderUrn(stack: StackName, request: ProviderRequest): string {
  const type = PROVIDER_TYPE_PREFIX + packageName(request);
  return formatUrn({ ...stack, parents: [], type, name: defaultProviderName(request) });
}
