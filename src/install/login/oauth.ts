import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { READ_POLICY } from "../../backends/retrier.ts";
import { HttpClient, resolveUrl } from "../../net/http-client.ts";
import { ANSWER, formRequest, jsonIn } from "../../net/json.ts";
import { retrying } from "../../net/retry.ts";
import { sha256 } from "../../support/sha256.ts";
import { listMember, requiredString, stringMember, stringsMember } from "../../support/untrusted-json.ts";
import type { Installation } from "../installation.ts";

const CALLBACK_PATH = "/login";

/** The `login.v1` service of a discovery document, and that document's address. */
export interface LoginService {
  readonly description: unknown;
  readonly base: URL;
}

/** OAuth's authorization code grant, with PKCE. `visit` sends the user to the host's page. */
export async function authorize(
  installation: Installation,
  service: LoginService,
  visit: (url: URL) => void,
): Promise<string> {
  const { description } = service;
  const grants = stringsMember(description, "grant_types");
  if (grants.length > 0 && !grants.includes("authz_code")) throw new Error("it offers no login through a browser");
  const client_id = requiredString(description, "client", "its login service");
  const [page, tokenUrl] = [endpoint(service, "authz"), endpoint(service, "token")];
  const [state, code_verifier] = [randomBytes(16).toString("hex"), randomBytes(32).toString("base64url")];
  const server = createServer();
  const client = new HttpClient(installation);
  try {
    const redirect_uri = `http://localhost:${await listen(server, listMember(description, "ports"))}${CALLBACK_PATH}`;
    const scope = stringsMember(description, "scopes").join(" ");
    const code_challenge = sha256(code_verifier, "base64url");
    const query = {
      response_type: "code",
      client_id,
      redirect_uri,
      state,
      scope,
      code_challenge,
      code_challenge_method: "S256",
    };
    for (const [name, value] of Object.entries(query)) if (value) page.searchParams.set(name, value);
    const received = receiveCode(server, state, installation.signal);
    visit(page);
    const request = formRequest({
      grant_type: "authorization_code",
      code: await received,
      client_id,
      redirect_uri,
      code_verifier,
    });
    const answer = await retrying(READ_POLICY, async () => jsonIn(await client.send(tokenUrl, request)));
    return requiredString(answer, "access_token", ANSWER);
  } finally {
    server.close().closeAllConnections();
    await client.close();
  }
}

/** The address is handed to the system's opener, which would start a program for other schemes. */
function endpoint({ description, base }: LoginService, name: string): URL {
  const url = resolveUrl(stringMember(description, name), base);
  if (!/^https?:$/.test(url.protocol)) throw new Error(`the "${name}" of its login service is not an HTTPS URL`);
  return url;
}

/** On the first free port of the range, or on any. */
async function listen(server: Server, range: readonly unknown[]): Promise<number> {
  const [first = 0, last = first] = range.map(Number);
  for (let port = first; port <= last; port++) {
    await once(server.listen(port, "127.0.0.1"), "listening").catch(() => undefined);
    const address = server.address();
    if (address && typeof address === "object") return address.port;
  }
  throw new Error(`none of the ports ${first} to ${last} is free for the browser's answer`);
}

function receiveCode(server: Server, state: string, signal: AbortSignal): Promise<string> {
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(new Error("it was interrupted")), { once: true });
    server.on("request", ({ url = "" }, response) => {
      const query = new URLSearchParams(url.replace(/^[^?]*/, ""));
      // Any page in the browser can ask this server, but only the host's knows the state.
      if (query.get("state") !== state) return void response.writeHead(400).end();
      const code = query.get("code");
      response.setHeader("content-type", "text/plain");
      response.end("You can close this page and return to the terminal.\n", () => {
        if (code) resolve(code);
        else reject(new Error(`it refused: ${JSON.stringify(query.get("error_description") ?? query.get("error"))}`));
      });
    });
  });
}
