import { tryParseJson } from "../support/untrusted-json.ts";
import { type HttpAnswer, type HttpRequest, unexpected } from "./http-client.ts";

type Headers = HttpRequest["headers"];

/** How messages begin that are about the content of an answer. */
export const ANSWER = "the server's answer";

export function jsonRequest(method: string, content: object, headers?: Headers): HttpRequest {
  return { method, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(content) };
}

/** Fields that are undefined are left out. */
export function formRequest(fields: Readonly<Record<string, string | undefined>>, headers?: Headers): HttpRequest {
  const form = new URLSearchParams();
  for (const [name, value] of Object.entries(fields)) if (value !== undefined) form.set(name, value);
  return {
    method: "POST",
    headers: { "content-type": "application/x-www-form-urlencoded", ...headers },
    body: `${form}`,
  };
}

/** Throws unless the status is one of success. */
export function successful(answer: HttpAnswer): HttpAnswer {
  if (answer.status < 200 || answer.status > 299) throw unexpected(answer);
  return answer;
}

export function jsonIn(answer: HttpAnswer): unknown {
  const json = tryParseJson(successful(answer).body.toString());
  if (json === undefined) throw new Error(`${ANSWER} is not JSON`);
  return json;
}
