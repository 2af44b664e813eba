import type { Version } from "../../addresses/version.ts";
import { stringsMember } from "../../support/untrusted-json.ts";
import type { Download } from "../downloader.ts";
import type { ProviderRelease } from "../events.ts";

/** A place that has provider packages: a registry, a mirror, or several of those. */
export interface ProviderOrigin {
  /** Asking it costs no request. */
  readonly isLocal?: boolean;
  /** It is the provider's own registry. */
  readonly isRegistry?: boolean;
  /** It has OpenTofu's builds, under their own address, of a provider that goes by Terraform's. */
  readonly isSubstitute?: boolean;
  /** For messages. */
  describe(source: string): string;
  /** Undefined if it does not know the provider. */
  versions(source: string): Promise<readonly Version[] | undefined>;
  /** Undefined if it has no such package. */
  find(release: ProviderRelease, platform: string): Promise<Offer | undefined>;
}

/** Where one package is, and what its origin says about it. */
export interface Offer {
  readonly location:
    | { readonly kind: "directory" | "archive"; readonly path: string }
    | ({ readonly kind: "url" } & Omit<Download, "name">);
  /** If there are any, the package must match one. */
  readonly hashes: readonly string[];
  /** The checksums of all platforms' packages, where the origin can be trusted for them. */
  readonly releaseHashes?: readonly string[];
  /** Of the archive in bytes, if the origin says. */
  readonly size?: number;
  /** A signature vouches for `hashes`. */
  readonly isSigned?: boolean;
  /** How the package is authenticated, in a few words. */
  readonly trust: string;
}

/** The `hashes` of a package in a server's answer, as far as they are fit for a lock file. */
export function listedHashes(entry: unknown): string[] {
  return stringsMember(entry, "hashes").filter(isChecksum);
}

export function isChecksum(text: string): boolean {
  return /^(?:h1:[A-Za-z0-9+/]{43}=|zh:[0-9a-f]{64})$/.test(text);
}
