import {
  ConditionalCheckFailedException,
  DeleteItemCommand,
  DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
} from "@aws-sdk/client-dynamodb";
import type { Table } from "../lock-table.ts";
import type { AwsSession } from "./session.ts";

function keyOf(id: string): { LockID: { S: string } } {
  return { LockID: { S: id } };
}

export class DynamoTable implements Table {
  readonly description: string;
  private readonly client: DynamoDBClient;

  constructor(
    private readonly name: string,
    session: AwsSession,
  ) {
    this.description = `the DynamoDB table ${name}`;
    this.client = new DynamoDBClient(session.optionsFor("dynamodb"));
  }

  async get(id: string, column: string): Promise<string | undefined> {
    const { Item } = await this.client.send(
      new GetItemCommand({ TableName: this.name, Key: keyOf(id), ConsistentRead: true }),
    );
    return Item && (Item[column]?.S ?? "");
  }

  async put(id: string, column: string, value: string, ConditionExpression?: string): Promise<void> {
    const Item = { ...keyOf(id), [column]: { S: value } };
    await this.client.send(new PutItemCommand({ TableName: this.name, Item, ConditionExpression }));
  }

  putIfAbsent(id: string, column: string, value: string): Promise<boolean> {
    return this.put(id, column, value, "attribute_not_exists(LockID)").then(
      () => true,
      (cause) => (cause instanceof ConditionalCheckFailedException ? false : Promise.reject(cause)),
    );
  }

  async delete(id: string, info?: string): Promise<void> {
    const condition = info && {
      ConditionExpression: "Info = :info",
      ExpressionAttributeValues: { ":info": { S: info } },
    };
    await this.client.send(new DeleteItemCommand({ TableName: this.name, Key: keyOf(id), ...condition }));
  }
}
