// What a request is called. These are for display, and two requests can have the same.
import { splitProviderSource } from "../addresses/provider-source.ts";
import type { ProviderRequest } from "./provider.ts";

/** The name of the request's default provider: `default`, `default_1_4_0`. */
export function defaultProviderName({ version, downloadUrl, parameterization }: ProviderRequest): string {
  const release = (parameterization?.version ?? version)?.replaceAll(/[.+-]/g, "_");
  const segments = downloadUrl?.split("/").filter((segment) => segment !== "");
  const place = segments?.map((segment) =>
    Buffer.from(segment)
      .toString("latin1")
      .replaceAll(/[^\w.-]/g, "_"),
  );
  return ["default", release, place?.join("/")].filter(Boolean).join("_");
}

/** `pkg`, `pkg-1.4.0`, `pkg-1.4.0-https://example.com/p`. */
export function requestKey({ source, version, downloadUrl, parameterization }: ProviderRequest): string {
  const name = parameterization?.name ?? splitProviderSource(source).type;
  return [name, parameterization?.version ?? version, downloadUrl?.replace(/\/$/, "")].filter(Boolean).join("-");
}

/** Equal only for equal requests. */
export function requestIdentity({
  source,
  version,
  file,
  downloadUrl,
  checksums,
  parameterization,
}: ProviderRequest): string {
  const parameter = parameterization && [parameterization.name, parameterization.version, parameterization.value];
  return JSON.stringify([source, version, file, downloadUrl, checksums, parameter]);
}
