import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";
import protobuf from "protobufjs";
import { callerOf } from "./google-sign-in.ts";
import type { Answer, Request } from "./stand-in.ts";

/** Each name has a key of its own. */
function keyNamed(name: string): Buffer {
  return createHash("sha256").update(name).digest();
}

function seal(name: string, plain: Buffer) {
  const iv = randomBytes(12);
  const cipher = createCipheriv("aes-256-gcm", keyNamed(name), iv);
  const value = Buffer.concat([cipher.update(plain), cipher.final()]);
  return { iv, tag: cipher.getAuthTag(), value };
}

function unseal(name: string, { iv, tag, value }: ReturnType<typeof seal>): Buffer | undefined {
  try {
    const decipher = createDecipheriv("aes-256-gcm", keyNamed(name), iv).setAuthTag(tag);
    return Buffer.concat([decipher.update(value), decipher.final()]);
  } catch {
    return undefined;
  }
}

function transformWhole(method: string, name: string, data: Buffer): Buffer | undefined {
  if (method === "encrypt") return Buffer.concat(Object.values(seal(name, data)));
  return unseal(name, { iv: data.subarray(0, 12), tag: data.subarray(12, 28), value: data.subarray(28) });
}

/** OpenTofu speaks gRPC to it, and Tufa REST. */
export function cloudKms(request: Request): Answer {
  if (!callerOf(request)) return { status: 401 };
  if (request.headers["content-type"] === "application/grpc") return cloudKmsOverGrpc(request);
  const [, name = "", method = ""] = /^\/v1\/(.+):(\w+)$/.exec(request.url.pathname) ?? [];
  const [from, to] = method === "encrypt" ? ["plaintext", "ciphertext"] : ["ciphertext", "plaintext"];
  const { [from]: data, additionalAuthenticatedData = "" } = JSON.parse(request.body.toString());
  const result = transformWhole(method, name + additionalAuthenticatedData, Buffer.from(data, "base64"));
  return result ? { json: { [to]: result.toString("base64") } } : { status: 400, body: "Decryption failed" };
}

function cloudKmsOverGrpc({ url, body }: Request): Answer {
  const method = url.pathname.endsWith("/Encrypt") ? "encrypt" : "decrypt";
  // Both requests hold the key's name and then the data.
  const reader = protobuf.Reader.create(body.subarray(5));
  const [name, data] = [reader.skip(1).string(), Buffer.from(reader.skip(1).bytes())];
  const result = transformWhole(method, name, data);
  const field = method === "encrypt" ? 2 : 1;
  const message = protobuf.Writer.create()
    .uint32((field << 3) | 2)
    .bytes(result ?? Buffer.alloc(0))
    .finish();
  return {
    headers: { "content-type": "application/grpc" },
    body: Buffer.concat([Buffer.from([0, 0, 0, 0, message.length]), message]),
    trailers: { "grpc-status": result ? "0" : "3" },
  };
}

/** It takes the token whose text is the resource that it was issued for. */
export function keyVault({ url, headers, body }: Request): Answer {
  if (!headers.authorization?.startsWith("Bearer https://vault.azure.net")) {
    const challenge = 'Bearer authorization="https://login.test/tenant", resource="https://vault.azure.net"';
    return { status: 401, headers: { "www-authenticate": challenge } };
  }
  const [, name = "", version, method = ""] = /^\/keys\/([^/]+)\/(?:([^/]*)\/)?(\w+)$/.exec(url.pathname) ?? [];
  const { alg, ...given } = JSON.parse(body.toString());
  const bytes = (field: string) => Buffer.from(/^[\w-]*$/.test(given[field]) ? (given[field] ?? "") : "", "base64url");
  const result = (fields: Record<string, Buffer | undefined>): Answer => {
    if (!fields.value || (method === "decrypt" && version !== "v7")) return { status: 400, body: "BadParameter" };
    const encoded = Object.entries(fields).map(([field, data]) => [field, data?.toString("base64url")]);
    return { json: { kid: `${url.origin}/keys/${name}/v7`, ...Object.fromEntries(encoded) } };
  };
  if (alg === "RSA-OAEP-256") return result({ value: transformWhole(method, name, bytes("value")) });
  if (method === "encrypt") return result(seal(name, bytes("value")));
  return result({ value: unseal(name, { iv: bytes("iv"), tag: bytes("tag"), value: bytes("value") }) });
}
