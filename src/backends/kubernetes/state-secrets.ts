import { promisify } from "node:util";
import zlib from "node:zlib";
import { Outage } from "../../net/outage.ts";
import { sha256 } from "../../support/sha256.ts";
import { chunksOf } from "../chunks.ts";
import type { Cluster, KubernetesObject, Labels } from "./cluster.ts";

export const MAX_SECRET_BYTES = 1024 * 1024;
const [gzip, gunzip] = [promisify(zlib.gzip), promisify(zlib.gunzip)];

/** Stands for the state's secret in a label, whose value is too short for every name. */
export function digestOf(text: string): string {
  return sha256(text).slice(0, 20);
}

/**
 * A compressed state in one secret or, as Terraform splits a large one, in `NAME`, `NAME-part-1` and so on. No request
 * writes several secrets, so the first is written last. Until then, copies of the parts that continue it stand in for
 * those that are being overwritten. The copies are named after its content, and so mean nothing once it has changed.
 */
export class StateSecrets {
  /** As last read or written. */
  private parts: Buffer[] = [];
  private readonly copySelector: Labels;

  constructor(
    private readonly cluster: Cluster,
    private readonly name: string,
    private readonly labels: { readonly state: Labels; readonly copy: Labels },
  ) {
    this.copySelector = { tufaCopy: digestOf(name) };
  }

  async read(): Promise<Uint8Array | undefined> {
    const first = await this.partIn(this.name);
    this.parts = first ? [first] : [];
    if (!first) return undefined;
    while (this.parts.at(-1)?.length === MAX_SECRET_BYTES) {
      const index = this.parts.length;
      const part = (await this.partIn(this.copyName(index))) ?? (await this.partIn(this.partName(index)));
      if (!part) break;
      this.parts.push(part);
    }
    return gunzip(Buffer.concat(this.parts)).catch(() => {
      // Another run may be writing the parts.
      throw new Outage("its content is not a whole gzip stream");
    });
  }

  async write(data: Uint8Array): Promise<void> {
    const [first = Buffer.alloc(0), ...rest] = chunksOf(await gzip(data), MAX_SECRET_BYTES);
    const secret = await this.cluster.get("secrets", this.name);
    const isAsKnown = (secret?.data?.tfstate || undefined) === this.parts[0]?.toString("base64");
    if (!isAsKnown) throw new Error("another run has changed it since it was read");
    const wasSplit = this.parts.length > 1;
    if (wasSplit || rest.length > 0) await this.replaceRest(rest);
    await this.put(this.name, secret, first);
    this.parts = [first, ...rest];
    // The next write of a split state removes any that stay.
    if (wasSplit) await this.deleteCopies().catch(() => undefined);
  }

  async delete(): Promise<void> {
    await this.cluster.delete("secrets", this.name);
    await this.deletePartsFrom(1);
    await this.deleteCopies();
  }

  private async replaceRest(rest: readonly Buffer[]): Promise<void> {
    const labels = { ...this.labels.copy, ...this.copySelector };
    for (const [index, part] of [...this.parts.entries()].slice(1)) {
      const metadata = { name: this.copyName(index), labels };
      await this.cluster.create("secrets", { metadata, data: { tfstate: part.toString("base64") } });
    }
    for (const [index, part] of rest.entries()) {
      const name = this.partName(index + 1);
      const existing = await this.cluster.get("secrets", name);
      if (existing && !this.owns(existing)) throw new Error(`it needs the secret ${name}, which holds something else`);
      await this.put(name, existing, part);
    }
    await this.deletePartsFrom(rest.length + 1);
  }

  private async put(name: string, existing: KubernetesObject | undefined, part: Buffer): Promise<void> {
    const data = { ...existing?.data, tfstate: part.toString("base64") };
    const metadata = { name, labels: this.labels.state, annotations: { encoding: "gzip" } };
    const isStored = existing
      ? await this.cluster.update("secrets", { ...existing, data })
      : await this.cluster.create("secrets", { metadata, data });
    // A controller may have changed only its metadata, which the next attempt will tell.
    if (!isStored) throw new Outage("the secret changed while it was being written");
  }

  /** The last goes first, so that a crash leaves no gap before one that stays. */
  private async deletePartsFrom(index: number): Promise<void> {
    const secret = await this.cluster.get("secrets", this.partName(index));
    if (!secret || !this.owns(secret)) return;
    await this.deletePartsFrom(index + 1);
    await this.cluster.delete("secrets", this.partName(index));
  }

  /** Another state can have the name of a part, by way of its suffix. */
  private owns({ metadata }: KubernetesObject): boolean {
    return metadata.labels?.tfstateSecretSuffix === this.labels.state.tfstateSecretSuffix;
  }

  private async deleteCopies(): Promise<void> {
    for (const { metadata } of await this.cluster.list("secrets", this.copySelector)) {
      await this.cluster.delete("secrets", metadata.name);
    }
  }

  private async partIn(name: string): Promise<Buffer | undefined> {
    const encoded = (await this.cluster.get("secrets", name))?.data?.tfstate;
    return encoded ? Buffer.from(encoded, "base64") : undefined;
  }

  private partName(index: number): string {
    return `${this.name}-part-${index}`;
  }

  private copyName(index: number): string {
    return `tufa-copy-${digestOf(this.name + this.parts[0]?.toString("base64"))}-${index}`;
  }
}
