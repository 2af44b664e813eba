import { Readable } from "node:stream";
import { toHttpHeadersLike } from "@azure/core-http-compat";
import { createHttpHeaders, type HttpHeaders } from "@azure/core-rest-pipeline";
import type { IHttpClient } from "@azure/storage-blob";
import { type HttpAnswer, type HttpClient, type HttpRequest, unlessOutage } from "../../net/http-client.ts";

export function azureHeaders({ headers }: HttpAnswer): HttpHeaders {
  return createHttpHeaders(Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)])));
}

/** Gives the storage SDK the proxies, certificates, limits and log that every backend has. */
export function storageTransport(
  client: HttpClient,
  options: Pick<HttpRequest, "credentialSource" | "silenceMs">,
): IHttpClient {
  return {
    async sendRequest(request) {
      const { method, body } = request;
      const { "accept-encoding": _, ...headers } = request.headers.toJson();
      const answer = unlessOutage(await client.send(new URL(request.url), { method, headers, body, ...options }));
      const content = request.streamResponseStatusCodes?.has(answer.status)
        ? { readableStreamBody: Readable.from([answer.body], { objectMode: false }) }
        : { bodyAsText: answer.body.toString() };
      return { request, status: answer.status, headers: toHttpHeadersLike(azureHeaders(answer)), ...content };
    },
  };
}
