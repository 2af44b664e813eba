import { createHash, createHmac, createVerify, generateKeyPairSync } from "node:crypto";
import type { Answer, Request, Service } from "./stand-in.ts";

const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

export const SERVICE_ACCOUNT = {
  type: "service_account",
  project_id: "project",
  client_email: "robot@project.test",
  private_key_id: "1",
  private_key: privateKey.export({ type: "pkcs8", format: "pem" }),
  token_uri: "https://oauth2.googleapis.com/token",
};

const DENIED: Answer = { status: 401, json: { error: "invalid_grant" } };

/** A token is "token-of-" and whose it is. */
function granted(who: string): Answer {
  return { json: { access_token: `token-of-${who}`, token_type: "Bearer", expires_in: 3600 } };
}

function signer(jwt: string): string | undefined {
  const [header, claims, signature] = jwt.split(".");
  if (!signature || !createVerify("sha256").update(`${header}.${claims}`).verify(publicKey, signature, "base64url"))
    return;
  return JSON.parse(Buffer.from(claims, "base64url").toString()).iss;
}

/** Checks the signed request as AWS would. A key's secret is its ID and "-secret". */
function awsCaller(proof: string): Answer {
  const { url, headers: pairs } = JSON.parse(decodeURIComponent(proof.replaceAll("+", " ")));
  const headers = Object.fromEntries(pairs.map(({ key, value }) => [key.toLowerCase(), value]));
  const [, id, scope, names, given] =
    /Credential=(\w+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(headers.authorization) ?? [];
  const hash = (text: string) => createHash("sha256").update(text).digest("hex");
  const lines = names.split(";").map((name) => `${name}:${headers[name]}\n`);
  const request = `POST\n/\n${url.split("?")[1]}\n${lines.join("")}\n${names}\n${hash("")}`;
  const steps = [...scope.split("/"), `AWS4-HMAC-SHA256\n${headers["x-amz-date"]}\n${scope}\n${hash(request)}`];
  const signature = steps.reduce((key, step) => createHmac("sha256", key).update(step).digest(), `AWS4${id}-secret`);
  const isForGoogle = names.includes("x-goog-cloud-target-resource");
  return isForGoogle && signature.toString("hex") === given ? granted(`${id}-in-${scope.split("/")[1]}`) : DENIED;
}

const AWS_METADATA = {
  "/aws/zone": "eu-west-1b",
  "/aws/roles": "web",
  "/aws/roles/web": JSON.stringify({ AccessKeyId: "role", SecretAccessKey: "role-secret", Token: "t" }),
};

/** Google's services take their own tokens, and claims that a service account has signed. */
export function callerOf({ headers }: Request): string | undefined {
  const token = headers.authorization?.replace("Bearer ", "") ?? "";
  return /^token-of-(.+)/.exec(token)?.[1] ?? signer(token);
}

export const GOOGLE_SIGN_IN: Record<string, Service> = {
  "oauth2.googleapis.com"({ body }) {
    const form = new URLSearchParams(body.toString());
    const who = form.get("refresh_token") === "refresh" ? "person" : signer(form.get("assertion") ?? "");
    return who ? granted(who) : DENIED;
  },

  "sts.googleapis.com"({ body }) {
    const form = new URLSearchParams(body.toString());
    if (form.get("refresh_token") === "refresh") return granted("employee");
    if (form.get("subject_token_type")?.includes("aws4")) return awsCaller(form.get("subject_token") ?? "");
    return form.get("subject_token") === "proof" ? granted("workload") : DENIED;
  },

  /** The token names the whole chain, as "caller>delegate>account". */
  "iamcredentials.googleapis.com"(request) {
    const caller = callerOf(request);
    if (!caller) return DENIED;
    const { delegates = [] } = JSON.parse(request.body.toString());
    const chain = [...(delegates ?? []), request.url.pathname].map(
      (name) => /serviceAccounts\/([^:]+)/.exec(name)?.[1],
    );
    const expireTime = new Date(Date.now() + 3_600_000).toISOString();
    return { json: { accessToken: `token-of-${[caller, ...chain].join(">")}`, expireTime } };
  },

  /** The metadata servers, and the issuer of a workload's proof. */
  "127.0.0.1"({ url, headers }) {
    if (url.pathname === "/aws/session") return { body: "session" };
    if (headers["x-aws-ec2-metadata-token"] === "session") return { body: AWS_METADATA[url.pathname] };
    if (url.pathname === "/proof") return headers["x-job"] === "1" ? { json: { value: "proof" } } : DENIED;
    if (headers["metadata-flavor"] !== "Google" || !url.pathname.endsWith("/token")) return { status: 404 };
    return granted("machine");
  },
};
