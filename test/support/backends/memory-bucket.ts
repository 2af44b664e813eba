import http from "node:http";
import { buffer } from "node:stream/consumers";
import { listen } from "../ssh.ts";

/** Is awaited before each request. A status that it gives is the answer. */
export type Gate = (method: string, key: string) => Promise<number | undefined> | number | undefined;

/** As much of S3 as the backend uses, in memory, for runs whose requests are counted, delayed or refused. */
export async function startMemoryBucket(gate: Gate = () => undefined) {
  const objects = new Map<string, Buffer>();
  const totals = { bytesSent: 0, stateWrites: 0, journalWrites: 0 };

  function answer(
    method: string,
    key: string,
    prefix: string | null,
    isExclusive: boolean,
    body: Buffer,
  ): [number, (string | Buffer)?] {
    if (prefix !== null) {
      const listed = [...objects.keys()].filter((name) => name.startsWith(prefix));
      return [
        200,
        `<ListBucketResult>${listed.map((name) => `<Contents><Key>${name}</Key></Contents>`).join("")}</ListBucketResult>`,
      ];
    }
    if (method === "DELETE") objects.delete(key);
    else if (method !== "PUT")
      return objects.has(key) ? [200, objects.get(key)] : [404, "<Error><Code>NoSuchKey</Code></Error>"];
    else if (isExclusive && objects.has(key)) return [412, "<Error><Code>PreconditionFailed</Code></Error>"];
    else {
      objects.set(key, body);
      if (key.endsWith(".tfstate")) totals.stateWrites++;
      if (key.includes(".journal/")) totals.journalWrites++;
    }
    return [200];
  }

  const server = http.createServer(async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    totals.bytesSent += body.length;
    const [path = "", query] = (request.url ?? "").split("?");
    const [method = "", key] = [request.method, decodeURIComponent(path.replace(/^\/states\/?/, ""))];
    const prefix = key === "" ? (new URLSearchParams(query).get("prefix") ?? "") : null;
    const imposed = await gate(method, prefix ?? key);
    const [status, content] = imposed
      ? [imposed, `<Error><Code>${imposed === 403 ? "AccessDenied" : "InternalError"}</Code></Error>`]
      : answer(method, key, prefix, "if-none-match" in request.headers, body);
    response.writeHead(status).end(content);
  });
  const endpoint = `http://127.0.0.1:${await listen(server)}`;
  const skipped = ["credentials_validation", "requesting_account_id", "metadata_api_check", "s3_checksum"];
  const settings = {
    ...{
      bucket: "states",
      key: "main.tfstate",
      region: "us-east-1",
      endpoints: { s3: endpoint },
      use_path_style: true,
    },
    ...{ access_key: "test", secret_key: "test", use_lockfile: true },
    ...Object.fromEntries(skipped.map((name) => [`skip_${name}`, true])),
  };
  return {
    objects,
    totals,
    endpoint,
    backendFile: (overrides = {}) => ({
      "backend.tf.json": JSON.stringify({ terraform: { backend: { s3: { ...settings, ...overrides } } } }),
    }),
    stop: () => server.close().closeAllConnections(),
  };
}
