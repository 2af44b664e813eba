import path from "node:path";
import { parse } from "yaml";
import { listMember, member, requiredString, stringMember, stringsMember } from "../../support/untrusted-json.ts";
import { readText } from "../credentials.ts";
import type { ClusterAccess, CredentialPlugin } from "./access.ts";

/** Names that replace those that the files give. */
export interface KubeconfigOverrides {
  readonly context?: string;
  readonly cluster?: string;
  readonly user?: string;
}

/** A file, or an entry of one. Relative paths in it start from `dir`. */
interface Section {
  readonly content: unknown;
  readonly dir: string;
}

/** Reads kubeconfig files as kubectl does: the first to define a name wins. */
export async function accessInFiles(names: readonly string[], choice: KubeconfigOverrides): Promise<ClusterAccess> {
  const files = await Promise.all(names.map(readFile));
  const current = files.map(({ content }) => stringMember(content, "current-context")).find(Boolean);
  const context = entryOf(files, "context", choice.context ?? current).content;
  const cluster = entryOf(files, "cluster", choice.cluster ?? stringMember(context, "cluster"));
  const user = entryOf(files, "user", choice.user ?? stringMember(context, "user"));
  refuseUnsupported(user.content);
  const ca = await pemIn(cluster, "certificate-authority");
  return {
    source: "the kubeconfig",
    server: stringMember(cluster.content, "server"),
    proxy: stringMember(cluster.content, "proxy-url"),
    tls: {
      ca,
      cert: await pemIn(user, "client-certificate"),
      key: await pemIn(user, "client-key"),
      servername: stringMember(cluster.content, "tls-server-name"),
      rejectUnauthorized: member(cluster.content, "insecure-skip-tls-verify") !== true,
    },
    token: stringMember(user.content, "token"),
    tokenFile: fileIn(user, "tokenFile"),
    username: stringMember(user.content, "username"),
    password: stringMember(user.content, "password"),
    plugin: pluginOf(user, cluster.content, ca),
    impersonated: stringMember(user.content, "as"),
  };
}

async function readFile(name: string): Promise<Section> {
  const text = await readText(name);
  try {
    return { content: parse(text, { logLevel: "error", uniqueKeys: false }), dir: path.dirname(name) };
  } catch {
    // The parser's message would quote a line, which may hold a token.
    throw new Error(`${name} is not valid YAML`);
  }
}

function entryOf(files: readonly Section[], kind: string, name: string | undefined): Section {
  if (!name) return { content: undefined, dir: "" };
  for (const { content, dir } of files) {
    const entry = listMember(content, `${kind}s`).find((each) => String(member(each, "name")) === name);
    if (entry) return { content: member(entry, kind), dir };
  }
  throw new Error(`the kubeconfig has no ${kind} named "${name}"`);
}

function refuseUnsupported(user: unknown): void {
  if (member(user, "auth-provider")) {
    throw new Error(
      'unlike OpenTofu and Terraform, Tufa cannot use "auth-provider" in a kubeconfig. Use an "exec" plugin',
    );
  }
  const name = ["as-uid", "as-groups", "as-user-extra"].find((each) => member(user, each));
  if (name) throw new Error(`unlike OpenTofu and Terraform, Tufa cannot use "${name}" in a kubeconfig`);
}

function fileIn({ content, dir }: Section, name: string): string | undefined {
  const file = stringMember(content, name);
  return file ? path.resolve(dir, file) : undefined;
}

async function pemIn(section: Section, name: string): Promise<string | undefined> {
  const data = stringMember(section.content, `${name}-data`);
  if (data) return Buffer.from(data, "base64").toString();
  const file = fileIn(section, name);
  return file && readText(file);
}

function pluginOf({ content, dir }: Section, cluster: unknown, ca: string | undefined): CredentialPlugin | undefined {
  const exec = member(content, "exec");
  if (!exec) return undefined;
  const source = 'the "exec" of the kubeconfig';
  const command = requiredString(exec, "command", source);
  const variables = listMember(exec, "env").map((each) => [member(each, "name"), String(member(each, "value") ?? "")]);
  const extension = listMember(cluster, "extensions").find(
    (each) => member(each, "name") === "client.authentication.k8s.io/exec",
  );
  const described = {
    server: member(cluster, "server"),
    "tls-server-name": member(cluster, "tls-server-name"),
    "certificate-authority-data": ca && Buffer.from(ca).toString("base64"),
    config: member(extension, "extension"),
  };
  return {
    apiVersion: requiredString(exec, "apiVersion", source),
    // A bare name is looked for on the PATH.
    command: [
      path.basename(command) === command ? command : path.resolve(dir, command),
      ...stringsMember(exec, "args"),
    ],
    env: Object.fromEntries(variables),
    cluster: member(exec, "provideClusterInfo") === true ? described : undefined,
  };
}
