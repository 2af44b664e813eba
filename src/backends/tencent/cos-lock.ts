import { codeOf } from "../../diagnostics/causes.ts";
import { md5 } from "../../net/http-client.ts";
import { isOutage, statusOf } from "../../net/outage.ts";
import { checkLockId, LockHeld, type LockInfo, parseLockInfo, type StateLock } from "../lock.ts";
import type { XmlBucket } from "../xml-bucket.ts";
import type { TencentApi } from "./api.ts";

/**
 * An object whose MD5 digest is the lock's ID. A run looks for it and writes it while it holds a tag, which only one
 * can create at a time.
 */
export class CosLock implements StateLock {
  heldId: string | undefined;
  private readonly tag: { readonly TagKey: string; readonly TagValue: string };
  /** Also after a request to create it whose answer was lost. */
  private mayOwnTag = false;

  constructor(
    private readonly bucket: XmlBucket,
    private readonly api: TencentApi,
    bucketName: string,
    private readonly key: string,
  ) {
    this.tag = { TagKey: "tencentcloud-terraform-lock", TagValue: md5(`${bucketName}:${key}`, "hex") };
  }

  async acquire(info: LockInfo): Promise<void> {
    const description = Buffer.from(JSON.stringify({ ...info, Path: this.key }));
    const id = md5(description, "hex");
    let holder = await this.holder();
    if (!holder) holder = (await this.takeTag()) ? await this.claim(description) : this.tagHolder();
    if (this.mayOwnTag) await this.deleteTag();
    if (holder?.ID !== id) throw new LockHeld(holder ?? {});
    this.heldId = id;
  }

  async isHeld(): Promise<boolean> {
    return (await this.holder())?.ID === this.heldId;
  }

  async release(): Promise<void> {
    checkLockId(await this.holder(), this.heldId ?? "");
    await this.bucket.delete(this.key);
  }

  /** A run that was killed while it took the lock may have left the tag, with or without the object. */
  async breakOpen(id: string): Promise<void> {
    const holder = await this.holder();
    if (holder || id !== this.tag.TagValue) checkLockId(holder, id);
    await this.deleteTag();
    if (holder) await this.bucket.delete(this.key);
  }

  private async holder(): Promise<Partial<LockInfo> | undefined> {
    const data = await this.bucket.get(this.key);
    return data && { ...parseLockInfo(data.toString()), ID: md5(data, "hex") };
  }

  private tagHolder(): Partial<LockInfo> {
    return { ID: this.tag.TagValue, Path: this.key, Info: "A run is taking the lock, or was killed while it did." };
  }

  /** Gives the holder afterwards. */
  private async claim(description: Buffer): Promise<Partial<LockInfo> | undefined> {
    try {
      const earlier = await this.holder();
      if (earlier) return earlier;
      // A second guard, for when the tag was in doubt. A bucket that keeps versions ignores it.
      await this.bucket.put(this.key, description, { "x-cos-forbid-overwrite": "true" });
      return { ID: md5(description, "hex") };
    } catch (cause) {
      if (statusOf(cause) === 409) return this.holder();
      await this.deleteTag();
      throw cause;
    }
  }

  private async takeTag(): Promise<boolean> {
    try {
      await this.api.call("tag", "CreateTag", this.tag);
      this.mayOwnTag = true;
    } catch (cause) {
      this.mayOwnTag ||= isOutage(cause) && statusOf(cause) !== 429;
      if (codeOf(cause) !== "ResourceInUse.TagDuplicate") throw cause;
    }
    return this.mayOwnTag;
  }

  private async deleteTag(): Promise<void> {
    try {
      await this.api.call("tag", "DeleteTag", this.tag);
    } catch (cause) {
      if (!codeOf(cause).startsWith("ResourceNotFound")) throw cause;
    }
    this.mayOwnTag = false;
  }
}
