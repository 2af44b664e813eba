// Where Pulumi's conventions put the archive of a plugin.

import { RE2JS } from "re2js";
import type { Request } from "../../install/downloader.ts";
import type { Installation } from "../../install/installation.ts";
import type { Environment } from "../../support/environment.ts";
import { bagOf, type Property, textOf } from "../properties/properties.ts";

export interface Release {
  readonly name: string;
  readonly version: string;
  /** `linux-amd64` */
  readonly platform: string;
}

const archiveName = ({ name, version, platform }: Release): string =>
  encodeURIComponent(`pulumi-resource-${name}-v${version}-${platform}.tar.gz`);

const OVERRIDES = "PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES";

/** The download URLs to try, in order. */
export function downloadPlaces(
  env: Environment,
  { name, version }: Release,
  downloadUrl: string | undefined,
): string[] {
  const override = (url: string): string | undefined => overrideOf(url, env[OVERRIDES] ?? "");
  // Overrides know Pulumi's own releases by this address. Their archives can be had without GitHub's API and its limits.
  const first = override(downloadUrl ?? `github://api.github.com/pulumi/pulumi-${name}`) ?? downloadUrl;
  if (first) return [first];
  const fallback = "https://get.pulumi.com/releases/plugins";
  return [`https://github.com/pulumi/pulumi-${name}/releases/download/v${version}`, override(fallback) ?? fallback];
}

/** `overrides` is `REGEXP=URL,…`. The first that matches replaces the whole URL, and may refer to its groups. */
function overrideOf(url: string, overrides: string): string | undefined {
  for (const pair of overrides.split(",").filter(Boolean)) {
    const [pattern, replacement, ...rest] = pair.split("=");
    if (!pattern || !replacement || rest.length > 0) throw new Error(`${OVERRIDES} is not a list of REGEXP=URL`);
    const matcher = RE2JS.compile(pattern).matcher(url);
    if (!matcher.find()) continue;
    const groups = new Map(Object.entries(matcher.getNamedGroups()));
    return replacement.replace(/\$(\d)|\$\{(\w+)\}/g, (whole, index: string | undefined, name: string) => {
      if (index === undefined) return groups.has(name) ? (groups.get(name) ?? "") : whole;
      return Number(index) > matcher.groupCount() ? whole : (matcher.group(Number(index)) ?? "");
    });
  }
  return undefined;
}

export async function archiveRequest(
  installation: Installation,
  release: Release,
  downloadUrl: string,
): Promise<Request> {
  const { name, version, platform } = release;
  const inFolder = (folder: string): Request => ({
    url: new URL(`${folder.replace(/\/$/, "")}/${archiveName(release)}`),
  });
  const { protocol, host, pathname } = new URL(downloadUrl);
  const [owner, repository = `pulumi-${name}`] = pathname.split("/").filter(Boolean);
  if (protocol === "github:") return githubAsset(installation, release, `https://${host}/repos/${owner}/${repository}`);
  if (protocol === "gitlab:") {
    const folder = `https://${host}/api/v4/projects/${owner}/releases/v${version}/downloads`;
    return { ...inFolder(folder), authorization: bearer(installation.env.GITLAB_TOKEN) };
  }
  if (protocol !== "https:" && protocol !== "http:")
    throw new Error(`Tufa does not download plugins from ${protocol}// addresses`);
  const [OS = "", ARCH = ""] = platform.split("-");
  const values: Readonly<Record<string, string>> = { NAME: name, VERSION: version, OS, ARCH };
  return inFolder(
    downloadUrl.replace(/\$\{(NAME|VERSION|OS|ARCH)\}/g, (_, key) => encodeURIComponent(values[key] ?? "")),
  );
}

async function githubAsset({ http, env }: Installation, release: Release, repository: string): Promise<Request> {
  const authorization = bearer(env.GITHUB_TOKEN);
  const { body } = await http.get({ url: new URL(`${repository}/releases/tags/v${release.version}`), authorization });
  const description: Property = JSON.parse(body.toString());
  const { assets } = bagOf(description);
  const asset = (Array.isArray(assets) ? assets : [])
    .map(bagOf)
    .find(({ name, url }) => encodeURIComponent(String(name)) === archiveName(release) && textOf(url));
  if (!asset) throw new Error("its release has no archive for this platform");
  const url = new URL(String(asset.url));
  const isOwn = repository.startsWith(`${url.origin}/`);
  return { url, accept: "application/octet-stream", authorization: isOwn ? authorization : undefined };
}

function bearer(token: string | undefined): string | undefined {
  return token ? `Bearer ${token}` : undefined;
}
