import path from "node:path";
import { type BackendType, DEFAULT_WORKSPACE, type ObjectStore, objectPrefixOf, type StateStore } from "../backend.ts";
import { checkLockId, LockHeld, type LockInfo, parseLockInfo, type StateLock } from "../lock.ts";
import { settingsSchema } from "../settings.ts";
import { Bucket, NO_GENERATION, type ObjectKey, objectKeyOf } from "./bucket.ts";
import { GOOGLE_SETTINGS } from "./credentials.ts";

const STATE_SUFFIX = ".tfstate";

export const backendType: BackendType = {
  schema: settingsSchema({
    ...GOOGLE_SETTINGS,
    strings: [
      ...GOOGLE_SETTINGS.strings,
      ...["bucket", "prefix", "encryption_key", "kms_encryption_key", "storage_custom_endpoint", "universe_domain"],
    ],
  }),
  required: ["bucket"],

  async open(settings) {
    // Normalised as a path, which is where OpenTofu puts the state.
    const folder = path.posix.join((settings.string("prefix") ?? "").replace(/^\/+/, ""), "_").slice(0, -1);
    const key = await objectKeyOf(settings);
    const bucket = await Bucket.open(settings, settings.required("bucket"));
    return {
      workspaces: {
        async list() {
          const states = (await bucket.list(folder, "/")).filter((name) => name.endsWith(STATE_SUFFIX));
          const names = states.map((name) => name.slice(0, -STATE_SUFFIX.length));
          return names.filter((name) => name !== "" && name !== DEFAULT_WORKSPACE);
        },
        async delete(name) {
          await bucket.delete(folder + name + STATE_SUFFIX);
        },
      },
      store: async (name) => new GcsStore(bucket, folder + name, key),
      close: () => bucket.close(),
    };
  },
};

class GcsStore implements StateStore {
  readonly location: string;
  readonly qualifier: string;
  readonly lock: StateLock;
  readonly objects: ObjectStore;
  readonly writeIntervalMs = 1000;
  private readonly name: string;
  private generation = NO_GENERATION;

  constructor(
    private readonly bucket: Bucket,
    stem: string,
    private readonly key: ObjectKey,
  ) {
    this.name = stem + STATE_SUFFIX;
    this.location = `gs://${bucket.name}/${this.name}`;
    this.qualifier = bucket.api.origin;
    this.lock = new GcsLock(bucket, `${stem}.tflock`);
    const prefix = objectPrefixOf(this.name);
    this.objects = {
      location: `gs://${bucket.name}/${prefix}`,
      list: () => bucket.list(prefix),
      get: async (name) => (await bucket.get(prefix + name, key))?.data,
      put: async (name, data) => void (await bucket.put(prefix + name, data, key)),
      delete: async (name) => void (await bucket.delete(prefix + name)),
    };
  }

  async read(): Promise<Uint8Array | undefined> {
    const object = await this.bucket.get(this.name, this.key);
    this.generation = object?.generation ?? NO_GENERATION;
    return object?.data;
  }

  async write(data: Uint8Array): Promise<void> {
    const generation = await this.bucket.put(this.name, data, this.key, this.generation);
    if (!generation) throw new Error("another run has changed it since it was read");
    this.generation = generation;
  }
}

/** An object that only one run can create. The lock's ID is the object's generation. */
class GcsLock implements StateLock {
  heldId: string | undefined;
  private hasClaimed = false;

  constructor(
    private readonly bucket: Bucket,
    private readonly name: string,
  ) {}

  async acquire(info: LockInfo): Promise<void> {
    // A run that is waiting looks before it claims, since an object takes one write a second.
    const found = this.hasClaimed ? await this.read() : undefined;
    this.hasClaimed = true;
    if (!found) {
      const description = JSON.stringify({ ...info, Path: `gs://${this.bucket.name}/${this.name}` });
      this.heldId = await this.bucket.put(this.name, Buffer.from(description), {}, NO_GENERATION);
      if (this.heldId) return;
    }
    const lock = found ?? (await this.read());
    if (lock?.runId !== info.ID) throw new LockHeld(lock?.holder ?? {});
    this.heldId = lock.holder.ID;
  }

  async isHeld(): Promise<boolean> {
    return (await this.read())?.holder.ID === this.heldId;
  }

  release(): Promise<void> {
    return this.breakOpen(this.heldId ?? "");
  }

  async breakOpen(id: string): Promise<void> {
    const isGeneration = /^[1-9]\d{0,18}$/.test(id);
    if (isGeneration && (await this.bucket.delete(this.name, id))) return;
    checkLockId((await this.read())?.holder, id);
  }

  private async read(): Promise<{ holder: Partial<LockInfo>; runId?: string } | undefined> {
    const object = await this.bucket.get(this.name);
    const described = parseLockInfo(object?.data.toString());
    return object && { holder: { ...described, ID: object.generation }, runId: described.ID };
  }
}
