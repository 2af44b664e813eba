import { type BackendType, DEFAULT_WORKSPACE, type ObjectStore, objectPrefixOf, type StateStore } from "../backend.ts";
import { LockTable } from "../lock-table.ts";
import { type Settings, settingsSchema } from "../settings.ts";
import { SlotLock } from "../slot-lock.ts";
import { S3Bucket } from "./bucket.ts";
import { OLDER_ROLE_ARGUMENTS } from "./credentials.ts";
import { AWS_SETTINGS, openAwsSession } from "./session.ts";

const OLDER_ENDPOINTS = ["endpoint", "dynamodb_endpoint", "iam_endpoint", "sts_endpoint"];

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
    const session = await openAwsSession(settings, { retries: false });
    const bucket = new S3Bucket(settings, session);
    const tableName = settings.string("dynamodb_table");
    const table = tableName
      ? new LockTable(new (await import("./dynamodb.ts")).DynamoTable(tableName, session))
      : undefined;
    const storeOf = (name: string): S3Store => new S3Store(settings, bucket, keyOf(name), table);
    return {
      retry: { retries: session.maxRetries },
      workspaces: {
        async list() {
          const named = (await bucket.list(prefix).catch(noneIfDenied)).map((found) => ({
            found,
            name: found.slice(prefix.length).split("/")[0] ?? "",
          }));
          return named.filter(({ found, name }) => found === keyOf(name)).map(({ name }) => name);
        },
        delete: (name) => storeOf(name).delete(),
      },
      store: async (name) => storeOf(name),
      close: async () => table?.close().finally(session.close) ?? session.close(),
    };
  },
};

/** Policies often allow one key and no listing, which leaves the default workspace usable. */
function noneIfDenied(cause: unknown): string[] {
  if (cause instanceof Error && cause.name === "AccessDenied") return [];
  throw cause;
}

function checkSettings(settings: Settings): void {
  for (const name of ["key", "workspace_key_prefix"]) {
    const text = settings.string(name) ?? "";
    if (/^\/|\/$/.test(text)) settings.invalid(name, 'must not start or end with "/"');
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
  readonly qualifier: string | undefined;
  readonly lock: SlotLock | undefined;
  readonly objects: ObjectStore;
  /** The limit of Cloudflare R2. */
  readonly writeIntervalMs = 1000;
  /** The bucket and key, by which the lock table knows this state. */
  private readonly path: string;

  constructor(
    settings: Settings,
    private readonly bucket: S3Bucket,
    private readonly key: string,
    private readonly table: LockTable | undefined,
  ) {
    this.path = `${bucket.name}/${key}`;
    this.location = `s3://${this.path}`;
    this.qualifier = bucket.endpoint;
    this.objects = bucket.objectsAt(objectPrefixOf(key));
    const slots = [
      ...(settings.bool("use_lockfile") ? [bucket.lockSlot(`${key}.tflock`)] : []),
      ...(table ? [table.lockSlot(this.path)] : []),
    ];
    this.lock = slots.length > 0 ? new SlotLock(slots, this.path) : undefined;
  }

  read(): Promise<Uint8Array | undefined> {
    const get = (): Promise<Uint8Array | undefined> => this.bucket.get(this.key);
    return this.table?.verified(this.path, get) ?? get();
  }

  write(data: Uint8Array): Promise<void> {
    const put = (): Promise<void> => this.bucket.putState(this.key, data);
    return this.table?.replacing(this.path, data, put) ?? put();
  }

  async delete(): Promise<void> {
    await this.table?.deleteDigest(this.path);
    await this.bucket.delete(this.key);
  }
}
