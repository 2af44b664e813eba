import { readFile } from "node:fs/promises";
import type { S3ClientConfig } from "@aws-sdk/client-s3";
import type { FromTemporaryCredentialsOptions, fromIni } from "@aws-sdk/credential-providers";
import { parseDuration } from "../../values/duration.ts";
import { fromPlain } from "../../values/plain.ts";
import { renewing } from "../credentials.ts";
import { requireSameAsProcess } from "../process-environment.ts";
import type { Settings } from "../settings.ts";
import { processKeys } from "./credential-process.ts";
import { instanceKeys } from "./instance-metadata.ts";
import type { IniSection, SharedConfig } from "./shared-config.ts";

export type Credentials = ReturnType<typeof fromIni>;

/** What the client of any service is made from. */
export type ClientOptions = Pick<
  S3ClientConfig,
  "region" | "maxAttempts" | "retryMode" | "useDualstackEndpoint" | "useFipsEndpoint" | "requestHandler"
> & { readonly endpoint?: string; readonly ignoreConfiguredEndpointUrls?: boolean };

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

/** They say where the sessions of `aws sso login` and `aws login` are cached. */
const HOME_VARIABLES = ["HOME", "USERPROFILE"];

/** Slow to load, and not needed with plain keys. */
const providers = (): Promise<typeof import("@aws-sdk/credential-providers")> =>
  import("@aws-sdk/credential-providers");

export interface AwsIdentity {
  readonly credentials: Credentials;
  /** Where they come from, for the log. */
  readonly source: string;
}

/** What the ways of finding credentials share. `sts` gives the options of a client that signs as an identity does. */
interface Lookup {
  readonly settings: Settings;
  readonly config: SharedConfig;
  sts(source: string, retries?: boolean): ClientOptions;
}

/** In the order of the AWS SDK for Go, which OpenTofu and the AWS provider use. */
export async function awsIdentityOf(lookup: Lookup): Promise<AwsIdentity> {
  const { credentials, source } = await withRole(lookup, await baseIdentity(lookup));
  return { credentials: cached(credentials), source };
}

async function baseIdentity(lookup: Lookup): Promise<AwsIdentity> {
  const { settings, config } = lookup;
  const webIdentity = settings.object("assume_role_with_web_identity");
  if (webIdentity) return fromWebIdentity(lookup, webIdentity, 'the argument "assume_role_with_web_identity"');
  const accessKeyId = settings.string("access_key");
  if (accessKeyId) {
    return fromKeys(
      'the argument "access_key"',
      accessKeyId,
      settings.required("secret_key"),
      settings.string("token"),
    );
  }
  // The environment gives way to a profile that an argument names, but not to one that it names itself.
  if (!settings.string("profile")) {
    const inEnvironment = fromEnvironment(settings);
    if (inEnvironment) return inEnvironment;
    const variable = "AWS_WEB_IDENTITY_TOKEN_FILE";
    if (settings.variable(variable)) return fromWebIdentity(lookup, settings.empty(), variable);
  }
  return fromProfile(lookup, config.profileName, []);
}

/** The SDK would ask again before each request once fewer than five minutes are left. */
function cached(fetch: Credentials): Credentials {
  return renewing(async () => {
    const value = await fetch();
    return { value, expiresAt: value.expiration?.getTime() };
  });
}

async function withRole(lookup: Lookup, base: AwsIdentity): Promise<AwsIdentity> {
  const { settings } = lookup;
  const role = settings.object("assume_role");
  if (!role && !settings.has("role_arn")) return base;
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
  return assumeRole(lookup, base, params);
}

async function assumeRole(
  lookup: Lookup,
  base: AwsIdentity,
  params: FromTemporaryCredentialsOptions["params"],
): Promise<AwsIdentity> {
  const options = { params, masterCredentials: base.credentials, clientConfig: lookup.sts(base.source) };
  const credentials = (await providers()).fromTemporaryCredentials(options);
  return { credentials, source: `the role ${params.RoleArn}, assumed with ${base.source}` };
}

function secondsOf(role: Settings): number | undefined {
  const text = role.string("duration");
  if (text === undefined) return undefined;
  return Math.round((parseDuration(text) ?? role.invalid("duration", "must be a duration such as 1h")) / 1000);
}

function fromKeys(source: string, accessKeyId: string, secretAccessKey: string, sessionToken?: string): AwsIdentity {
  return { source, credentials: async () => ({ accessKeyId, secretAccessKey, sessionToken }) };
}

function fromEnvironment(settings: Settings): AwsIdentity | undefined {
  const variable = ["AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY"].find((name) => settings.variable(name)) ?? "";
  const [id, secret] = [settings.variable(variable), settings.variable("AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY")];
  return id && secret ? fromKeys(variable, id, secret, settings.variable("AWS_SESSION_TOKEN")) : undefined;
}

async function fromWebIdentity(lookup: Lookup, role: Settings, source: string): Promise<AwsIdentity> {
  const { fromWebToken } = await providers();
  const file = role.file("web_identity_token_file", "AWS_WEB_IDENTITY_TOKEN_FILE");
  const options = {
    roleArn: role.required("role_arn", "AWS_ROLE_ARN"),
    roleSessionName: role.string("session_name", "AWS_ROLE_SESSION_NAME"),
    durationSeconds: secondsOf(role),
    policy: role.string("policy"),
    policyArns: role.strings("policy_arns")?.map((arn) => ({ arn })),
    clientConfig: lookup.sts(source),
  };
  // The file is read each time, since its token is replaced as it expires.
  const credentials: Credentials = async () => {
    const token =
      role.string("web_identity_token", "AWS_WEB_IDENTITY_TOKEN") ?? (file && (await readFile(file, "utf8")));
    return fromWebToken({ ...options, webIdentityToken: token ?? role.required("web_identity_token") })();
  };
  return { credentials, source };
}

/** `callers` are the profiles that name this one as their source. */
async function fromProfile(lookup: Lookup, name: string, callers: readonly string[]): Promise<AwsIdentity> {
  const profile = lookup.config.section(name) ?? {};
  const source = `the profile "${name}"`;
  const { aws_access_key_id: id, aws_secret_access_key: secret, role_arn: RoleArn } = profile;
  const keys = id && secret ? fromKeys(source, id, secret, profile.aws_session_token) : undefined;
  // A source with keys of its own ends the chain, which lets a profile be its own source.
  if (keys && callers.length > 0) return keys;
  if (callers.includes(name)) throw new Error(`${source} is its own source, by way of source_profile`);
  const tokenFile = profile.web_identity_token_file;
  if (RoleArn && tokenFile && !keys && !profile.source_profile && !profile.credential_source) {
    const role = { role_arn: RoleArn, session_name: profile.role_session_name, web_identity_token_file: tokenFile };
    return fromWebIdentity(lookup, lookup.settings.other(fromPlain(role)), source);
  }
  const base = profile.source_profile
    ? await fromSourceProfile(lookup, profile.source_profile, [...callers, name])
    : (keys ?? (await fromOutsideProfile(lookup, name, profile)));
  if (!RoleArn) return base;
  if (profile.mfa_serial) throw new Error(`${source} has mfa_serial, and there is no way to give a code`);
  return assumeRole(lookup, base, {
    RoleArn,
    RoleSessionName: profile.role_session_name ?? `tufa-${Date.now()}`,
    ExternalId: profile.external_id,
    DurationSeconds: Number(profile.duration_seconds) || undefined,
  });
}

function fromSourceProfile(lookup: Lookup, name: string, callers: readonly string[]): Promise<AwsIdentity> {
  if (lookup.config.section(name)) return fromProfile(lookup, name, callers);
  throw new Error(`the profile "${callers.at(-1)}" has the source_profile "${name}", which does not exist`);
}

/** Where a profile without keys points, or else what the machine has. */
async function fromOutsideProfile(lookup: Lookup, name: string, profile: IniSection): Promise<AwsIdentity> {
  const { settings, config } = lookup;
  const source = `the profile "${name}"`;
  if (profile.credential_source) {
    const named = await fromCredentialSource(lookup, profile.credential_source);
    if (named) return named;
    throw new Error(`${source} has the credential_source "${profile.credential_source}", which gives no credentials`);
  }
  // These services have regions and addresses of their own, and the SDK wraps their outages beyond recognition.
  const { region, endpoint, ignoreConfiguredEndpointUrls, ...clientConfig } = lookup.sts(source, true);
  const options = { profile: name, clientConfig, parentClientConfig: { region }, ignoreCache: true };
  const sso = config.filesWith(name, "sso_session") ?? config.filesWith(name, "sso_start_url");
  if (sso) {
    requireSameAsProcess(settings, `the single sign-on of ${source}`, HOME_VARIABLES);
    return { source, credentials: (await providers()).fromSSO({ ...options, ...sso }) };
  }
  const login = config.filesWith(name, "login_session");
  if (login) {
    requireSameAsProcess(settings, `the login of ${source}`, [...HOME_VARIABLES, "AWS_LOGIN_CACHE_DIRECTORY"]);
    return { source, credentials: (await providers()).fromLoginCredentials({ ...options, ...login }) };
  }
  const command = profile.credential_process;
  if (command) return { source, credentials: () => processKeys(settings, command) };
  const ofMachine = (await fromContainer(settings)) ?? fromInstance(lookup);
  if (ofMachine) return ofMachine;
  throw new Error(`no AWS credentials were found in the arguments, the environment or ${source}`);
}

async function fromCredentialSource(lookup: Lookup, name: string): Promise<AwsIdentity | undefined> {
  if (name === "Environment") return fromEnvironment(lookup.settings);
  if (name === "EcsContainer") return fromContainer(lookup.settings);
  return name === "Ec2InstanceMetadata" ? fromInstance(lookup) : undefined;
}

async function fromContainer(settings: Settings): Promise<AwsIdentity | undefined> {
  // For one that is undefined, the SDK would take the process's.
  const variable = (name: string): string => settings.variable(`AWS_CONTAINER_${name}`) ?? "";
  if (!variable("CREDENTIALS_RELATIVE_URI") && !variable("CREDENTIALS_FULL_URI")) return undefined;
  const tokenFile = variable("AUTHORIZATION_TOKEN_FILE");
  const credentials = (await providers()).fromHttp({
    awsContainerCredentialsRelativeUri: variable("CREDENTIALS_RELATIVE_URI"),
    awsContainerCredentialsFullUri: variable("CREDENTIALS_FULL_URI"),
    awsContainerAuthorizationToken: variable("AUTHORIZATION_TOKEN"),
    awsContainerAuthorizationTokenFile: tokenFile && settings.resolve(tokenFile),
  });
  return { credentials, source: "the container's endpoint" };
}

function fromInstance({ settings, config }: Lookup): AwsIdentity | undefined {
  if (settings.bool("skip_metadata_api_check", "AWS_EC2_METADATA_DISABLED")) return undefined;
  return { credentials: () => instanceKeys(settings, config), source: "the instance's metadata service" };
}
