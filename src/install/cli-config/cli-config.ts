import path from "node:path";
import { OPENTOFU } from "../../addresses/dialect.ts";
import { normalizeHostname } from "../../addresses/hostname.ts";
import type { Report } from "../../diagnostics/diagnostic.ts";
import type { Environment } from "../../support/environment.ts";
import { readOptionalText } from "../files.ts";
import { cliConfigFiles } from "./locations.ts";
import { decodeOciSettings, type OciSettings } from "./oci.ts";
import { decodeProviderInstallation, type ProviderInstallation } from "./provider-installation.ts";
import { CliBlock } from "./settings.ts";
import { parseCliConfig } from "./syntax.ts";

/** The CLI configuration files, merged, with the environment variables that override them applied. */
export interface CliConfig {
  readonly providerInstallation?: ProviderInstallation;
  readonly pluginCacheDir?: string;
  /** A cached package may be used although no checksum is locked for it. */
  readonly trustPluginCache: boolean;
  /** By host name. */
  readonly tokens: ReadonlyMap<string, string>;
  /** By host name: the file that has its `credentials` block. */
  readonly tokenFiles: ReadonlyMap<string, string>;
  readonly credentialsHelper?: { readonly name: string; readonly args: readonly string[] };
  /** What `host` blocks give in place of discovery: by host name, each service's URL. */
  readonly hostServices: ReadonlyMap<string, Readonly<Record<string, string>>>;
  readonly oci: OciSettings;
  readonly registryRetries: number;
  readonly registryTimeoutMs: number;
  readonly downloadRetries: number;
}

/** Relative paths start from `baseDir`, the folder where the user stood. */
export function loadCliConfig(env: Environment, baseDir: string, report: Report, dialect = OPENTOFU): CliConfig {
  const files = cliConfigFiles(env, baseDir, report).map(
    (name) => new CliBlock(parseCliConfig({ name, text: readOptionalText(name) ?? "" }), name),
  );
  const installation = onlyBlock(files, "provider_installation");
  const protocols = files.flatMap((file) => file.blocks("registry_protocols"))[0];
  const helper = onlyBlock(files, "credentials_helper")?.children()[0];
  const configuredCache = files.map((file) => file.string("plugin_cache_dir")).find(Boolean);
  const cacheDir = env.TF_PLUGIN_CACHE_DIR || (configuredCache && expandVariables(configuredCache, env));
  const timeout = positive(env.TF_REGISTRY_CLIENT_TIMEOUT) ?? protocols?.count("request_timeout_seconds") ?? 10;
  return {
    providerInstallation: installation && decodeProviderInstallation(installation, baseDir, dialect.registry),
    pluginCacheDir: cacheDir ? path.resolve(baseDir, cacheDir) : undefined,
    trustPluginCache:
      !["", "0"].includes(env.TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE ?? "") ||
      files.some((file) => file.isOn("plugin_cache_may_break_dependency_lock_file")),
    tokens: new Map([...byHost(files, "credentials", (block) => block.string("token")), ...environmentTokens(env)]),
    tokenFiles: new Map(byHost(files, "credentials", (block) => block.file)),
    credentialsHelper: helper && { name: helper[0], args: helper[1].strings("args") },
    hostServices: new Map(
      byHost(files, "host", (block) => Object.fromEntries(block.blocks("services").flatMap((s) => s.stringItems()))),
    ),
    oci: decodeOciSettings(files, onlyBlock(files, "oci_default_credentials")),
    registryRetries: positive(env.TF_REGISTRY_DISCOVERY_RETRY) ?? protocols?.count("retry_count") ?? 1,
    registryTimeoutMs: timeout * 1000,
    downloadRetries: positive(env.TF_PROVIDER_DOWNLOAD_RETRY) ?? 2,
  };
}

function onlyBlock(files: readonly CliBlock[], type: string): CliBlock | undefined {
  const [first, second] = files.flatMap((file) => file.blocks(type));
  second?.invalid(`there is a second ${type} block; the first is in ${first?.file}`);
  return first;
}

function byHost<T>(files: readonly CliBlock[], type: string, read: (block: CliBlock) => T | undefined): [string, T][] {
  return files
    .flatMap((file) => file.labelled(type))
    .flatMap(([label, block]): [string, T][] => {
      const host = normalizeHostname(label) ?? block.invalid(`the label of a ${type} block is not a host name`);
      const value = read(block);
      return value === undefined ? [] : [[host, value]];
    });
}

/** In a variable's name, `_` stands for a dot and `__` for a dash. */
function environmentTokens(env: Environment): [string, string][] {
  return Object.entries(env).flatMap(([name, token]): [string, string][] => {
    const encoded = /^TF_TOKEN_(.+)$/.exec(name)?.[1];
    const host = encoded && normalizeHostname(encoded.replaceAll("__", "-").replaceAll("_", "."));
    return host && token ? [[host, token]] : [];
  });
}

function expandVariables(text: string, env: Environment): string {
  return text.replace(/\$(?:\{(\w+)\}|(\w+))/g, (_, braced, bare) => env[braced ?? bare] ?? "");
}

function positive(text: string | undefined): number | undefined {
  return /^[1-9]\d*$/.test(text ?? "") ? Number(text) : undefined;
}
