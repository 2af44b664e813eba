import {
  DeleteObjectCommand,
  GetObjectCommand,
  ObjectCannedACL,
  PutObjectCommand,
  type PutObjectCommandInput,
  paginateListObjectsV2,
  S3Client,
} from "@aws-sdk/client-s3";
import { md5 } from "../../net/http-client.ts";
import { statusOf } from "../../net/outage.ts";
import type { ObjectStore } from "../backend.ts";
import type { Settings } from "../settings.ts";
import type { LockSlot } from "../slot-lock.ts";
import type { AwsSession } from "./session.ts";

type CustomerKey = Pick<PutObjectCommandInput, "SSECustomerAlgorithm" | "SSECustomerKey" | "SSECustomerKeyMD5">;

function isNamed(cause: unknown, name: string): boolean {
  return cause instanceof Error && cause.name === name;
}

function customerKeyOf(settings: Settings): CustomerKey | undefined {
  const key = settings.string("sse_customer_key", "AWS_SSE_CUSTOMER_KEY");
  if (key === undefined) return undefined;
  if (settings.string("kms_key_id")) settings.invalid("kms_key_id", "cannot be used together with a customer's key");
  if (!/^[A-Za-z0-9+/]{43}=$/.test(key)) settings.invalid("sse_customer_key", "must be 32 bytes in base64");
  return {
    SSECustomerAlgorithm: "AES256",
    SSECustomerKey: key,
    SSECustomerKeyMD5: md5(Buffer.from(key, "base64"), "base64"),
  };
}

function serverEncryptionOf(settings: Settings): Partial<PutObjectCommandInput> {
  const SSEKMSKeyId = settings.string("kms_key_id");
  return { ServerSideEncryption: SSEKMSKeyId ? "aws:kms" : "AES256", SSEKMSKeyId };
}

function aclOf(settings: Settings): ObjectCannedACL | undefined {
  const given = settings.string("acl");
  if (given === undefined) return undefined;
  const known = Object.values(ObjectCannedACL);
  return known.find((acl) => acl === given) ?? settings.invalid("acl", `must be one of ${known.join(", ")}`);
}

/** A bucket, with the encryption, ACL and tags that the settings give its objects. */
export class S3Bucket {
  readonly name: string;
  /** Undefined for AWS itself. */
  readonly endpoint: string | undefined;
  private readonly client: S3Client;
  private readonly customerKey: CustomerKey | undefined;
  private readonly writeOptions: Partial<PutObjectCommandInput>;

  constructor(
    private readonly settings: Settings,
    session: AwsSession,
  ) {
    this.name = settings.required("bucket");
    const skipsChecksums = settings.bool("skip_s3_checksum");
    const checksums = (name: string): "WHEN_REQUIRED" | "WHEN_SUPPORTED" =>
      skipsChecksums || session.config.setting(name)?.toLowerCase() === "when_required"
        ? "WHEN_REQUIRED"
        : "WHEN_SUPPORTED";
    const options = session.optionsFor("s3");
    this.endpoint = options.endpoint;
    this.client = new S3Client({
      ...options,
      forcePathStyle: settings.bool("use_path_style") ?? settings.bool("force_path_style"),
      requestChecksumCalculation: checksums("request_checksum_calculation"),
      responseChecksumValidation: checksums("response_checksum_validation"),
      useArnRegion: session.config.flag("s3_use_arn_region"),
    });
    const [encrypt, customerKey] = [settings.bool("encrypt"), customerKeyOf(settings)];
    this.customerKey = encrypt ? customerKey : undefined;
    this.writeOptions = {
      ContentType: "application/json",
      ACL: aclOf(settings),
      ChecksumAlgorithm: skipsChecksums ? undefined : "SHA256",
      ...(encrypt && (customerKey ?? serverEncryptionOf(settings))),
    };
  }

  async get(Key: string): Promise<Uint8Array | undefined> {
    try {
      const { Body } = await this.client.send(new GetObjectCommand({ Bucket: this.name, Key, ...this.customerKey }));
      return await Body?.transformToByteArray();
    } catch (cause) {
      if (isNamed(cause, "NoSuchKey")) return undefined;
      throw cause;
    }
  }

  private async put(Key: string, Body: Uint8Array, tagsArgument: string, IfNoneMatch?: string): Promise<void> {
    const Tagging = new URLSearchParams(this.settings.pairs(tagsArgument)).toString() || undefined;
    await this.client.send(
      new PutObjectCommand({ ...this.writeOptions, Bucket: this.name, Key, Body, Tagging, IfNoneMatch }),
    );
  }

  putState(key: string, data: Uint8Array): Promise<void> {
    return this.put(key, data, "state_tags");
  }

  async delete(Key: string): Promise<void> {
    // Unlike Amazon's, some stores say so when the key is absent.
    await this.client.send(new DeleteObjectCommand({ Bucket: this.name, Key })).catch((cause) => {
      if (!isNamed(cause, "NoSuchKey")) throw cause;
    });
  }

  async list(Prefix: string): Promise<string[]> {
    const keys: string[] = [];
    for await (const page of paginateListObjectsV2({ client: this.client }, { Bucket: this.name, Prefix })) {
      keys.push(...(page.Contents ?? []).flatMap((object) => object.Key ?? []));
    }
    return keys;
  }

  objectsAt(prefix: string): ObjectStore {
    return {
      location: `s3://${this.name}/${prefix}`,
      list: async () => (await this.list(prefix)).map((key) => key.slice(prefix.length)),
      get: (name) => this.get(prefix + name),
      put: (name, data) => this.putState(prefix + name, data),
      delete: (name) => this.delete(prefix + name),
    };
  }

  lockSlot(key: string): LockSlot {
    return {
      claim: (description) =>
        this.put(key, Buffer.from(description), "lock_tags", "*").then(
          () => true,
          // 409 is for a race with another conditional write.
          (cause) => (statusOf(cause) === 412 || statusOf(cause) === 409 ? false : Promise.reject(cause)),
        ),
      read: async () => {
        const data = await this.get(key);
        return data && Buffer.from(data).toString();
      },
      clear: () => this.delete(key),
    };
  }
}
