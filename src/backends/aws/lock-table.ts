import { setTimeout as sleep } from "node:timers/promises";
import {
  ConditionalCheckFailedException,
  DeleteItemCommand,
  DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
} from "@aws-sdk/client-dynamodb";
import { md5 } from "../../net/http-client.ts";
import { isOutage } from "../../net/outage.ts";
import type { LockSlot } from "../slot-lock.ts";
import type { AwsSession } from "./session.ts";

const DIGEST_ATTEMPTS = 4;
const DIGEST_PAUSE_MS = 1000;

function keyOf(id: string): { LockID: { S: string } } {
  return { LockID: { S: id } };
}

/** The DynamoDB table that holds a lock and a digest for each state. */
export class LockTable {
  private readonly client: DynamoDBClient;
  /** The digests that were taken out of the table, by state. Undefined while it is not known what the state holds. */
  private readonly owedDigests = new Map<string, string | undefined>();

  constructor(
    private readonly name: string,
    session: AwsSession,
  ) {
    this.client = new DynamoDBClient(session.optionsFor("dynamodb"));
  }

  private async get(id: string, attribute: string): Promise<string | undefined> {
    const { Item } = await this.client.send(
      new GetItemCommand({ TableName: this.name, Key: keyOf(id), ConsistentRead: true }),
    );
    return Item && (Item[attribute]?.S ?? "");
  }

  lockSlot(path: string): LockSlot {
    const TableName = this.name;
    return {
      claim: (description) => {
        const Item = { ...keyOf(path), Info: { S: description } };
        return this.client
          .send(new PutItemCommand({ TableName, Item, ConditionExpression: "attribute_not_exists(LockID)" }))
          .then(
            () => true,
            (cause) => (cause instanceof ConditionalCheckFailedException ? false : Promise.reject(cause)),
          );
      },
      read: () => this.get(path, "Info"),
      clear: async (description) => {
        await this.writeDigests();
        const condition = {
          ConditionExpression: "Info = :info",
          ExpressionAttributeValues: { ":info": { S: description } },
        };
        await this.client.send(new DeleteItemCommand({ TableName, Key: keyOf(path), ...condition }));
      },
    };
  }

  /** A role that only reads the state need not have access to the table. */
  private digestOf(path: string): Promise<string | undefined> {
    return this.get(`${path}-md5`, "Digest").catch((cause) => (isOutage(cause) ? Promise.reject(cause) : undefined));
  }

  /** What `read` gives, once it matches the digest. A run that is writing updates one after the other. */
  async verified(path: string, read: () => Promise<Uint8Array | undefined>): Promise<Uint8Array | undefined> {
    for (let attempt = 1; ; attempt++) {
      const data = await read();
      const [actual, expected] = [data?.length ? md5(data, "hex") : "none", await this.digestOf(path)];
      if (!expected || expected === actual) return data;
      if (attempt === DIGEST_ATTEMPTS) {
        throw new Error(
          `its MD5 digest is ${actual}, but the DynamoDB table ${this.name} expects ${expected}. If the state is the right one, delete the item ${path}-md5.`,
        );
      }
      await sleep(DIGEST_PAUSE_MS);
    }
  }

  /**
   * A state that does not match its digest is refused, and one without a digest is accepted. So the digest is taken
   * away before the first write and put back after the last, and a crash in between leaves a state that opens.
   */
  async replacing(path: string, data: Uint8Array, write: () => Promise<void>): Promise<void> {
    if (!this.owedDigests.has(path)) await this.deleteDigest(path);
    this.owedDigests.set(path, undefined);
    await write();
    this.owedDigests.set(path, md5(data, "hex"));
  }

  async deleteDigest(path: string): Promise<void> {
    await this.client.send(new DeleteItemCommand({ TableName: this.name, Key: keyOf(`${path}-md5`) }));
  }

  /** A failure only leaves a digest absent. */
  async writeDigests(): Promise<void> {
    for (const [path, digest] of this.owedDigests) {
      if (digest === undefined) continue;
      const Item = { ...keyOf(`${path}-md5`), Digest: { S: digest } };
      await this.client.send(new PutItemCommand({ TableName: this.name, Item })).catch(() => undefined);
    }
    this.owedDigests.clear();
  }
}
