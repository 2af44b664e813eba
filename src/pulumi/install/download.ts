import { writeFile } from "node:fs/promises";
import path from "node:path";
import { fail, messageOf } from "../../diagnostics/diagnostic.ts";
import { extract } from "../../install/archive.ts";
import { moveIntoPlace, readOptionalText, withStaging } from "../../install/files.ts";
import { attempt, type Installation } from "../../install/installation.ts";
import { currentPlatform } from "../../install/providers/layout.ts";
import type { ProviderRequest } from "../../providers/provider.ts";
import { sha256 } from "../../support/sha256.ts";
import { describePlugin, pluginName } from "../provider/request.ts";
import { archiveRequest, downloadPlaces, type Release } from "./locations.ts";

/** Holds the SHA-256 of the archive that the folder was unpacked from. */
const RECEIPT = ".tufa-sha256";

export interface DownloadedPlugin {
  readonly dir: string;
  /** `PLATFORM:SHA256`, as in a request. */
  readonly checksum: string;
}

/**
 * Downloads a plugin into the data folder, unless the same archive is there already. Without checksums of its own, the
 * request is held to those `recorded` of earlier downloads.
 */
export async function downloadPlugin(
  installation: Installation,
  request: ProviderRequest,
  recorded: readonly string[],
): Promise<DownloadedPlugin> {
  const { version, downloadUrl } = request;
  const name = pluginName(request);
  if (!version) {
    fail(
      "Plugin not found",
      `The plugin ${name} is not installed, and the program names no version of it to download.`,
    );
  }
  const release = { name, version, platform: currentPlatform().replace("_", "-") };
  const expected = request.checksums ? requestedChecksum(request, release) : checksumFor(release, recorded);
  const root = path.join(installation.dataDir, "pulumi-plugins");
  const dir = path.join(
    root,
    `resource-${name}-v${version}${downloadUrl ? `-${sha256(downloadUrl).slice(0, 12)}` : ""}`,
  );
  const installed = (checksum: string): DownloadedPlugin => ({ dir, checksum: `${release.platform}:${checksum}` });
  const present = readOptionalText(path.join(dir, RECEIPT));
  if (present && present === (expected ?? present)) return installed(present);

  const task = { summary: "Failed to install plugin", goal: `install the plugin ${describePlugin(request)}` };
  return attempt(task, () =>
    withStaging(root, async (staging) => {
      const [archive, unpacked] = [path.join(staging, "archive"), path.join(staging, "plugin")];
      const checksum = await fetchArchive(installation, release, downloadUrl, archive);
      if (checksum !== (expected ?? checksum)) {
        const wish = request.checksums ? "was asked for" : "is recorded in the state";
        const detail = `The archive of ${describePlugin(request)} has the SHA-256 ${checksum}, and ${expected} ${wish}. It was not installed.`;
        fail("Plugin does not match its checksum", detail);
      }
      await extract(archive, "gzip", unpacked, installation.signal);
      await writeFile(path.join(unpacked, RECEIPT), checksum);
      await moveIntoPlace(unpacked, dir);
      return installed(checksum);
    }),
  );
}

function checksumFor({ platform }: Release, checksums: readonly string[] = []): string | undefined {
  return checksums.find((each) => each.startsWith(`${platform}:`))?.slice(platform.length + 1);
}

function requestedChecksum(request: ProviderRequest, release: Release): string {
  const detail = `The checksums for ${describePlugin(request)} have none for ${release.platform}.`;
  return checksumFor(release, request.checksums) ?? fail("Plugin does not match its checksum", detail);
}

/** Tries each place in turn, whatever the trouble with the one before. */
async function fetchArchive(
  installation: Installation,
  release: Release,
  url: string | undefined,
  file: string,
): Promise<string> {
  const problems: string[] = [];
  for (const place of downloadPlaces(installation.env, release, url)) {
    try {
      const request = await archiveRequest(installation, release, place);
      return await installation.http.download({ ...request, name: release.name }, file);
    } catch (cause) {
      if (installation.signal.aborted) throw cause;
      problems.push(messageOf(cause).replace(/\.$/, ""));
    }
  }
  throw new Error(problems.join("; then "));
}
