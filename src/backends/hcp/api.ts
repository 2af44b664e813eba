import { type HttpAnswer, HttpClient, type HttpRequest, unexpected } from "../../net/http-client.ts";
import { jsonIn, jsonRequest, successful } from "../../net/json.ts";
import { listMember, member, stringMember, tryParseJson } from "../../support/untrusted-json.ts";
import type { HostToken } from "../backend.ts";
import type { Surroundings } from "../settings.ts";

export const DEFAULT_HOST = "app.terraform.io";
/** Hosts name the same API in several ways. */
export const API_SERVICES = ["tfe.v2", "tfe.v2.1", "state.v2"];
const JSON_API = "application/vnd.api+json";
const PAGE_SIZE = "100";

export function attributeOf(resource: unknown, name: string): unknown {
  return member(member(resource, "attributes"), name);
}

/** The API of HCP Terraform, which other hosts offer too. It answers 404 for what a token may not see. */
export class HcpApi {
  private readonly client: HttpClient;

  constructor(
    private readonly base: URL,
    private readonly token: HostToken,
    surroundings: Surroundings,
  ) {
    this.client = new HttpClient(surroundings);
  }

  /** The resource at a route, if it can be seen. */
  async get(route: string): Promise<unknown> {
    const answer = await this.send(route, { method: "GET" });
    return answer.status === 404 ? undefined : dataIn(answer);
  }

  async list(route: string, filters: Readonly<Record<string, string>>): Promise<unknown[]> {
    const resources: unknown[] = [];
    for (let page: unknown = 1; typeof page === "number"; ) {
      const query = new URLSearchParams({ ...filters, "page[number]": `${page}`, "page[size]": PAGE_SIZE });
      const document = jsonIn(explained(await this.send(`${route}?${query}`, { method: "GET" })));
      resources.push(...listMember(document, "data"));
      page = member(member(member(document, "meta"), "pagination"), "next-page");
    }
    return resources;
  }

  /** Gives back any status. */
  async post(route: string, content?: object): Promise<HttpAnswer> {
    const request = content ? jsonRequest("POST", content) : { method: "POST" };
    return explained(await this.send(route, request));
  }

  async patch(route: string, content: object): Promise<void> {
    successful(explained(await this.send(route, jsonRequest("PATCH", content))));
  }

  async delete(route: string): Promise<void> {
    const answer = await this.send(route, { method: "DELETE" });
    if (answer.status !== 404) successful(explained(answer));
  }

  /** Another host is not shown the token: the address itself is the permission there. */
  async download(address: string): Promise<Buffer> {
    const url = new URL(address, this.base);
    const request = { method: "GET", followsRedirects: true, hasSecretPath: true };
    return successful(await this.client.send(url, url.origin === this.base.origin ? this.signed(request) : request))
      .body;
  }

  close(): Promise<void> {
    return this.client.close();
  }

  private signed(request: HttpRequest): HttpRequest {
    const { text, source } = this.token;
    return {
      ...request,
      headers: { ...request.headers, authorization: `Bearer ${text.trim()}` },
      credentialSource: source,
    };
  }

  private async send(route: string, request: HttpRequest): Promise<HttpAnswer> {
    const headers = { accept: JSON_API, "content-type": JSON_API };
    const answer = await this.client.send(new URL(route, this.base), this.signed({ ...request, headers }));
    if (answer.status !== 401) return answer;
    throw unexpected({ ...answer, body: Buffer.from(`for a new token, run \`tufa login ${this.base.host}\``) });
  }
}

export function dataIn(answer: HttpAnswer): unknown {
  return member(jsonIn(explained(answer)), "data");
}

/** A refusal with the server's own sentences as its body, and not the JSON around them. */
function explained(answer: HttpAnswer): HttpAnswer {
  if (answer.status < 400) return answer;
  const errors = listMember(tryParseJson(answer.body.toString()), "errors");
  const sentences = errors.flatMap((each) => stringMember(each, "detail") ?? stringMember(each, "title") ?? []);
  return sentences.length > 0 ? { ...answer, body: Buffer.from(sentences.join(" ")) } : answer;
}
