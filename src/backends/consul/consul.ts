import { gunzipSync, gzipSync } from "node:zlib";
import { md5 } from "../../net/http-client.ts";
import { Outage } from "../../net/outage.ts";
import { Fields } from "../../state/fields.ts";
import { type BackendType, DEFAULT_WORKSPACE, type ObjectStore, type StateStore } from "../backend.ts";
import { chunksOf } from "../chunks.ts";
import { settingsSchema } from "../settings.ts";
import { below, ConsulApi } from "./consul-api.ts";
import { ConsulLock } from "./consul-lock.ts";

/** Consul's limit for a value. A transaction has the same limit, and carries its values in base64. */
const CHUNK_BYTES = 512 * 1024;
const INLINE_BYTES = CHUNK_BYTES / 2;
const GZIP_MAGIC = 0x1f;
const READ_ATTEMPTS = 3;

export const backendType: BackendType = {
  schema: settingsSchema({
    strings: [
      "path",
      "access_token",
      "address",
      "scheme",
      "datacenter",
      "http_auth",
      "ca_file",
      "cert_file",
      "key_file",
    ],
    bools: ["gzip", "lock"],
  }),
  required: ["path"],

  async open(settings) {
    const path = settings.required("path");
    const prefix = `${path}-env:`;
    const options = { gzip: settings.bool("gzip") ?? false, lock: settings.bool("lock") ?? true };
    const api = new ConsulApi(settings);
    return {
      workspaces: {
        list: async () =>
          (await api.keys(prefix)).map((key) => key.slice(prefix.length)).filter((name) => !name.includes("/")),
        async delete(name) {
          await api.delete(prefix + name);
          await api.delete(below(prefix + name, "tfstate."), { recurse: "" });
        },
      },
      store: async (name) => new ConsulStore(api, name === DEFAULT_WORKSPACE ? path : prefix + name, options),
      close: () => api.close(),
    };
  },
};

/** A large state is stored in chunks, and its key then holds a list of them. */
function parseManifest(value: Buffer): { hash: string; chunks: string[] } | undefined {
  if (!/^\s*\{\s*"(chunks|current-hash)"/.test(value.toString("utf8", 0, 64))) return undefined;
  const manifest = Fields.parse(value, "the list of the state's chunks");
  return { hash: manifest.string("current-hash"), chunks: manifest.strings("chunks") };
}

class ConsulStore implements StateStore {
  readonly location: string;
  readonly qualifier: string;
  readonly lock: ConsulLock | undefined;
  readonly objects: ObjectStore;
  private readonly gzip: boolean;
  /** What was last read or written. A write succeeds only if the key is still at this index. */
  private known: { index: number; chunksHash?: string } = { index: 0 };

  constructor(
    private readonly api: ConsulApi,
    private readonly key: string,
    options: { gzip: boolean; lock: boolean },
  ) {
    this.location = `${api.address}/v1/kv/${key}`;
    this.qualifier = JSON.stringify(api.scope);
    this.lock = options.lock ? new ConsulLock(api, key) : undefined;
    this.gzip = options.gzip;
    const prefix = below(key, ".journal/");
    this.objects = {
      location: `${api.address}/v1/kv/${prefix}`,
      maxBytes: INLINE_BYTES,
      list: async () => (await api.keys(prefix)).map((found) => found.slice(prefix.length)),
      get: async (name) => (await api.get(prefix + name))?.value,
      put: (name, data) => this.putUnderLock(prefix + name, data),
      delete: (name) => api.delete(prefix + name),
    };
  }

  async read(): Promise<Uint8Array | undefined> {
    // A run that is writing deletes the chunks that it has replaced.
    for (let attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
      const entry = await this.api.get(this.key);
      const manifest = entry && parseManifest(entry.value);
      this.known = { index: entry?.index ?? 0, chunksHash: manifest?.hash };
      if (!entry) return undefined;
      const parts = manifest ? await Promise.all(manifest.chunks.map((key) => this.api.get(key))) : [entry];
      if (!parts.every((part) => part !== undefined)) continue;
      const payload = Buffer.concat(parts.map((part) => part.value));
      const data = payload[0] === GZIP_MAGIC ? gunzipSync(payload) : payload;
      if (!manifest || manifest.hash === md5(data, "hex")) return data;
    }
    throw new Error("its chunks are missing or do not match their hash");
  }

  async write(data: Uint8Array): Promise<void> {
    const payload = this.gzip ? gzipSync(data) : Buffer.from(data);
    const chunksHash = payload.length > INLINE_BYTES ? md5(data, "hex") : undefined;
    const value = chunksHash ? await this.writeChunks(payload, chunksHash) : payload;
    const replaced = this.known.chunksHash;
    this.known = { index: await this.swap(value), chunksHash };
    if (replaced && replaced !== chunksHash) {
      await this.api.delete(below(this.key, `tfstate.${replaced}/`), { recurse: "" }).catch(() => undefined);
    }
  }

  private async writeChunks(payload: Buffer, hash: string): Promise<Buffer> {
    const chunks: string[] = [];
    for (const chunk of chunksOf(payload, CHUNK_BYTES)) {
      const key = below(this.key, `tfstate.${hash}/${chunks.length}`);
      await this.api.put(key, chunk);
      chunks.push(key);
    }
    return Buffer.from(JSON.stringify({ chunks, "current-hash": hash }));
  }

  private async swap(value: Buffer): Promise<number> {
    const write = { Verb: "cas", Key: this.key, Value: value.toString("base64"), Index: this.known.index };
    const index = await this.api.transact([...(this.lock?.conditions() ?? []), write]);
    if (index !== undefined) return index;
    const current = await this.api.get(this.key);
    // An attempt whose answer was lost may have gone through.
    if (current?.value.equals(value)) return current.index;
    if ((current?.index ?? 0) !== this.known.index) throw new Error("another run has changed it since it was read");
    return this.regainLock();
  }

  private async putUnderLock(Key: string, data: Uint8Array): Promise<void> {
    const write = { Verb: "set", Key, Value: Buffer.from(data).toString("base64") };
    if ((await this.api.transact([...(this.lock?.conditions() ?? []), write])) === undefined) await this.regainLock();
  }

  /** Fails in any case, so that the write is made again. */
  private async regainLock(): Promise<never> {
    await this.lock?.regain();
    throw new Outage("the session that held the lock has ended");
  }
}
