import { Readable } from "node:stream";
import { toHttpHeadersLike } from "@azure/core-http-compat";
import { createHttpHeaders, type HttpHeaders, type HttpClient as PipelineClient } from "@azure/core-rest-pipeline";
import type { IHttpClient } from "@azure/storage-blob";
import { type HttpAnswer, type HttpClient, type HttpRequest, unlessOutage } from "../../net/http-client.ts";
import { retrying } from "../../net/retry.ts";
import { READ_POLICY } from "../retrier.ts";

function azureHeaders({ headers }: HttpAnswer): HttpHeaders {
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

/** The same for the identity SDK. It wraps errors beyond recognition, so an outage is outlasted here. */
export function identityTransport(client: Pick<HttpClient, "send">, credentialSource: string): PipelineClient {
  return {
    async sendRequest(request) {
      const { "accept-encoding": _, ...headers } = request.headers.toJSON();
      const body = typeof request.body === "string" ? request.body : undefined;
      const send = (): Promise<HttpAnswer> =>
        client.send(new URL(request.url), { method: request.method, headers, body, credentialSource });
      const answer = await retrying(READ_POLICY, () => send().then(unlessOutage));
      return { request, status: answer.status, headers: azureHeaders(answer), bodyAsText: answer.body.toString() };
    },
  };
}
