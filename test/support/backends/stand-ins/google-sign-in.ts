import { createVerify, generateKeyPairSync } from "node:crypto";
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

  /** The metadata server, and the issuer of a workload's proof. */
  "127.0.0.1"({ url, headers }) {
    if (url.pathname === "/proof") return headers["x-job"] === "1" ? { json: { value: "proof" } } : DENIED;
    if (headers["metadata-flavor"] !== "Google" || !url.pathname.endsWith("/token")) return { status: 404 };
    return granted("machine");
  },
};
