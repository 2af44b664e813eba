import { tryParseVersion } from "../../addresses/version.ts";
import { onceEach } from "../../support/memoize.ts";
import { listMember, member, stringMember } from "../../support/untrusted-json.ts";
import { repositoryFor } from "../cli-config/oci.ts";
import { unlessNotFound } from "../downloader.ts";
import type { Installation } from "../installation.ts";
import type { ProviderOrigin } from "../providers/origin.ts";
import { IMAGE_INDEX, OciRepository } from "./repository.ts";

const RELEASE = "application/vnd.opentofu.provider";
const PACKAGE = "application/vnd.opentofu.provider-target";

/** A repository for each provider, whose tags are its versions, with "_" for "+". Each tag is an index of platforms. */
export function ociMirror(installation: Installation, template: string, retries?: number): ProviderOrigin {
  const open = onceEach(async (source) => new OciRepository(installation, repositoryFor(template, source)));
  return {
    describe: (source) => `the OCI repository ${repositoryFor(template, source)}`,
    async versions(source) {
      const tags = await (await open(source)).tags().catch(unlessNotFound);
      return tags?.filter(isVersionTag).flatMap((tag) => tryParseVersion(tag.replace("_", "+")) ?? []);
    },
    async find({ source, version }, platform) {
      const repository = await open(source);
      const index = await repository.manifest(version.replace("+", "_"), IMAGE_INDEX, RELEASE).catch(unlessNotFound);
      const entry = listMember(index, "manifests").find((each) => isPackageFor(each, platform));
      if (!entry) return undefined;
      const { request, sha256 } = await repository.archive(stringMember(entry, "digest") ?? "", PACKAGE);
      return { location: { kind: "url", ...request, retries }, hashes: [`zh:${sha256}`], trust: "verified checksum" };
    },
  };
}

/** A tag such as "v1" or "1.2" could not be found again from the version that it reads as. */
function isVersionTag(tag: string): boolean {
  return /^\d+\.\d+\.\d+/.test(tag);
}

function isPackageFor(entry: unknown, platform: string): boolean {
  const given = member(entry, "platform");
  const isPackage = stringMember(entry, "artifactType") === PACKAGE;
  return isPackage && `${stringMember(given, "os")}_${stringMember(given, "architecture")}` === platform;
}
