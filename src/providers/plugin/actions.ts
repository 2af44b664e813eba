import { error } from "../../diagnostics/diagnostic.ts";
import { notOffered } from "../in-process.ts";
import type { ActionCall, ActionCalls, Answer } from "../provider.ts";
import { blockType } from "../schema.ts";
import type { Catalog } from "./catalog.ts";
import type { PluginConnection } from "./connection.ts";
import type { WireValue } from "./messages.ts";
import { decodeDiagnostics, encodeValue } from "./wire-values.ts";

export class PluginActions implements ActionCalls {
  constructor(
    private readonly connection: PluginConnection,
    private readonly catalog: Catalog,
  ) {}

  async validate(call: ActionCall): Promise<Answer> {
    const response = await this.connection.call(this.connection.service.validateAction, this.request(call));
    return { diagnostics: decodeDiagnostics(response.diagnostics) };
  }

  async plan(call: ActionCall): Promise<Answer> {
    const response = await this.connection.call(this.connection.service.planAction, this.request(call));
    const deferral = error(
      "Provider deferred its answer",
      "It cannot plan this action until the rest has been applied.",
    );
    return { diagnostics: [...decodeDiagnostics(response.diagnostics), ...(response.deferred ? [deferral] : [])] };
  }

  async invoke(call: ActionCall, onProgress: (text: string) => void): Promise<Answer> {
    const { connection } = this;
    const events = await connection.stream(connection.service.invokeAction, this.request(call), ({ progress }) => {
      if (progress?.text) onProgress(progress.text);
    });
    const completed = events.find((event) => event.completed)?.completed;
    if (completed) return { diagnostics: decodeDiagnostics(completed.diagnostics) };
    const detail = `The provider ${connection.source} stopped without saying how the action had ended.`;
    return { diagnostics: [error("Action did not complete", detail)] };
  }

  private request({ type, config }: ActionCall): { type: string; config: WireValue } {
    const block = this.catalog.action(type) ?? notOffered(this.connection.source, `action type "${type}"`);
    return { type, config: encodeValue(config, blockType(block)) };
  }
}
