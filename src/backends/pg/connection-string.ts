import { readFileSync } from "node:fs";
import type { ClientConfig } from "pg";
import { trustedCertificates } from "../../net/certificates.ts";
import { SILENCE_LIMIT_MS } from "../../net/http-client.ts";
import { differingFromProcess, requireSameAsProcess } from "../process-environment.ts";
import type { Settings } from "../settings.ts";

/** Parameters of the connection itself, with the variables that stand in for them. Any other is for the server. */
const VARIABLES = new Map([
  ["host", "PGHOST"],
  ["port", "PGPORT"],
  ["user", "PGUSER"],
  ["password", "PGPASSWORD"],
  ["dbname", "PGDATABASE"],
  ["options", "PGOPTIONS"],
  ["application_name", "PGAPPNAME"],
  ["connect_timeout", "PGCONNECT_TIMEOUT"],
  ["sslmode", "PGSSLMODE"],
  ["sslcert", "PGSSLCERT"],
  ["sslkey", "PGSSLKEY"],
  ["sslrootcert", "PGSSLROOTCERT"],
  ["sslsni", "PGSSLSNI"],
]);
/** The Go driver keeps these to itself too, and has no variable for them. The last four only tune it. */
const DRIVER_PARAMETERS = [
  ...["fallback_application_name", "sslinline"],
  ...["binary_parameters", "disable_prepared_binary_result", "krbsrvname", "krbspn"],
];
/** What the drivers use anyway. A pooler takes these only in the form in which a driver sends them. */
const USUAL_SETTINGS = /^(client_encoding=utf-?8|datestyle=ISO, MDY)$/i;
/** The driver looks for a password in these, and in the file that they lead to. */
const PASSWORD_VARIABLES = ["PGPASSWORD", "PGPASSFILE", "HOME", "APPDATA"];
const PAIR = /\s*(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^\s\\]|\\.)*))/gy;

type Parameters = ReadonlyMap<string, string>;

function parseUrl(text: string): Parameters | undefined {
  try {
    const url = new URL(text);
    const { username: user, password, port } = url;
    const parts = { user, password, port, host: url.hostname.replace(/^\[|\]$/g, ""), dbname: url.pathname.slice(1) };
    const decoded = Object.entries(parts).map(([name, value]) => [name, decodeURIComponent(value)] as const);
    return new Map([...decoded, ...url.searchParams]);
  } catch {
    return undefined;
  }
}

function parsePairs(text: string): Parameters | undefined {
  if (text.replace(PAIR, "").trim() !== "") return undefined;
  const pairs = [...text.matchAll(PAIR)];
  return new Map(pairs.map(([, name = "", quoted, bare = ""]) => [name, (quoted ?? bare).replace(/\\(.)/g, "$1")]));
}

/** Reads `conn_str`, a URL or `name=value` pairs, with the defaults of the Go driver that OpenTofu uses. */
export function connectionConfig(settings: Settings): ClientConfig {
  const text = settings.string("conn_str", "PG_CONN_STR") ?? "";
  const parameters =
    (/^postgres(ql)?:\/\//.test(text) ? parseUrl(text) : parsePairs(text)) ??
    settings.invalid("conn_str", "must be a postgres:// URL, or name=value pairs");
  const get = (name: string): string | undefined =>
    parameters.get(name) || settings.variable(VARIABLES.get(name) ?? "");
  const forServer = [...parameters]
    .filter(([name]) => !VARIABLES.has(name) && !DRIVER_PARAMETERS.includes(name))
    .filter(([name, value]) => !USUAL_SETTINGS.test(`${name}=${value}`))
    .map(([name, value]) => `-c ${`${name}=${value}`.replace(/[\\\s]/g, "\\$&")}`);
  const host = get("host") ?? "localhost";
  const user = get("user") ?? settings.variable("USER");
  const options = [get("options") ?? "", ...forServer].join(" ").trim() || undefined;
  // For whatever is left out, the driver looks in the process's environment.
  if (!user) requireSameAsProcess(settings, "a conn_str without a user", ["PGUSER", "USER", "USERNAME"]);
  if (!options) requireSameAsProcess(settings, "a conn_str without options", ["PGOPTIONS"]);
  return {
    host,
    port: Number(get("port") ?? 5432),
    user,
    password: get("password") ?? absentPassword(settings),
    database: get("dbname") ?? user,
    options,
    application_name: get("application_name") ?? get("fallback_application_name") ?? "tufa",
    connectionTimeoutMillis: Number(get("connect_timeout")) * 1000 || SILENCE_LIMIT_MS,
    ssl: !host.startsWith("/") && tlsOf(settings, get),
  };
}

/** Undefined lets the driver look for one. A function is called only if the server asks. */
function absentPassword(settings: Settings): ClientConfig["password"] {
  if (differingFromProcess(settings, PASSWORD_VARIABLES).length === 0) return undefined;
  return () => {
    throw new Error(
      "the server asks for a password, and neither conn_str nor PGPASSWORD in the workspace's env has one",
    );
  };
}

function tlsOf(settings: Settings, get: (name: string) => string | undefined): ClientConfig["ssl"] {
  const mode = get("sslmode") ?? "require";
  if (mode === "disable") return false;
  if (!["require", "verify-ca", "verify-full"].includes(mode)) {
    settings.invalid("conn_str", `has sslmode "${mode}", but must have disable, require, verify-ca or verify-full`);
  }
  const [ca, cert, key] = ["sslrootcert", "sslcert", "sslkey"]
    .map(get)
    .map((given) => given && (get("sslinline") === "true" ? given : readFileSync(settings.resolve(given))));
  if (mode === "require" && !ca) return { cert, key, rejectUnauthorized: false };
  const anyName = mode === "verify-full" ? {} : { checkServerIdentity: () => undefined };
  return { ca: ca ?? trustedCertificates(settings.surroundings.env), cert, key, rejectUnauthorized: true, ...anyName };
}
