// Where the credentials for an OCI repository are: the CLI configuration, and the files that `docker login` writes.
import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import type { Environment } from "../../support/environment.ts";
import { entriesOf, member, stringMember, tryParseJson } from "../../support/untrusted-json.ts";
import { homeDirectory } from "../cli-config/locations.ts";
import type { OciCredentials, OciLogin } from "../cli-config/oci.ts";
import { readOptionalText } from "../files.ts";
import type { Installation } from "../installation.ts";

export interface RepositoryName {
  readonly host: string;
  readonly name: string;
}

/** Docker files its logins to Docker Hub under this name. */
const DOCKER_HUB = "https://index.docker.io/v1/";

/** The login with the longest matching prefix, and of equals the first. Empty if there is none. */
export async function findCredentials(
  { cli: { oci }, env }: Installation,
  { host, name }: RepositoryName,
): Promise<OciCredentials> {
  const logins = [...oci.logins, ...(oci.dockerFiles ?? defaultDockerFiles(env)).flatMap(readDockerFile)];
  const [login] = logins
    .filter(({ prefix }) => prefix === "" || `${host}/${name}/`.startsWith(`${prefix}/`))
    .sort((a, b) => b.prefix.length - a.prefix.length);
  return login?.helper ? askHelper(login.helper, host === "docker.io" ? DOCKER_HUB : host, env) : (login ?? {});
}

function defaultDockerFiles(env: Environment): string[] {
  const home = homeDirectory(env);
  const first = process.platform === "linux" ? env.XDG_RUNTIME_DIR : path.join(home, ".config");
  const folders = [...(first ? [first] : []), env.XDG_CONFIG_HOME || path.join(home, ".config")];
  return [
    ...folders.map((folder) => path.join(folder, "containers", "auth.json")),
    path.join(env.DOCKER_CONFIG || path.join(home, ".docker"), "config.json"),
    path.join(home, ".dockercfg"),
  ];
}

function readDockerFile(file: string): OciLogin[] {
  const json = tryParseJson(readOptionalText(file) || "{}");
  if (json === undefined) throw new Error(`${file} is not valid JSON`);
  const helpers = entriesOf(member(json, "credHelpers")).map(([key, helper]) => ({ key, helper: String(helper) }));
  const store = stringMember(json, "credsStore");
  return [
    ...helpers.map(({ key, helper }) => ({ prefix: prefixOf(key), helper })),
    ...entriesOf(member(json, "auths")).flatMap(([key, entry]) => storedLogin(prefixOf(key), entry) ?? []),
    ...(store ? [{ prefix: "", helper: store }] : []),
  ];
}

/** Older files have URLs for keys. */
function prefixOf(key: string): string {
  return key === DOCKER_HUB ? "docker.io" : key.replace(/^https?:\/\/([^/]*).*/, "$1");
}

/** An entry is empty where a helper keeps the secret. */
function storedLogin(prefix: string, entry: unknown): OciLogin | undefined {
  const [username, ...rest] = Buffer.from(stringMember(entry, "auth") ?? "", "base64")
    .toString()
    .split(":");
  const refreshToken = stringMember(entry, "identitytoken");
  return username || refreshToken ? { prefix, username, password: rest.join(":"), refreshToken } : undefined;
}

async function askHelper(helper: string, host: string, env: Environment): Promise<OciCredentials> {
  const program = `docker-credential-${helper}`;
  const running = promisify(execFile)(program, ["get"], { env });
  running.child.stdin?.on("error", () => undefined).end(host);
  const { stdout } = await running.catch((cause: unknown) => {
    const said = stringMember(cause, "stdout")?.trim() || stringMember(cause, "stderr")?.trim();
    if (said?.includes("credentials not found")) return { stdout: "{}" };
    throw new Error(`the credentials helper ${program} failed: ${said || "it is not installed, or gave no reason"}`);
  });
  const answer = tryParseJson(stdout);
  const [username, secret] = [stringMember(answer, "Username"), stringMember(answer, "Secret")];
  return username === "<token>" ? { refreshToken: secret } : { username, password: secret };
}
