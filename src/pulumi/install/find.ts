import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { compareVersions, tryParseVersion } from "../../addresses/version.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { namesIn } from "../../install/files.ts";
import type { ProviderRequest } from "../../providers/provider.ts";
import { type Environment, searchPath } from "../../support/environment.ts";
import { ORGANIZATION, type PulumiProject, refuseFeature, runtimeOf, yamlName } from "../project/project.ts";
import { sdkArguments } from "../project/sdk.ts";
import { configEnvironment, settingsOf } from "../project/stack-config.ts";
import { readYaml } from "../project/yaml.ts";
import type { Bag } from "../properties/properties.ts";
import type { FoundPlugin } from "../provider/package.ts";
import { DYNAMIC_PLUGIN, describePlugin, pluginName } from "../provider/request.ts";
import type { DownloadedPlugin } from "./download.ts";

interface PluginPlaces {
  readonly project: PulumiProject;
  readonly stack: string;
  readonly env: Environment;
  config(): Promise<Bag>;
  download(request: ProviderRequest): Promise<DownloadedPlugin>;
}

/** Looks where Pulumi would: in the project, on the PATH, and in Pulumi's plugin folder. Failing that, downloads. */
export async function findPlugin(request: ProviderRequest, places: PluginPlaces): Promise<FoundPlugin> {
  const { project, stack } = places;
  const name = pluginName(request);
  const env = {
    ...places.env,
    PULUMI_NODEJS_PROJECT: project.name,
    PULUMI_NODEJS_STACK: stack,
    PULUMI_NODEJS_ORGANIZATION: ORGANIZATION,
  };
  const surroundings = { cwd: project.workDir, env };
  if (name === DYNAMIC_PLUGIN) {
    const args = sdkArguments("dynamic-provider", project.workDir);
    const config = await places.config();
    // As in Pulumi, the plugin finds its own settings without their namespace too.
    const withConfig = { ...env, ...configEnvironment({ ...settingsOf(config, name), ...config }) };
    return { ...surroundings, command: process.execPath, args, env: withConfig };
  }
  const found = inProject(request, project) ?? onPath(name, env) ?? inPluginFolder(request, env);
  const { dir, checksum } = found ? { dir: found, checksum: undefined } : await places.download(request);
  return { ...surroundings, ...commandIn(dir, request, project), checksum };
}

function executableIn(dir: string, name: string): string | undefined {
  const file = path.join(dir, `pulumi-resource-${name}${process.platform === "win32" ? ".exe" : ""}`);
  return existsSync(file) ? file : undefined;
}

function commandIn(
  dir: string,
  request: ProviderRequest,
  project: PulumiProject,
): Pick<FoundPlugin, "command" | "args"> {
  const name = pluginName(request);
  const executable = executableIn(dir, name);
  if (executable) return { command: executable, args: [] };
  const manifest =
    yamlName(dir, "PulumiPlugin") ??
    fail("Plugin not found", `${dir} has neither pulumi-resource-${name} nor a PulumiPlugin.yaml.`);
  const runtime = runtimeOf(readYaml(dir, manifest).typed);
  if (runtime !== "nodejs")
    refuseFeature(`the ${runtime ?? "unnamed"} runtime`, `the plugin ${describePlugin(request)}`);
  return { command: process.execPath, args: [...sdkArguments("run-plugin", dir, project.workDir), dir] };
}

function inProject(request: ProviderRequest, { localPlugins }: PulumiProject): string | undefined {
  const named = localPlugins.filter(({ name }) => name === pluginName(request));
  const exact = named.find(({ version }) => version?.replace(/^v/, "") === request.version);
  return (exact ?? named.find(({ version }) => !version || !request.version))?.dir;
}

function onPath(name: string, env: Environment): string | undefined {
  if (/^(1|true)$/i.test(env.PULUMI_IGNORE_AMBIENT_PLUGINS ?? "")) return undefined;
  return searchPath(env)
    ?.split(path.delimiter)
    .find((dir) => path.isAbsolute(dir) && executableIn(dir, name));
}

/** Without a version, the newest will do. Pulumi marks an installation that it has not finished. */
function inPluginFolder(request: ProviderRequest, env: Environment): string | undefined {
  const folder = path.join(env.PULUMI_HOME || path.join(env.HOME ?? homedir(), ".pulumi"), "plugins");
  const prefix = `resource-${pluginName(request)}-v`;
  const names = namesIn(folder);
  const installed = names.flatMap((name) => {
    const text = name.slice(prefix.length);
    const isComplete = !/\.(lock|partial)$/.test(name) && !names.includes(`${name}.partial`);
    const version =
      name.startsWith(prefix) && isComplete && (request.version ?? text) === text && tryParseVersion(text);
    return version ? [{ name, version }] : [];
  });
  const [newest] = installed.sort((a, b) => compareVersions(b.version, a.version));
  return newest && path.join(folder, newest.name);
}
