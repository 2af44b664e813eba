import { type BackendType, DEFAULT_WORKSPACE, type StateLock, type StateStore } from "../backend.ts";
import { checkLockId, LockHeld, type LockInfo, parseLockInfo } from "../lock.ts";
import { type Settings, settingsSchema } from "../settings.ts";
import { Bucket } from "./bucket.ts";
import { OLDER_ROLE_ARGUMENTS } from "./credentials.ts";
import type { LockTable } from "./lock-table.ts";
import { AWS_SETTINGS, openAwsSession } from "./session.ts";

const OLDER_ENDPOINTS = ["endpoint", "dynamodb_endpoint", "iam_endpoint", "sts_endpoint"];

/** One place where a lock's description can be put by only one run at a time. */
export interface LockSlot {
  /** False if it is taken. */
  claim(description: string): Promise<boolean>;
  read(): Promise<string | undefined>;
  /** Given what `read` returned. */
  clear(description: string): Promise<void>;
}

export const backendType: BackendType = {
  schema: settingsSchema({
    strings: [
      ...AWS_SETTINGS.strings,
      ...OLDER_ENDPOINTS,
      ...["bucket", "key", "workspace_key_prefix", "acl", "kms_key_id", "sse_customer_key", "dynamodb_table"],
      ...["shared_credentials_file", "role_arn", "session_name", "external_id", "assume_role_policy"],
    ],
    bools: [
      ...AWS_SETTINGS.bools,
      ...[
        "encrypt",
        "use_lockfile",
        "use_path_style",
        "force_path_style",
        "skip_region_validation",
        "skip_s3_checksum",
      ],
    ],
    numbers: [...AWS_SETTINGS.numbers, "assume_role_duration_seconds"],
    stringSets: [...AWS_SETTINGS.stringSets, "assume_role_policy_arns", "assume_role_transitive_tag_keys"],
    stringMaps: ["state_tags", "lock_tags", "assume_role_tags"],
    objects: { ...AWS_SETTINGS.objects, endpoints: { strings: ["s3", "iam", "sts", "dynamodb"] } },
  }),
  required: ["bucket", "key"],

  async open(settings) {
    checkSettings(settings);
    const key = settings.required("key");
    const folder = settings.has("workspace_key_prefix") ? settings.string("workspace_key_prefix") : "env:";
    const prefix = folder ? `${folder}/` : "";
    const keyOf = (name: string): string => (name === DEFAULT_WORKSPACE ? key : `${prefix}${name}/${key}`);
    const session = await openAwsSession(settings);
    const bucket = new Bucket(settings, session);
    const tableName = settings.string("dynamodb_table");
    const table = tableName ? new (await import("./lock-table.ts")).LockTable(tableName, session) : undefined;
    const storeOf = (name: string): S3Store => new S3Store(settings, bucket, keyOf(name), table);
    return {
      workspaces: {
        async list() {
          const named = (await bucket.list(prefix)).map((found) => ({
            found,
            name: found.slice(prefix.length).split("/")[0] ?? "",
          }));
          return named.filter(({ found, name }) => found === keyOf(name)).map(({ name }) => name);
        },
        delete: (name) => storeOf(name).delete(),
      },
      store: async (name) => storeOf(name),
      close: async () => table?.writeDigests().finally(session.close) ?? session.close(),
    };
  },
};

function checkSettings(settings: Settings): void {
  for (const name of ["key", "workspace_key_prefix"]) {
    const text = settings.string(name) ?? "";
    if (/^\/|\/$/.test(text)) settings.invalid(name, 'must not start or end with "/"');
    if (/(^|\/)\.\.?(\/|$)/.test(text)) settings.invalid(name, 'must not have "." or ".." between its slashes');
  }
  settings.exclusive("force_path_style", "use_path_style");
  settings.deprecated("force_path_style", 'Use "use_path_style".');
  settings.exclusive("shared_credentials_file", "shared_credentials_files");
  settings.deprecated("shared_credentials_file", 'Use "shared_credentials_files".');
  for (const name of OLDER_ENDPOINTS) settings.deprecated(name, 'Use "endpoints".');
  for (const [current, older] of Object.entries(OLDER_ROLE_ARGUMENTS)) {
    settings.exclusive(older, "assume_role");
    settings.deprecated(older, `Use "assume_role.${current}".`);
  }
}

class S3Store implements StateStore {
  readonly location: string;
  readonly lock: StateLock | undefined;
  readonly #bucket: Bucket;
  readonly #key: string;
  /** The bucket and key, by which the lock table knows this state. */
  readonly #path: string;
  readonly #table: LockTable | undefined;

  constructor(settings: Settings, bucket: Bucket, key: string, table: LockTable | undefined) {
    this.#bucket = bucket;
    this.#key = key;
    this.#path = `${bucket.name}/${key}`;
    this.#table = table;
    this.location = `s3://${this.#path}`;
    const slots = [
      ...(settings.bool("use_lockfile") ? [bucket.lockSlot(`${key}.tflock`)] : []),
      ...(table ? [table.lockSlot(this.#path)] : []),
    ];
    this.lock = slots.length > 0 ? new SlotLock(slots, this.#path) : undefined;
  }

  read(): Promise<Uint8Array | undefined> {
    const get = (): Promise<Uint8Array | undefined> => this.#bucket.get(this.#key);
    return this.#table?.verified(this.#path, get) ?? get();
  }

  write(data: Uint8Array): Promise<void> {
    const put = (): Promise<void> => this.#bucket.putState(this.#key, data);
    return this.#table?.replacing(this.#path, data, put) ?? put();
  }

  async delete(): Promise<void> {
    await this.#table?.deleteDigest(this.#path);
    await this.#bucket.delete(this.#key);
  }
}

/** Held when each of its slots is. */
class SlotLock implements StateLock {
  readonly #slots: readonly LockSlot[];
  readonly #path: string;
  #id = "";

  constructor(slots: readonly LockSlot[], path: string) {
    this.#slots = slots;
    this.#path = path;
  }

  async acquire(info: LockInfo): Promise<void> {
    this.#id = info.ID;
    try {
      for (const slot of this.#slots) {
        if (await slot.claim(JSON.stringify({ ...info, Path: this.#path }))) continue;
        const holder = parseLockInfo(await slot.read());
        // A repeated request finds the lock that the first one took.
        if (holder.ID !== info.ID) throw new LockHeld(holder);
      }
    } catch (cause) {
      if (this.#slots.length > 1) await this.release().catch(() => undefined);
      throw cause;
    }
  }

  release(): Promise<void> {
    return this.breakOpen(this.#id);
  }

  /** A run that was killed may have claimed only some of the slots. */
  async breakOpen(id: string): Promise<void> {
    const holders: Partial<LockInfo>[] = [];
    for (const slot of this.#slots.toReversed()) {
      const description = await slot.read();
      if (description === undefined) continue;
      const holder = parseLockInfo(description);
      holders.push(holder);
      if (holder.ID === id) await slot.clear(description);
    }
    checkLockId(holders.find((holder) => holder.ID === id) ?? holders[0], id);
  }
}
