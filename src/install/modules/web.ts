import path from "node:path";
import { basicAuthorization } from "../../net/authorization.ts";
import { describeUrl } from "../../net/redact.ts";
import type { Environment } from "../../support/environment.ts";
import { homeDirectory } from "../cli-config/locations.ts";
import type { Document } from "../downloader.ts";
import { readOptionalText } from "../files.ts";
import type { Installation } from "../installation.ts";

export async function downloadArchive({ http, env }: Installation, url: URL, file: string): Promise<void> {
  await http.download(
    { url, authorization: netrcAuthorization(url, env), credentialSource: ".netrc", name: describeUrl(url) },
    file,
  );
}

/** Asks a URL that is not an archive for the real address of the module that it stands for. */
export async function askForSource({ http, env }: Installation, given: URL): Promise<string> {
  const url = new URL(given);
  url.search += `${url.search ? "&" : ""}terraform-get=1`;
  const document = await http.get({ url, authorization: netrcAuthorization(url, env), credentialSource: ".netrc" });
  const source = document.header("x-terraform-get") || metaSource(document.body.toString());
  if (source) return resolveSource(source, document);
  throw new Error(
    `${describeUrl(url)} answered with neither an X-Terraform-Get header nor a terraform-get meta tag. ` +
      'If it is an archive, add a parameter such as "archive=zip"',
  );
}

/** A server may give a module's address as a path, relative to its own answer. */
export function resolveSource(source: string, document: Document): string {
  return /^\.{0,2}\//.test(source) ? new URL(source, document.url).href : source;
}

function metaSource(html: string): string | undefined {
  const tag = html.match(/<meta\s[^<>]*>/gi)?.find((each) => /\sname\s*=\s*["']?terraform-get["'\s/>]/i.test(each));
  return /\scontent\s*=\s*(["'])(.*?)\1/is.exec(tag ?? "")?.[2]?.replaceAll("&amp;", "&");
}

function netrcAuthorization(url: URL, env: Environment): string | undefined {
  const file = env.NETRC || path.join(homeDirectory(env), process.platform === "win32" ? "_netrc" : ".netrc");
  const text = (readOptionalText(file) ?? "").replace(/^\s*#.*/gm, "");
  const entries = text.split(/(?<!\S)(?=machine\s|default\s)/).map((entry) => entry.trim().split(/\s+/));
  const words =
    entries.find(([kind, name]) => kind === "machine" && (name === url.host || name === url.hostname)) ??
    entries.find(([kind]) => kind === "default");
  const after = (key: string): string => (words?.includes(key) && words[words.indexOf(key) + 1]) || "";
  return words && basicAuthorization(after("login"), after("password"));
}
