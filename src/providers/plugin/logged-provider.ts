import type { Value } from "../../values/value.ts";
import type { ObjectCall } from "../provider.ts";
import { containsFlag } from "../schema-values.ts";
import type { Catalog } from "./catalog.ts";
import type { PluginConnection } from "./connection.ts";
import type { HeldLines } from "./held-lines.ts";
import type { SecretsListener } from "./launch.ts";
import { PluginProvider } from "./provider.ts";
import type { SchemaStore } from "./schema-store.ts";

type Call<Name extends "upgrade" | "read" | "plan" | "apply" | "import" | "list" | "move" | "readData" | "open"> =
  Parameters<PluginProvider[Name]>[0];
type WithValues = { readonly value: Value } | { readonly objects: readonly { readonly value: Value }[] };

/** A provider whose log is on. It may log a secret before it hands it over, so its lines wait for its answers. */
export class LoggedProvider extends PluginProvider {
  constructor(
    connection: PluginConnection,
    private readonly schemas: Catalog,
    store: SchemaStore,
    private readonly log: HeldLines,
    private readonly secrets: SecretsListener,
  ) {
    super(connection, schemas, store);
  }

  override upgrade(call: Call<"upgrade">): ReturnType<PluginProvider["upgrade"]> {
    return this.holdingLog(call.address, super.upgrade(call));
  }

  override read(call: Call<"read">): ReturnType<PluginProvider["read"]> {
    return this.holdingLog(call.address, super.read(call));
  }

  override plan(call: Call<"plan">): ReturnType<PluginProvider["plan"]> {
    return this.holdingLog(call.address, super.plan(call));
  }

  override apply(call: Call<"apply">): ReturnType<PluginProvider["apply"]> {
    return this.holdingLog(call.address, super.apply(call));
  }

  override import(call: Call<"import">): ReturnType<PluginProvider["import"]> {
    return this.holdingLog(call.address, super.import(call));
  }

  override list(call: Call<"list">): ReturnType<PluginProvider["list"]> {
    return this.holdingLog(
      { module: [], mode: "managed", type: call.type, name: "", key: undefined },
      super.list(call),
    );
  }

  override move(call: Call<"move">): ReturnType<PluginProvider["move"]> {
    return this.holdingLog(call.address, super.move(call));
  }

  override readData(call: Call<"readData">): ReturnType<PluginProvider["readData"]> {
    return this.holdingLog(call.address, super.readData(call));
  }

  override open(call: Call<"open">): ReturnType<PluginProvider["open"]> {
    return this.holdingLog(call.address, super.open(call));
  }

  override stop(): Promise<void> {
    this.log.hurry();
    return super.stop();
  }

  /** The engine notes an answer's secrets too, but not those of one that it refuses or puts aside. */
  private holdingLog<T extends WithValues>(address: ObjectCall["address"], answering: Promise<T>): Promise<T> {
    const block = this.schemas.resource(address.mode, address.type)?.block;
    if (!block || !(containsFlag(block, "sensitive") || this.secrets.foresees(address))) return answering;
    const noteSecrets = (answer: T): T => {
      const found: WithValues = answer;
      for (const { value } of "objects" in found ? found.objects : [found]) {
        this.secrets.addDeclared(value, block);
        this.secrets.addForeseen(address, value);
      }
      return answer;
    };
    return this.log.during(answering.then(noteSecrets));
  }
}
