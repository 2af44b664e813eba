// Each way of getting credentials, against stand-ins for the services that issue them. A stand-in checks that it was
// given the right proof; the store checks that what the stand-in issued is what signs the request.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import http from "node:http";
import { text } from "node:stream/consumers";
import { describe, it, type TestContext } from "node:test";
import { startHttps } from "../support/backends/servers.ts";
import { type Files, sandbox } from "../support/sandbox.ts";
import { listen } from "../support/ssh.ts";

type Answer = (request: {
  url: string;
  headers: http.IncomingHttpHeaders;
  body: string;
}) => object | string | undefined;

const TOMORROW = new Date(Date.now() + 86_400_000);

/** Throttles each request once. Whatever `answer` has nothing for is taken for a request to the store, which is empty. */
function standIn(answer: Answer) {
  const signatures: string[] = [];
  const seen = new Set<string>();
  const handle: http.RequestListener = async (request, response) => {
    const { url = "", headers } = request;
    if (seen.size < seen.add(url).size) return response.writeHead(429).end();
    const content = answer({ url, headers, body: await text(request) });
    if (typeof content === "string") return response.end(content);
    if (content) return response.setHeader("content-type", "application/json").end(JSON.stringify(content));
    signatures.push(headers.authorization ?? "");
    response.setHeader("content-type", "application/xml");
    if (url.includes("list-type=")) return response.end("<ListBucketResult></ListBucketResult>");
    if (url.includes("comp=list")) return response.end("<EnumerationResults><Blobs/></EnumerationResults>");
    response.writeHead(404).end("<Error><Code>NoSuchKey</Code></Error>");
  };
  return { handle, signatures };
}

function backendFile(type: string, settings: object): Files {
  return { "main.tf.json": JSON.stringify({ terraform: { backend: { [type]: settings } } }) };
}

describe("signing in to AWS", { concurrency: 2 }, () => {
  const ROLE = "arn:aws:iam::123456789012:role/deploy";
  const START = "https://sso.example.test/start";
  const keys = (AccessKeyId: string) => ({ AccessKeyId, SecretAccessKey: "s", Token: "t", Expiration: TOMORROW });

  const answer: Answer = ({ url, headers, body }) => {
    if (body.includes("WebIdentityToken=proof")) {
      const fields = "<AccessKeyId>WEB</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>";
      const result = `<AssumeRoleWithWebIdentityResult><Credentials>${fields}</Credentials></AssumeRoleWithWebIdentityResult>`;
      return `<AssumeRoleWithWebIdentityResponse>${result}</AssumeRoleWithWebIdentityResponse>`;
    }
    if (url === "/container" && headers.authorization === "proof") return keys("CONTAINER");
    if (url === "/latest/api/token") return "proof";
    if (headers["x-aws-ec2-metadata-token"] === "proof") return url.endsWith("/deploy") ? keys("INSTANCE") : "deploy";
    if (headers["x-amz-sso_bearer_token"] !== "proof") return undefined;
    return { roleCredentials: { accessKeyId: "SSO", secretAccessKey: "s", sessionToken: "t", expiration: +TOMORROW } };
  };

  const FILES = {
    token: "proof",
    config: `[profile sso]\nsso_start_url = ${START}\nsso_region = eu-west-1\nsso_account_id = 1\nsso_role_name = deploy\n`,
    [`../home/.aws/sso/cache/${createHash("sha1").update(START).digest("hex")}.json`]: JSON.stringify({
      accessToken: "proof",
      expiresAt: TOMORROW,
    }),
  };
  const WAYS = {
    WEB: () => ({ AWS_WEB_IDENTITY_TOKEN_FILE: "token", AWS_ROLE_ARN: ROLE }),
    CONTAINER: (origin) => ({
      AWS_CONTAINER_CREDENTIALS_FULL_URI: `${origin}/container`,
      AWS_CONTAINER_AUTHORIZATION_TOKEN: "proof",
    }),
    INSTANCE: (origin) => ({ AWS_EC2_METADATA_DISABLED: "", AWS_EC2_METADATA_SERVICE_ENDPOINT: origin }),
    // The address of STS must not be taken for that of the sign-on service.
    SSO: (origin) => ({ AWS_PROFILE: "sso", AWS_CONFIG_FILE: "config", AWS_ENDPOINT_URL_STS: `${origin}/sts` }),
  };

  for (const [key, envFor] of Object.entries(WAYS)) {
    it(`works with ${key.toLowerCase()} credentials`, async (t) => {
      const notForSts: Answer = (request) => (request.url.startsWith("/sts") ? undefined : answer(request));
      const { handle, signatures } = standIn(notForSts);
      const server = http.createServer(handle);
      const origin = `http://127.0.0.1:${await listen(server)}`;
      t.after(() => server.close().closeAllConnections());
      const settings = { bucket: "states", key: "a", region: "us-east-1", use_path_style: true };
      const box = await sandbox(t, { ...FILES, ...backendFile("s3", settings) });
      await box.tufa(["init"], { env: { AWS_ENDPOINT_URL: origin, ...envFor(origin) } });
      assert.match(signatures[0], new RegExp(`Credential=${key}/`));
    });
  }
});

describe("signing in to Azure", { concurrency: 2 }, () => {
  const TOKEN = {
    access_token: "granted",
    token_type: "Bearer",
    expires_in: 3600,
    expires_on: Math.floor(+TOMORROW / 1000),
  };

  const answer: Answer = ({ url, headers, body }) => {
    const origin = `https://${headers.host}`;
    if (url.startsWith("/metadata/endpoints")) {
      const authentication = { loginEndpoint: origin, audiences: [origin] };
      return { authentication, resourceManager: origin, suffixes: { storage: "example.test" } };
    }
    if (url.includes("/.well-known/")) {
      const endpoint = `${origin}/tenant/token`;
      return { token_endpoint: endpoint, authorization_endpoint: endpoint, jwks_uri: endpoint, issuer: origin };
    }
    // A certificate signs an assertion of its own, which is a JSON Web Token.
    if (url.startsWith("/tenant/token") && /client_(secret|assertion)=(proof|eyJ)/.test(body)) return TOKEN;
    if (url.startsWith("/managed") && headers["x-identity-header"] === "proof") return TOKEN;
    const isAction = ["/actions?job=1&audience=api%3A%2F%2FAzureADTokenExchange", "/actions?audience=own"].includes(
      url,
    );
    if (isAction && headers.authorization === "Bearer job") return { value: "proof" };
    const isPipeline = url === "/pipeline?api-version=7.1&serviceConnectionId=connection";
    if (isPipeline && headers.authorization === "Bearer job") return { oidcToken: "proof" };
    if (url.includes("/storageAccounts/acct?"))
      return { properties: { primaryEndpoints: { blob: `${origin}/zone/` } } };
    const isKeyRequest = url.startsWith("/subscriptions/sub/resourceGroups/group/");
    return isKeyRequest && headers.authorization === "Bearer granted" ? { keys: [{ value: "a2V5" }] } : undefined;
  };

  async function signature(t: TestContext, envFor: (origin: string) => object, more = {}): Promise<string> {
    const { handle, signatures } = standIn(answer);
    const server = await startHttps(handle);
    t.after(server.stop);
    const host = `127.0.0.1:${server.port}`;
    const settings = { storage_account_name: "acct", container_name: "states", key: "a", resource_group_name: "group" };
    const box = await sandbox(t, {
      ...backendFile("azurerm", { ...settings, metadata_host: host, ...more }),
      token: "proof",
    });
    const signIn = envFor(`https://${host}`);
    if ("ARM_CLIENT_CERTIFICATE_PATH" in signIn) {
      await box.shell(`openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=client -keyout - > client.pem
        pack() { openssl pkcs12 -export -in client.pem "$@"; }
        pack -passout pass:sesame -out client.pfx
        pack -passout pass: -certpbe PBE-SHA1-3DES -keypbe PBE-SHA1-3DES -macalg sha1 -out older.pfx`);
    }
    const fromCli = JSON.stringify({ accessToken: "granted", expires_on: TOKEN.expires_on });
    // Only the token for the subscription is accepted, where one is named.
    const token = `case "$*" in *"--subscription sub"*) ;; *) [ -z "$ARM_SUBSCRIPTION_ID" ] || exit 1 ;; esac; echo '${fromCli}'`;
    const script = `if [ "$2" = show ]; then echo sub; else ${token}; fi`;
    box.addCommand("az", ["sh", "-c", script, "az"]);
    const env = { NODE_EXTRA_CA_CERTS: server.certificate, AZURE_STORAGE_SERVICE_ENDPOINT: `https://${host}/acct` };
    await box.tufa(["init"], { env: { ...env, ...signIn } });
    return signatures[0];
  }

  const APPLICATION = { ARM_TENANT_ID: "tenant", ARM_CLIENT_ID: "client", ARM_SUBSCRIPTION_ID: "sub" };
  const PKCS12 = { ...APPLICATION, ARM_CLIENT_CERTIFICATE_PATH: "client.pfx" };
  const WAYS = {
    "a certificate": () => ({ ...APPLICATION, ARM_CLIENT_CERTIFICATE_PATH: "client.pem" }),
    "a certificate in PKCS #12": () => ({ ...PKCS12, ARM_CLIENT_CERTIFICATE_PASSWORD: "sesame" }),
    "a certificate in older PKCS #12, without a password": () => ({
      ...PKCS12,
      ARM_CLIENT_CERTIFICATE_PATH: "older.pfx",
    }),
    "a secret": () => ({ ...APPLICATION, ARM_CLIENT_SECRET: "proof" }),
    OIDC: (origin) => ({
      ...APPLICATION,
      ARM_USE_OIDC: "true",
      ACTIONS_ID_TOKEN_REQUEST_URL: `${origin}/actions?job=1`,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: "job",
    }),
    "OIDC, at a URL that has an audience of its own": (origin) => ({
      ...APPLICATION,
      ARM_USE_OIDC: "true",
      ARM_USE_CLI: "false",
      ARM_OIDC_REQUEST_URL: `${origin}/actions?audience=own`,
      ARM_OIDC_REQUEST_TOKEN: "job",
    }),
    "a managed identity": (origin) => ({
      ARM_SUBSCRIPTION_ID: "sub",
      ARM_USE_MSI: "true",
      IDENTITY_ENDPOINT: `${origin}/managed`,
      IDENTITY_HEADER: "proof",
    }),
    "a workload identity": () => ({
      ...APPLICATION,
      ARM_USE_AKS_WORKLOAD_IDENTITY: "true",
      AZURE_FEDERATED_TOKEN_FILE: "token",
    }),
    "OIDC in Azure Pipelines": (origin) => ({
      ...APPLICATION,
      ARM_USE_OIDC: "true",
      ARM_USE_CLI: "false",
      ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID: "connection",
      SYSTEM_OIDCREQUESTURI: `${origin}/pipeline`,
      SYSTEM_ACCESSTOKEN: "job",
    }),
    "the CLI": () => ({}),
    "the CLI, where OIDC has no token": () => ({
      ...APPLICATION,
      ARM_USE_OIDC: "true",
      ARM_OIDC_TOKEN_FILE_PATH: "absent",
    }),
    "the CLI, at an endpoint that it looks up too": () => ({
      ARM_USE_DNS_ZONE_ENDPOINT: "true",
      AZURE_STORAGE_SERVICE_ENDPOINT: "https://127.0.0.1:1/unused",
    }),
  };

  for (const [way, envFor] of Object.entries(WAYS)) {
    it(`looks up the account's key with ${way}`, async (t) => {
      assert.match(await signature(t, envFor), /^SharedKey acct:/);
    });
  }

  it("prefers ado_service_connection_id to the connection in the environment", async (t) => {
    const envFor = (origin) => ({
      ...WAYS["OIDC in Azure Pipelines"](origin),
      ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID: "another",
    });
    assert.match(await signature(t, envFor, { ado_service_connection_id: "connection" }), /^SharedKey acct:/);
  });

  it("names the argument for a certificate's password when that is wrong", async (t) => {
    const env = { ...PKCS12, ARM_CLIENT_CERTIFICATE_PASSWORD: "barley" };
    await assert.rejects(
      signature(t, () => env),
      /"client_certificate_password"/,
    );
  });

  it("gives its token to the store itself, if told to", async (t) => {
    const env = { ...APPLICATION, ARM_CLIENT_SECRET: "proof", ARM_USE_AZUREAD: "true" };
    assert.equal(await signature(t, () => env), "Bearer granted");
  });
});
