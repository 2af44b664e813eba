import path from "node:path";
import { fail } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import { normalizeHostname } from "./hostname.ts";
import { DEFAULT_REGISTRY } from "./provider.ts";

/** A folder in the caller's own package. The path is clean and starts with `./` or `../`. */
export interface LocalSource {
  readonly kind: "local";
  readonly path: string;
}

export interface RegistrySource {
  readonly kind: "registry";
  readonly hostname: string;
  /** The source as written has the host name in it. */
  readonly namesRegistry: boolean;
  readonly namespace: string;
  readonly name: string;
  readonly system: string;
  /** Empty for the package's top folder. */
  readonly subdir: string;
}

export interface RemoteSource {
  readonly kind: "remote";
  /** `[GETTER::]URL`, with shorthands expanded. */
  readonly package: string;
  readonly subdir: string;
}

export type ModuleSource = LocalSource | RegistrySource | RemoteSource;

const SUMMARY = "Invalid module source address";
const REGISTRY_NAME = /^[0-9A-Za-z](?:[0-9A-Za-z_-]{0,62}[0-9A-Za-z])?$/;

export function parseModuleSource(text: string, range?: Range, registry = DEFAULT_REGISTRY): ModuleSource {
  if (/^\.\.?[/\\]/.test(text)) {
    const cleaned = cleanPath(text.replaceAll("\\", "/"));
    return { kind: "local", path: cleaned.startsWith("../") ? cleaned : `./${cleaned}` };
  }
  const [address, subdir] = splitSubdir(text);
  if (subdir === ".." || subdir.startsWith("../")) {
    fail(SUMMARY, `The subdirectory ${JSON.stringify(subdir)} is outside the module's package.`, range);
  }
  return parseRegistrySource(address, subdir, registry) ?? parseRemoteSource(address, subdir, range);
}

/** The canonical address, as `.terraform/modules/modules.json` records it. */
export function formatModuleSource(source: ModuleSource): string {
  if (source.kind === "local") return source.path;
  const subdir = source.subdir && `//${source.subdir}`;
  if (source.kind === "registry") return formatRegistryPackage(source) + subdir;
  const [base, query] = splitQuery(source.package);
  return base + subdir + query;
}

export function formatRegistryPackage(source: RegistrySource): string {
  return [source.hostname, source.namespace, source.name, source.system].join("/");
}

/** Takes `git::` and the like off the front of a package's address. */
export function splitGetter(address: string): [getter: string | undefined, url: string] {
  const match = /^([A-Za-z0-9]+)::(.+)$/s.exec(address);
  return [match?.[1], match?.[2] ?? address];
}

/** Takes `//SUBDIR` out of an address, leaving its query in place. */
function splitSubdir(text: string): [address: string, subdir: string] {
  const [base, query] = splitQuery(text);
  const scheme = base.indexOf("://");
  const separator = base.indexOf("//", scheme < 0 ? 0 : scheme + 3);
  if (separator < 0) return [text, ""];
  const subdir = base.slice(separator + 2);
  return [base.slice(0, separator) + query, subdir && cleanPath(subdir)];
}

function splitQuery(text: string): [base: string, query: string] {
  const mark = text.indexOf("?");
  return mark < 0 ? [text, ""] : [text.slice(0, mark), text.slice(mark)];
}

function cleanPath(text: string): string {
  return path.posix.normalize(text).replace(/(?<=.)\/$/, "");
}

function parseRegistrySource(address: string, subdir: string, registry: string): RegistrySource | undefined {
  const parts = address.split("/");
  if (parts.length !== 3 && parts.length !== 4) return undefined;
  const [system = "", name = "", namespace = "", hostText = registry] = parts.reverse();
  const hostname = normalizeHostname(hostText);
  if (!hostname?.includes(".") || hostname === "github.com" || hostname === "bitbucket.org") return undefined;
  if (!REGISTRY_NAME.test(namespace) || !REGISTRY_NAME.test(name) || !/^[0-9a-z]{1,64}$/.test(system)) return undefined;
  return { kind: "registry", hostname, namesRegistry: parts.length === 4, namespace, name, system, subdir };
}

function parseRemoteSource(address: string, subdir: string, range: Range | undefined): RemoteSource {
  const [getter, rest] = splitGetter(address);
  if (/^[A-Za-z][A-Za-z0-9+.-]+:/.test(rest)) return { kind: "remote", package: address, subdir };
  const expanded = expandShorthand(rest, range);
  const [impliedGetter, url] = splitGetter(expanded);
  const [base, impliedSubdir] = splitSubdir(url);
  const chosen = getter ?? impliedGetter;
  return {
    kind: "remote",
    package: chosen ? `${chosen}::${base}` : base,
    subdir: impliedSubdir ? path.posix.join(impliedSubdir, subdir) : subdir,
  };
}

function expandShorthand(text: string, range: Range | undefined): string {
  const [base, query] = splitQuery(text);
  const [host = "", ...steps] = base.split("/");
  const withGitSuffix = (name: string): string => (name.endsWith(".git") ? name : `${name}.git`);

  if (host === "github.com") {
    if (steps.length < 2) fail(SUMMARY, "A GitHub address has the form github.com/OWNER/REPOSITORY.", range);
    const subdir = steps.length > 2 ? `//${steps.slice(2).join("/")}` : "";
    return `git::https://github.com/${withGitSuffix(steps.slice(0, 2).join("/"))}${subdir}${query}`;
  }
  const scp = /^git@([^:]+):\/?(.+)$/.exec(base);
  if (scp) {
    const parameters = new URLSearchParams(query);
    parameters.sort();
    return `git::ssh://git@${scp[1]}/${scp[2]}${query && `?${parameters}`}`;
  }
  if (host === "bitbucket.org" && steps.length > 0) return `git::https://${withGitSuffix(base)}${query}`;
  if (host.endsWith("googleapis.com") && steps.length >= 4) {
    return `gcs::https://www.googleapis.com/storage/${steps.slice(1).join("/")}${query}`;
  }
  if (host.endsWith(".amazonaws.com")) return `s3::https://${s3Location(host, range)}/${steps.join("/")}${query}`;
  if (path.isAbsolute(text)) return `file://${text.replaceAll(path.sep, "/")}`;
  return fail(
    SUMMARY,
    `${JSON.stringify(text)} is neither a registry address (NAMESPACE/NAME/SYSTEM) nor a URL. ` +
      `For a folder beside this module, write ${JSON.stringify(`./${text}`)}.`,
    range,
  );
}

/** An S3 host in path style: the endpoint, then the bucket if the host named one. */
function s3Location(host: string, range: Range | undefined): string {
  const labels = host.split(".").slice(0, -2);
  const [bucket, service, region] = labels;
  if (labels.length === 1) return host;
  if (labels.length === 2) return `${service}.amazonaws.com/${bucket}`;
  if (labels.length === 3 && service === "s3") return `s3.${region}.amazonaws.com/${bucket}`;
  return fail(SUMMARY, `${JSON.stringify(host)} is not the host of an S3 bucket.`, range);
}
