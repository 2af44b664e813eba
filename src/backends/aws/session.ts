import { readFile } from "node:fs/promises";
import { Readable } from "node:stream";
import { HttpClient, type HttpRequest, withScheme } from "../../net/http-client.ts";
import type { SettingNames, Settings } from "../settings.ts";
import { type ClientOptions, type Credentials, credentialsOf } from "./credentials.ts";

/** The arguments that the s3 backend and the aws_kms key provider share. */
export const AWS_SETTINGS = {
  strings: [
    ...["region", "sts_region", "access_key", "secret_key", "token", "profile", "retry_mode", "custom_ca_bundle"],
    ...["http_proxy", "https_proxy", "no_proxy", "ec2_metadata_service_endpoint", "ec2_metadata_service_endpoint_mode"],
  ],
  bools: [
    ...["skip_credentials_validation", "skip_requesting_account_id", "skip_metadata_api_check"],
    ...["insecure", "use_dualstack_endpoint", "use_fips_endpoint"],
  ],
  numbers: ["max_retries"],
  stringSets: ["shared_credentials_files", "shared_config_files", "allowed_account_ids", "forbidden_account_ids"],
  objects: {
    assume_role: {
      strings: ["role_arn", "duration", "external_id", "policy", "session_name"],
      stringSets: ["policy_arns", "transitive_tag_keys"],
      stringMaps: ["tags"],
    },
    assume_role_with_web_identity: {
      strings: ["role_arn", "duration", "policy", "session_name", "web_identity_token", "web_identity_token_file"],
      stringSets: ["policy_arns"],
    },
  },
} satisfies SettingNames;

type Service = "s3" | "dynamodb" | "sts" | "kms";

export interface AwsSession {
  optionsFor(service: Service): ClientOptions & { readonly credentials: Credentials };
  close(): Promise<void>;
}

interface SdkRequest extends HttpRequest {
  readonly protocol: string;
  readonly hostname: string;
  readonly port?: number;
  readonly path: string;
  readonly query?: Readonly<Record<string, string | null>>;
}

/** Takes what the SDK would read from the process's environment from the settings' instead. */
export async function openAwsSession(settings: Settings): Promise<AwsSession> {
  const region = settings.required("region", "AWS_REGION", "AWS_DEFAULT_REGION");
  const retryMode = settings.string("retry_mode", "AWS_RETRY_MODE") ?? "standard";
  if (retryMode !== "standard" && retryMode !== "adaptive")
    settings.invalid("retry_mode", "must be standard or adaptive");
  const client = await httpClientOf(settings);
  const optionsFor = (service: Service): ClientOptions => ({
    region: (service === "sts" && settings.string("sts_region")) || region,
    endpoint: endpointOf(settings, service),
    maxAttempts: Math.max(1, settings.count("max_retries") ?? 5),
    retryMode,
    useDualstackEndpoint: settings.bool("use_dualstack_endpoint", "AWS_USE_DUALSTACK_ENDPOINT"),
    useFipsEndpoint: settings.bool("use_fips_endpoint", "AWS_USE_FIPS_ENDPOINT"),
    requestHandler: { handle: (request: SdkRequest) => handle(client, request) },
  });
  const credentials = await credentialsOf(settings, optionsFor("sts"));
  const session: AwsSession = {
    optionsFor: (service) => ({ ...optionsFor(service), credentials }),
    close: () => client.close(),
  };
  await checkAccount(settings, session);
  return session;
}

function endpointOf(settings: Settings, service: Service): string | undefined {
  const older = service === "s3" ? "endpoint" : `${service}_endpoint`;
  const current = settings.object("endpoints")?.string(service);
  if (current && settings.has(older)) settings.invalid(older, `cannot be set together with "endpoints.${service}"`);
  const name = service.toUpperCase();
  const endpoint =
    current ?? settings.string(older, `AWS_ENDPOINT_URL_${name}`, `AWS_${name}_ENDPOINT`, "AWS_ENDPOINT_URL");
  return endpoint && withScheme(endpoint, "https");
}

async function httpClientOf(settings: Settings): Promise<HttpClient> {
  const proxies = ["http_proxy", "https_proxy", "no_proxy"]
    .filter((name) => settings.has(name))
    .flatMap((name) => [name, name.toUpperCase()].map((variable) => [variable, settings.string(name)]));
  const bundle = settings.file("custom_ca_bundle", "AWS_CA_BUNDLE");
  const tls = { ca: bundle && (await readFile(bundle, "utf8")), rejectUnauthorized: !settings.bool("insecure") };
  return new HttpClient({ ...settings.surroundings.env, ...Object.fromEntries(proxies) }, tls);
}

/** The SDK's own handler knows nothing of proxies. */
async function handle(client: HttpClient, request: SdkRequest): Promise<{ response: object }> {
  const { protocol, hostname, port, path, method, body } = request;
  const query = Object.entries(request.query ?? {}).map((pair) =>
    pair.map((part) => encodeURIComponent(part ?? "")).join("="),
  );
  const url = new URL(
    `${protocol}//${hostname}${port ? `:${port}` : ""}${path}${query.length > 0 ? "?" : ""}${query.join("&")}`,
  );
  const headers = Object.fromEntries(Object.entries(request.headers ?? {}).filter(([name]) => !/^expect$/i.test(name)));
  const answer = await client.send(url, { method, headers, body });
  const stream = Readable.from([answer.body], { objectMode: false });
  return { response: { statusCode: answer.status, headers: answer.headers, body: stream } };
}

async function checkAccount(settings: Settings, session: AwsSession): Promise<void> {
  settings.exclusive("allowed_account_ids", "forbidden_account_ids");
  const [allowed = [], forbidden = []] = [
    settings.strings("allowed_account_ids"),
    settings.strings("forbidden_account_ids"),
  ];
  if (allowed.length + forbidden.length === 0) return;
  const { STSClient, GetCallerIdentityCommand } = await import("@aws-sdk/client-sts");
  const { Account = "" } = await new STSClient(session.optionsFor("sts")).send(new GetCallerIdentityCommand());
  if (forbidden.includes(Account))
    settings.invalid("forbidden_account_ids", `lists the credentials' account, ${Account}`);
  if (allowed.length > 0 && !allowed.includes(Account)) {
    settings.invalid("allowed_account_ids", `does not list the credentials' account, ${Account}`);
  }
}
