import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import type { S3ClientConfig } from "@aws-sdk/client-s3";
import type { fromIni } from "@aws-sdk/credential-providers";
import { parseDuration } from "../../values/duration.ts";
import type { Settings } from "../settings.ts";

export type Credentials = ReturnType<typeof fromIni>;

/** What the client of any service is made from. */
export type ClientOptions = Pick<
  S3ClientConfig,
  "region" | "maxAttempts" | "retryMode" | "useDualstackEndpoint" | "useFipsEndpoint" | "requestHandler"
> & { readonly endpoint?: string };

/** Arguments from before `assume_role`, by their names in it. */
export const OLDER_ROLE_ARGUMENTS: Readonly<Record<string, string>> = {
  role_arn: "role_arn",
  session_name: "session_name",
  external_id: "external_id",
  duration: "assume_role_duration_seconds",
  policy: "assume_role_policy",
  policy_arns: "assume_role_policy_arns",
  tags: "assume_role_tags",
  transitive_tag_keys: "assume_role_transitive_tag_keys",
};

/** Slow to load, and not needed with plain keys. */
const providers = (): Promise<typeof import("@aws-sdk/credential-providers")> =>
  import("@aws-sdk/credential-providers");

export async function credentialsOf(settings: Settings, sts: ClientOptions): Promise<Credentials> {
  const webIdentity = settings.object("assume_role_with_web_identity");
  const source = webIdentity
    ? await fromWebIdentity(webIdentity, sts)
    : (plainKeys(settings) ?? (await fromChain(settings, sts)));
  const role = settings.object("assume_role");
  if (!role && !settings.has("role_arn")) return source;
  const given = role ?? settings;
  const nameOf = (name: string): string => (role ? name : (OLDER_ROLE_ARGUMENTS[name] ?? name));
  const tags = given.pairs(nameOf("tags")).map(([Key, Value]) => ({ Key, Value }));
  const params = {
    RoleArn: given.required("role_arn"),
    RoleSessionName: given.string("session_name") ?? `tufa-${Date.now()}`,
    ExternalId: given.string("external_id"),
    DurationSeconds: role ? secondsOf(role) : settings.count(nameOf("duration")),
    Policy: given.string(nameOf("policy"))?.trim(),
    PolicyArns: given.strings(nameOf("policy_arns"))?.map((arn) => ({ arn })),
    Tags: tags.length > 0 ? tags : undefined,
    TransitiveTagKeys: given.strings(nameOf("transitive_tag_keys")),
  };
  return (await providers()).fromTemporaryCredentials({ params, masterCredentials: source, clientConfig: sts });
}

function secondsOf(role: Settings): number | undefined {
  const text = role.string("duration");
  if (text === undefined) return undefined;
  return Math.round((parseDuration(text) ?? role.invalid("duration", "must be a duration such as 1h")) / 1000);
}

/** Keys in the arguments come first. Those in the environment give way to a profile that an argument names. */
function plainKeys(settings: Settings): Credentials | undefined {
  const inArguments = settings.string("access_key");
  if (inArguments) {
    const keys = { accessKeyId: inArguments, secretAccessKey: settings.required("secret_key") };
    return async () => ({ ...keys, sessionToken: settings.string("token") });
  }
  const [accessKeyId, secretAccessKey] = [
    settings.variable("AWS_ACCESS_KEY_ID"),
    settings.variable("AWS_SECRET_ACCESS_KEY"),
  ];
  if (!accessKeyId || !secretAccessKey || settings.string("profile")) return undefined;
  return async () => ({ accessKeyId, secretAccessKey, sessionToken: settings.variable("AWS_SESSION_TOKEN") });
}

async function fromWebIdentity(role: Settings, sts: ClientOptions): Promise<Credentials> {
  const { fromWebToken } = await providers();
  const file = role.file("web_identity_token_file", "AWS_WEB_IDENTITY_TOKEN_FILE");
  const options = {
    roleArn: role.required("role_arn", "AWS_ROLE_ARN"),
    roleSessionName: role.string("session_name", "AWS_ROLE_SESSION_NAME"),
    durationSeconds: secondsOf(role),
    policy: role.string("policy"),
    policyArns: role.strings("policy_arns")?.map((arn) => ({ arn })),
    clientConfig: sts,
  };
  // The file is read each time, since its token is replaced as it expires.
  return async () => {
    const token =
      role.string("web_identity_token", "AWS_WEB_IDENTITY_TOKEN") ?? (file && (await readFile(file, "utf8")));
    return fromWebToken({ ...options, webIdentityToken: token ?? role.required("web_identity_token") })();
  };
}

/** `clientConfig` also serves single sign-on, which has a region and an address of its own. */
function profileClients(sts: ClientOptions): Parameters<typeof fromIni>[0] {
  const { region, endpoint, ...clientConfig } = sts;
  return {
    clientConfig,
    parentClientConfig: { region },
    roleAssumer: async (source, role) => (await import("@aws-sdk/client-sts")).getDefaultRoleAssumer(sts)(source, role),
    roleAssumerWithWebIdentity: async (role) =>
      (await import("@aws-sdk/client-sts")).getDefaultRoleAssumerWithWebIdentity(sts)(role),
  };
}

/** The SDK's usual chain, put together here so that the settings decide what is in it. */
async function fromChain(settings: Settings, sts: ClientOptions): Promise<Credentials> {
  const sdk = await providers();
  const profile = settings.string("profile", "AWS_PROFILE");
  const filesOf = (name: string, usual: string, ...variables: string[]): string[] => {
    const given = settings.strings(`${name}s`) ?? [settings.string(name, ...variables) ?? usual];
    const files = given.map((file) => settings.resolve(file));
    return files.some(existsSync) ? files.filter(existsSync) : files;
  };
  const clients = profileClients(sts);
  const configFiles = filesOf("shared_config_file", "~/.aws/config", "AWS_SHARED_CONFIG_FILE", "AWS_CONFIG_FILE");
  const profiles = filesOf("shared_credentials_file", "~/.aws/credentials", "AWS_SHARED_CREDENTIALS_FILE").flatMap(
    (filepath) =>
      configFiles.map((configFilepath) =>
        sdk.fromIni({ profile: profile ?? "default", filepath, configFilepath, ...clients }),
      ),
  );
  // Later files override earlier ones.
  const chain = profiles.toReversed();
  // A profile that was asked for is never passed over in favour of the machine's own identity.
  if (profile) return sdk.createCredentialChain(...chain);
  if (settings.variable("AWS_WEB_IDENTITY_TOKEN_FILE")) chain.unshift(await fromWebIdentity(settings.empty(), sts));
  if (settings.variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"))
    chain.push(sdk.fromHttp({}));
  else if (!settings.bool("skip_metadata_api_check", "AWS_EC2_METADATA_DISABLED"))
    chain.push(instanceCredentials(settings, sdk));
  return sdk.createCredentialChain(...chain);
}

function instanceCredentials(settings: Settings, sdk: Awaited<ReturnType<typeof providers>>): Credentials {
  for (const name of ["ec2_metadata_service_endpoint", "ec2_metadata_service_endpoint_mode"]) {
    if (settings.string(name)) settings.invalid(name, `is not supported: set AWS_${name.toUpperCase()} instead`);
  }
  return sdk.fromInstanceMetadata();
}
