import { existsSync } from "node:fs";
import { isIPv6 } from "node:net";
import path from "node:path";
import { readText } from "../credentials.ts";
import type { SettingNames, Settings } from "../settings.ts";
import type { ClusterAccess, CredentialPlugin } from "./access.ts";

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

export const CLUSTER_SETTINGS = {
  strings: [
    ...["host", "username", "password", "token", "client_certificate", "client_key", "cluster_ca_certificate"],
    ...["config_path", "config_context", "config_context_auth_info", "config_context_cluster"],
  ],
  bools: ["in_cluster_config", "load_config_file", "insecure"],
  stringLists: ["config_paths"],
  blockLists: { exec: { strings: ["api_version", "command"], stringLists: ["args"], stringMaps: ["env"] } },
} satisfies SettingNames;

/** The pod's own account or a kubeconfig, with the arguments on top. */
export async function accessOf(settings: Settings): Promise<ClusterAccess> {
  const base = await baseAccess(settings);
  const token = settings.string("token", "KUBE_TOKEN");
  return {
    ...base,
    source: settings.sourceOf("token", "KUBE_TOKEN") ?? base.source ?? "the backend's arguments",
    server: settings.string("host", "KUBE_HOST") ?? base.server,
    tls: {
      ...base.tls,
      ca: settings.string("cluster_ca_certificate", "KUBE_CLUSTER_CA_CERT_DATA") ?? base.tls?.ca,
      cert: settings.string("client_certificate", "KUBE_CLIENT_CERT_DATA") ?? base.tls?.cert,
      key: settings.string("client_key", "KUBE_CLIENT_KEY_DATA") ?? base.tls?.key,
      rejectUnauthorized: settings.bool("insecure", "KUBE_INSECURE") ? false : base.tls?.rejectUnauthorized,
    },
    token: token ?? base.token,
    tokenFile: token ? undefined : base.tokenFile,
    username: settings.string("username", "KUBE_USER") ?? base.username,
    password: settings.string("password", "KUBE_PASSWORD") ?? base.password,
    plugin: pluginOf(settings.object("exec")) ?? base.plugin,
  };
}

async function baseAccess(settings: Settings): Promise<ClusterAccess> {
  if (settings.bool("in_cluster_config", "KUBE_IN_CLUSTER_CONFIG")) return podAccess(settings);
  const named = configFiles(settings);
  const files = named.filter((file) => existsSync(file));
  if (files.length > 0) {
    const { accessInFiles } = await import("./kubeconfig.ts");
    return accessInFiles(files, {
      context: settings.string("config_context", "KUBE_CTX"),
      cluster: settings.string("config_context_cluster", "KUBE_CTX_CLUSTER"),
      user: settings.string("config_context_auth_info", "KUBE_CTX_AUTH_INFO"),
    });
  }
  if (settings.string("host", "KUBE_HOST")) return {};
  if (named.length > 0) settings.invalid("config_path", `names no file that exists: ${named.join(", ")}`);
  return settings.variable("KUBERNETES_SERVICE_HOST") ? podAccess(settings) : {};
}

function configFiles(settings: Settings): string[] {
  const single = settings.string("config_path", "KUBE_CONFIG_PATH");
  const listed = single ? [single] : (settings.strings("config_paths") ?? []);
  const files = listed.length > 0 ? listed : (settings.variable("KUBE_CONFIG_PATHS")?.split(path.delimiter) ?? []);
  return files.filter(Boolean).map((file) => settings.resolve(file));
}

async function podAccess(settings: Settings): Promise<ClusterAccess> {
  const [host, port] = [settings.variable("KUBERNETES_SERVICE_HOST"), settings.variable("KUBERNETES_SERVICE_PORT")];
  if (!host || !port) {
    settings.invalid("in_cluster_config", "works only in a pod, where KUBERNETES_SERVICE_HOST and its port are set");
  }
  return {
    source: "the pod's service account",
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    tls: { ca: await readText(`${SERVICE_ACCOUNT}/ca.crt`) },
    tokenFile: `${SERVICE_ACCOUNT}/token`,
  };
}

function pluginOf(exec: Settings | undefined): CredentialPlugin | undefined {
  if (!exec) return undefined;
  return {
    apiVersion: exec.required("api_version"),
    command: [exec.required("command"), ...(exec.strings("args") ?? [])],
    env: Object.fromEntries(exec.pairs("env")),
  };
}
