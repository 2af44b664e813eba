import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { type Report, warning } from "../../diagnostics/diagnostic.ts";
import type { Environment } from "../../support/environment.ts";
import { namesIn } from "../files.ts";

const WINDOWS = process.platform === "win32";

export function homeDirectory(env: Environment): string {
  return env.HOME || homedir();
}

/** `.terraform.d` in the home folder, or its Windows counterpart. */
function userDirectory(env: Environment): string {
  return WINDOWS ? path.join(env.APPDATA ?? "", "terraform.d") : path.join(homeDirectory(env), ".terraform.d");
}

function xdgConfigDirectories(env: Environment): string[] {
  return env.XDG_CONFIG_HOME ? [path.join(env.XDG_CONFIG_HOME, "opentofu")] : [];
}

/** The folder of further configuration files, which may not exist yet. */
function configDirectory(env: Environment): string {
  const [xdg] = xdgConfigDirectories(env);
  return xdg && !existsSync(userDirectory(env)) ? xdg : userDirectory(env);
}

/** Where `login` saves tokens. */
export function credentialsFile(env: Environment): string {
  return path.join(configDirectory(env), "credentials.tfrc.json");
}

/** The CLI configuration files, the main one first. A file that the environment names is the only one read. */
export function cliConfigFiles(env: Environment, baseDir: string, report: Report): string[] {
  const named = env.TF_CLI_CONFIG_FILE || env.TERRAFORM_CONFIG;
  if (named) {
    const file = path.resolve(baseDir, named);
    if (existsSync(file)) return [file];
    report(warning("Unable to open CLI configuration file", `There is no file ${file}, so the defaults apply.`));
    return [];
  }
  const xdg = xdgConfigDirectories(env);
  const inHome = WINDOWS
    ? ["tofu.rc", "terraform.rc"].map((name) => path.join(env.APPDATA ?? "", name))
    : [".tofurc", ".terraformrc"].map((name) => path.join(homeDirectory(env), name));
  const main = [...inHome, ...xdg.map((dir) => path.join(dir, "tofurc"))].find((file) => existsSync(file));
  const folder = configDirectory(env);
  const extras = namesIn(folder).map((name) => path.join(folder, name));
  return [...(main ? [main] : []), ...extras.filter((file) => /\.tfrc(?:\.json)?$/.test(file))];
}

/** Where a user keeps providers and credentials helpers. */
export function userPluginDirectories(env: Environment): string[] {
  const xdg = env.XDG_DATA_HOME ? [path.join(env.XDG_DATA_HOME, "opentofu")] : [];
  return [userDirectory(env), ...xdg].map((dir) => path.join(dir, "plugins"));
}

/** The folders that act as filesystem mirrors when there is no `provider_installation` block. */
export function impliedMirrorDirectories(env: Environment, baseDir: string): string[] {
  const system = systemDataDirectories(env).map((dir) => path.join(dir, "plugins"));
  return [path.join(baseDir, "terraform.d", "plugins"), ...userPluginDirectories(env), ...system];
}

function systemDataDirectories(env: Environment): string[] {
  if (WINDOWS) return [path.join(env.APPDATA ?? "", "HashiCorp", "Terraform")];
  const home = homeDirectory(env);
  if (process.platform === "darwin") {
    return [home, "/"].map((root) => path.join(root, "Library", "Application Support", "io.terraform"));
  }
  const shared = (env.XDG_DATA_DIRS || "/usr/local/share:/usr/share").split(":");
  const roots = [env.XDG_DATA_HOME || path.join(home, ".local", "share"), ...shared];
  return roots.filter((root) => path.isAbsolute(root)).map((root) => path.join(root, "terraform"));
}
