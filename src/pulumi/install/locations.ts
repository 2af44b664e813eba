// Where Pulumi's conventions put the archive of a plugin.

import type { Request } from "../../install/downloader.ts";
import type { Installation } from "../../install/installation.ts";
import { bagOf, type Property, textOf } from "../provider/properties.ts";

export interface Release {
  readonly name: string;
  readonly version: string;
  /** `linux-amd64` */
  readonly platform: string;
}

const archiveName = ({ name, version, platform }: Release): string =>
  encodeURIComponent(`pulumi-resource-${name}-v${version}-${platform}.tar.gz`);

/** The places to try, in order. */
export async function archiveRequests(
  installation: Installation,
  release: Release,
  downloadUrl: string | undefined,
): Promise<Request[]> {
  const { name, version, platform } = release;
  const inFolder = (folder: string): Request => ({ url: new URL(`${folder}/${archiveName(release)}`) });
  if (!downloadUrl) {
    const folders = [
      `https://github.com/pulumi/pulumi-${name}/releases/download/v${version}`,
      "https://get.pulumi.com/releases/plugins",
    ];
    return folders.map(inFolder);
  }
  const { protocol, host, pathname } = new URL(downloadUrl);
  const [owner, repository = `pulumi-${name}`] = pathname.split("/").filter(Boolean);
  if (protocol === "github:")
    return githubAssets(installation, release, `https://${host}/repos/${owner}/${repository}`);
  if (protocol === "gitlab:") {
    const folder = `https://${host}/api/v4/projects/${owner}/releases/v${version}/downloads`;
    return [{ ...inFolder(folder), authorization: bearer(installation.env.GITLAB_TOKEN) }];
  }
  if (protocol !== "https:" && protocol !== "http:")
    throw new Error(`Tufa does not download plugins from ${protocol}// addresses`);
  const [OS = "", ARCH = ""] = platform.split("-");
  const values: Readonly<Record<string, string>> = { NAME: name, VERSION: version, OS, ARCH };
  return [
    inFolder(downloadUrl.replace(/\$\{(NAME|VERSION|OS|ARCH)\}/g, (_, key) => encodeURIComponent(values[key] ?? ""))),
  ];
}

async function githubAssets({ http, env }: Installation, release: Release, repository: string): Promise<Request[]> {
  const authorization = bearer(env.GITHUB_TOKEN);
  const { body } = await http.get({ url: new URL(`${repository}/releases/tags/v${release.version}`), authorization });
  const description: Property = JSON.parse(body.toString());
  const { assets } = bagOf(description);
  return (Array.isArray(assets) ? assets : []).map(bagOf).flatMap(({ name, url }) => {
    const isWanted = encodeURIComponent(String(name)) === archiveName(release) && textOf(url);
    if (!isWanted) return [];
    const asset = new URL(String(url));
    return [
      {
        url: asset,
        accept: "application/octet-stream",
        authorization: repository.startsWith(`${asset.origin}/`) ? authorization : undefined,
      },
    ];
  });
}

function bearer(token: string | undefined): string | undefined {
  return token ? `Bearer ${token}` : undefined;
}
