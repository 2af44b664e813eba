import { buffer } from "node:stream/consumers";
import type {
  BlobGetPropertiesResponse,
  BlobSetMetadataOptions,
  BlockBlobClient,
  ContainerClient,
  Metadata,
} from "@azure/storage-blob";
import { codeOf } from "../../diagnostics/causes.ts";
import { HttpClient } from "../../net/http-client.ts";
import { statusOf } from "../../net/outage.ts";
import { type BackendType, DEFAULT_WORKSPACE, type ObjectStore, objectPrefixOf, type StateStore } from "../backend.ts";
import { checkLockId, LockHeld, type LockInfo, parseLockInfo, type StateLock } from "../lock.ts";
import { settingsSchema } from "../settings.ts";
import { AZURE_SETTINGS } from "./cloud.ts";
import { containerOf } from "./container.ts";
import { type ServerEncryption, serverEncryptionOf } from "./encryption.ts";

const LOCK_METADATA = "terraformlockid";
const JSON_CONTENT = { blobContentType: "application/json" };
const UNLIMITED_LEASE = -1;
const LATER_STRINGS = [
  "ado_pipeline_service_connection_id",
  "ado_service_connection_id",
  "customer_provided_key",
  "encryption_scope",
];

export const backendType: BackendType = {
  schema: settingsSchema({
    strings: [
      ...AZURE_SETTINGS.strings,
      ...[
        "storage_account_name",
        "container_name",
        "key",
        "resource_group_name",
        "endpoint",
        "access_key",
        "sas_token",
      ],
      ...LATER_STRINGS,
    ],
    bools: [...AZURE_SETTINGS.bools, "snapshot", "use_azuread_auth", "lookup_blob_endpoint"],
    numbers: ["timeout_seconds"],
  }),
  laterArguments: [...LATER_STRINGS, "lookup_blob_endpoint"],
  required: ["storage_account_name", "container_name", "key"],

  async open(settings) {
    settings.deprecated("endpoint", "It has no effect.");
    settings.deprecated("msi_endpoint", "It has no effect: set the MSI_ENDPOINT variable.");
    const key = settings.required("key");
    const prefix = `${key}env:`;
    const keepsSnapshots = settings.bool("snapshot", "ARM_SNAPSHOT") ?? false;
    const encryption = serverEncryptionOf(settings);
    const client = new HttpClient(settings.surroundings);
    const container = await containerOf(settings, client).catch(async (cause) => {
      await client.close();
      throw cause;
    });
    const blobOf = (name: string): BlockBlobClient =>
      container.getBlockBlobClient(name === DEFAULT_WORKSPACE ? key : prefix + name);
    return {
      workspaces: {
        list: () => namesAfter(container, prefix),
        async delete(name) {
          await blobOf(name).deleteIfExists({ deleteSnapshots: "include" });
        },
      },
      async store(name) {
        const blob = blobOf(name);
        return new BlobStore(blob, objectsBeside(container, blob, encryption), encryption, keepsSnapshots);
      },
      close: () => client.close(),
    };
  },
};

/** Undefined where the blob does not exist. A missing container stays an error. */
function unlessAbsent<T>(operation: Promise<T>): Promise<T | undefined> {
  return operation.catch((cause) => {
    const code = codeOf(cause) || String(cause.details?.errorCode);
    if (statusOf(cause) === 404 && code !== "ContainerNotFound") return undefined;
    throw cause;
  });
}

function objectsBeside(container: ContainerClient, state: BlockBlobClient, encryption: ServerEncryption): ObjectStore {
  const prefix = objectPrefixOf(state.name);
  const blobOf = (name: string): BlockBlobClient => container.getBlockBlobClient(prefix + name);
  return {
    location: `${container.url.replace(/\?.*/, "")}/${prefix}`,
    list: () => namesAfter(container, prefix),
    async get(name) {
      const body = (await unlessAbsent(blobOf(name).download(0, undefined, encryption)))?.readableStreamBody;
      return body && buffer(body);
    },
    async put(name, data) {
      await blobOf(name).upload(data, data.length, encryption);
    },
    async delete(name) {
      await blobOf(name).deleteIfExists();
    },
  };
}

async function namesAfter(container: ContainerClient, prefix: string): Promise<string[]> {
  const names: string[] = [];
  for await (const blob of container.listBlobsFlat({ prefix })) names.push(blob.name.slice(prefix.length));
  return names.filter((name) => !name.includes("/"));
}

/** A blob, locked by a lease whose description is in the blob's metadata. */
class BlobStore implements StateStore, StateLock {
  readonly location: string;
  readonly lock: StateLock = this;
  private owesSnapshot: boolean;
  private leaseId: string | undefined;
  /** An upload replaces the metadata, so what was there goes with each. */
  private metadata: Metadata | undefined;

  constructor(
    private readonly blob: BlockBlobClient,
    readonly objects: ObjectStore,
    private readonly encryption: ServerEncryption,
    keepsSnapshots: boolean,
  ) {
    this.location = blob.url.replace(/\?.*/, "");
    this.owesSnapshot = keepsSnapshots;
  }

  async read(): Promise<Uint8Array | undefined> {
    const answer = await unlessAbsent(this.blob.download(0, undefined, this.encryption));
    this.metadata = answer?.metadata;
    return answer?.readableStreamBody && buffer(answer.readableStreamBody);
  }

  async write(data: Uint8Array): Promise<void> {
    const options = this.underLease(this.leaseId);
    if (this.owesSnapshot) await unlessAbsent(this.blob.createSnapshot(options));
    this.owesSnapshot = false;
    await this.blob.upload(data, data.length, { ...options, metadata: this.metadata, blobHTTPHeaders: JSON_CONTENT });
  }

  async acquire(info: LockInfo): Promise<void> {
    try {
      // Only a blob that exists can be leased.
      if (!(await this.blob.exists(this.encryption))) {
        const conditions = { ifNoneMatch: "*" };
        await this.blob.upload("", 0, { ...this.encryption, conditions, blobHTTPHeaders: JSON_CONTENT });
      }
      await this.blob.getBlobLeaseClient(info.ID).acquireLease(UNLIMITED_LEASE);
    } catch (cause) {
      if (statusOf(cause) !== 409 && statusOf(cause) !== 412) throw cause;
      throw new LockHeld((await this.describe()).holder ?? {});
    }
    this.leaseId = info.ID;
    try {
      const description = Buffer.from(JSON.stringify({ ...info, Path: this.location })).toString("base64");
      const metadata = { ...(await this.describe()).others, [LOCK_METADATA]: description };
      await this.blob.setMetadata(metadata, this.underLease(info.ID));
    } catch (cause) {
      await this.blob.getBlobLeaseClient(info.ID).releaseLease();
      throw cause;
    }
  }

  /** The lease guards the state's blob, but not those of the journal. */
  isHeld(): Promise<boolean> {
    return this.blob.getProperties(this.underLease(this.leaseId)).then(
      () => true,
      (cause) => (statusOf(cause) === 409 || statusOf(cause) === 412 ? false : Promise.reject(cause)),
    );
  }

  async release(): Promise<void> {
    await this.breakOpen(this.leaseId ?? "");
    this.leaseId = undefined;
  }

  async breakOpen(leaseId: string): Promise<void> {
    const { holder, others } = await this.describe();
    // A run that died between its two requests has left a lease without a description, which only its ID releases.
    if (holder || !(await this.isLeased())) checkLockId(holder, leaseId);
    await this.blob.setMetadata(others, this.underLease(leaseId));
    await this.blob.getBlobLeaseClient(leaseId).releaseLease();
  }

  private underLease(leaseId: string | undefined): BlobSetMetadataOptions {
    return { ...this.encryption, conditions: { leaseId } };
  }

  private properties(): Promise<BlobGetPropertiesResponse | undefined> {
    return unlessAbsent(this.blob.getProperties(this.encryption));
  }

  private async isLeased(): Promise<boolean> {
    return (await this.properties())?.leaseState === "leased";
  }

  private async describe(): Promise<{ holder?: Partial<LockInfo>; others: Metadata }> {
    const { [LOCK_METADATA]: description, ...others } = (await this.properties())?.metadata ?? {};
    return { holder: description ? parseLockInfo(Buffer.from(description, "base64").toString()) : undefined, others };
  }
}
