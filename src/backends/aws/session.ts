import { readFile } from "node:fs/promises";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { type HttpAnswer, HttpClient, type HttpRequest, unlessOutage, withScheme } from "../../net/http-client.ts";
import { HttpError, isOutage, Outage } from "../../net/outage.ts";
import { type RetryPolicy, retrying } from "../../net/retry.ts";
import { describeCause } from "../explain.ts";
import { READ_POLICY } from "../retrier.ts";
import type { SettingNames, Settings } from "../settings.ts";
import { awsIdentityOf, type ClientOptions, type Credentials } from "./credentials.ts";
import { SharedConfig } from "./shared-config.ts";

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
  readonly maxRetries: number;
  readonly config: SharedConfig;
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

const DEFAULT_RETRIES = 5;

/**
 * Gives the SDK all that it would otherwise read from the process's environment and the default profile. `retries` is
 * false for a caller that repeats its calls itself after an outage.
 */
export async function openAwsSession(settings: Settings, { retries = true } = {}): Promise<AwsSession> {
  const region = settings.required("region", "AWS_REGION", "AWS_DEFAULT_REGION");
  const config = await SharedConfig.load(settings);
  const retryMode = config.setting("retry_mode") ?? "standard";
  // The AWS CLI also has "legacy", which a profile may name.
  if (settings.string("retry_mode") && retryMode !== "standard" && retryMode !== "adaptive")
    settings.invalid("retry_mode", "must be standard or adaptive");
  const maxRetries = settings.count("max_retries") ?? DEFAULT_RETRIES;
  const policyFor = (repeats: boolean): RetryPolicy => ({ ...READ_POLICY, retries: repeats ? maxRetries : 0 });
  const client = await httpClientOf(settings, config);
  const optionsFor = (service: Service, credentialSource: string, repeats = retries): ClientOptions => ({
    region: (service === "sts" && settings.string("sts_region")) || region,
    endpoint: endpointOf(settings, config, service),
    ignoreConfiguredEndpointUrls: true,
    // The SDK is left the failures that only it can tell, such as a skewed clock or DynamoDB's throttling.
    maxAttempts: maxRetries + 1,
    retryMode: retryMode === "adaptive" ? retryMode : "standard",
    useDualstackEndpoint: config.flag("use_dualstack_endpoint"),
    useFipsEndpoint: config.flag("use_fips_endpoint"),
    requestHandler: {
      handle: (request: SdkRequest) => handle(client, { ...request, credentialSource }, policyFor(repeats)),
    },
  });
  try {
    const { credentials, source } = await awsIdentityOf({
      settings,
      config,
      sts: (...given) => optionsFor("sts", ...given),
    });
    const session: AwsSession = {
      maxRetries,
      config,
      optionsFor: (service) => ({ ...optionsFor(service, source), credentials }),
      close: () => client.close(),
    };
    await checkAccount(settings, session);
    return session;
  } catch (cause) {
    await client.close();
    throw cause;
  }
}

function endpointOf(settings: Settings, config: SharedConfig, service: Service): string | undefined {
  const older = service === "s3" ? "endpoint" : `${service}_endpoint`;
  const current = settings.object("endpoints")?.string(service);
  if (current && settings.has(older)) settings.invalid(older, `cannot be set together with "endpoints.${service}"`);
  const name = service.toUpperCase();
  const endpoint =
    current ?? settings.string(older, `AWS_ENDPOINT_URL_${name}`, `AWS_${name}_ENDPOINT`) ?? config.endpointOf(service);
  return endpoint && withScheme(endpoint, "https");
}

async function httpClientOf(settings: Settings, config: SharedConfig): Promise<HttpClient> {
  const proxies = ["http_proxy", "https_proxy", "no_proxy"]
    .filter((name) => settings.has(name))
    .flatMap((name) => [name, name.toUpperCase()].map((variable) => [variable, settings.string(name)]));
  const bundle = settings.string("custom_ca_bundle") ?? config.setting("ca_bundle");
  const tls = {
    ca: bundle && (await readFile(settings.resolve(bundle), "utf8")),
    rejectUnauthorized: !settings.bool("insecure"),
  };
  const { env, onRequest } = settings.surroundings;
  return new HttpClient({ env: { ...env, ...Object.fromEntries(proxies) }, onRequest }, tls);
}

/** Takes the place of the SDK's own handler, which knows nothing of proxies. */
async function handle(client: HttpClient, request: SdkRequest, policy: RetryPolicy): Promise<{ response: object }> {
  const { protocol, hostname, port, path } = request;
  const query = Object.entries(request.query ?? {}).map((pair) =>
    pair.map((part) => encodeURIComponent(part ?? "")).join("="),
  );
  const rawPath = `${path}${query.length > 0 ? "?" : ""}${query.join("&")}`;
  const url = new URL(`${protocol}//${hostname}${port ? `:${port}` : ""}${rawPath}`);
  const headers = Object.fromEntries(Object.entries(request.headers ?? {}).filter(([name]) => !/^expect$/i.test(name)));
  const send = async (): Promise<HttpAnswer> => {
    // An object is what is stored, whatever Content-Encoding it was stored with.
    const answer = await client.stream(url, { ...request, headers, rawPath });
    return unlessOutage({ ...answer, body: await buffer(answer.body) });
  };
  const answer = await retrying(policy, send).catch((cause) => {
    // The SDK would repeat an error that has a system's code, without reading back or pausing.
    throw isOutage(cause) && !(cause instanceof HttpError) ? new Outage(describeCause(cause)) : cause;
  });
  const body = Readable.from([answer.body], { objectMode: false });
  return { response: { statusCode: answer.status, headers: answer.headers, body } };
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
