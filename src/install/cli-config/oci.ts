// What the CLI configuration says about OCI registries.
import path from "node:path";
import { splitProviderSource } from "../../addresses/provider-source.ts";
import { convertResult } from "../../config/constant.ts";
import { evaluate } from "../../expressions/evaluate.ts";
import { references } from "../../expressions/references.ts";
import { constantScope } from "../../expressions/scope.ts";
import type { Expression } from "../../hcl/ast.ts";
import { parseTemplate } from "../../hcl/parse.ts";
import { stringType } from "../../values/type.ts";
import { stringValue } from "../../values/value.ts";
import type { CliBlock } from "./settings.ts";

export interface OciCredentials {
  readonly username?: string;
  readonly password?: string;
  readonly accessToken?: string;
  readonly refreshToken?: string;
}

export interface OciLogin extends OciCredentials {
  /** A host and perhaps the start of a repository's name. Empty for every repository. */
  readonly prefix: string;
  /** The `docker-credential-` program to ask instead. */
  readonly helper?: string;
}

export interface OciSettings {
  readonly logins: readonly OciLogin[];
  /** In place of the usual ones. */
  readonly dockerFiles?: readonly string[];
}

const SOURCE_PARTS = ["hostname", "namespace", "type"];

/** `defaults` is the `oci_default_credentials` block. */
export function decodeOciSettings(files: readonly CliBlock[], defaults: CliBlock | undefined): OciSettings {
  const logins = files.flatMap((file) => file.labelled("oci_credentials")).map(decodeLogin);
  const helper = defaults?.string("docker_credentials_helper");
  return {
    logins: helper ? [...logins, { prefix: "", helper }] : logins,
    dockerFiles: defaults && dockerFilesOf(defaults),
  };
}

function decodeLogin([prefix, block]: [string, CliBlock]): OciLogin {
  const login = {
    prefix,
    username: block.string("username"),
    password: block.string("password"),
    accessToken: block.string("access_token"),
    refreshToken: block.string("refresh_token"),
    helper: block.string("docker_credentials_helper"),
  };
  const kinds = [login.username, login.accessToken ?? login.refreshToken, login.helper].filter(Boolean);
  if (kinds.length === 1 && !login.username === !login.password) return login;
  return block.invalid(
    `oci_credentials "${prefix}" needs one of: username and password, access_token and refresh_token, or docker_credentials_helper`,
  );
}

function dockerFilesOf(block: CliBlock): string[] | undefined {
  if (block.has("discover_ambient_credentials") && !block.isOn("discover_ambient_credentials")) return [];
  if (!block.has("docker_style_config_files")) return undefined;
  return block.strings("docker_style_config_files").map((file) => path.resolve(path.dirname(block.file), file));
}

function parseRepositoryTemplate(template: string): Expression {
  return parseTemplate({ name: "repository_template", text: template });
}

/** A part of a source that the patterns leave open and the template leaves out, so that providers would be mixed up. */
export function unusedPart(template: string, include: readonly string[]): string | undefined {
  const used = references(parseRepositoryTemplate(template)).map(({ root }) => root);
  const isOpen = (index: number): boolean =>
    include.length === 0 || include.some((pattern) => pattern.split("/")[index] === "*");
  return SOURCE_PARTS.find((part, index) => isOpen(index) && !used.includes(part));
}

/** The address of the repository that mirrors a provider. */
export function repositoryFor(template: string, source: string): string {
  const parts = Object.entries(splitProviderSource(source));
  const scope = constantScope(new Map(parts.map(([name, text]) => [name, stringValue(text)])));
  const expression = parseRepositoryTemplate(template);
  const value = convertResult(evaluate(expression, scope), stringType, expression);
  return value.kind === "string" ? value.value : "";
}
