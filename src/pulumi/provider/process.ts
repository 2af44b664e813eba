import { createInterface } from "node:readline";
import { fail, messageOf } from "../../diagnostics/diagnostic.ts";
import { Child } from "../../providers/plugin/child.ts";
import { ProviderOutput } from "../../providers/plugin/output.ts";
import { type GrpcClient, StatusError } from "../../providers/rpc/client.ts";
import type { Method } from "../../providers/rpc/protobuf.ts";
import { GrpcServer } from "../../providers/rpc/server.ts";
import type { Environment } from "../../support/environment.ts";
import { within } from "../../support/within.ts";
import type { Bag } from "../properties/properties.ts";
import type { PluginChannel } from "./channel.ts";
import { LAST_WORDS_MS, listenOnLoopback, loopbackClient, withoutProxyForLoopback } from "./loopback.ts";
import type { Transcript } from "./transcript.ts";
import { serveVersionCheck } from "./version.ts";

const START_TIMEOUT_MS = 120_000;

/** How to run a plugin. It gets the engine's address as a last argument. */
export interface Launch {
  readonly command: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env: Environment;
}

function withMappings(env: Environment, mappings: Bag): Environment {
  const mapped = Object.entries(mappings).filter(([own]) => env[own] !== undefined);
  return { ...env, ...Object.fromEntries(mapped.map(([own, name]) => [name, env[own]])) };
}

/** A plugin's process, with the server to which it sends its log. */
export class PluginProcess implements PluginChannel {
  private readonly engine = new GrpcServer();
  private output: ProviderOutput | undefined;
  private child: Child | undefined;
  private client: GrpcClient | undefined;

  constructor(
    readonly name: string,
    private readonly launch: Launch,
    private readonly transcript: Transcript,
  ) {}

  async start(envVarMappings: Bag): Promise<void> {
    const { command, args, cwd } = this.launch;
    const env = withMappings(this.launch.env, envVarMappings);
    this.transcript.serve(this.engine, `the plugin ${this.name}`);
    serveVersionCheck(this.engine);
    const engine = await listenOnLoopback(this.engine);
    const child = new Child({
      command,
      args: [...args, engine],
      cwd,
      env: withoutProxyForLoopback(env),
      shielded: true,
    });
    this.child = child;
    this.output = new ProviderOutput(this.name, cwd, env, this.transcript.secrets);
    child.stderr.on("data", this.output.sink());

    const lines = createInterface({ input: child.stdout });
    const firstLine = new Promise<string>((resolve) => {
      lines.once("line", (line) => {
        lines.on("line", (later) => this.transcript.say(later));
        resolve(line.trim());
      });
    });
    const port = Number(await within(START_TIMEOUT_MS, Promise.race([firstLine, child.ended])));
    if (!(Number.isInteger(port) && port > 0 && port < 2 ** 16)) {
      await this.giveUp("Cannot start a plugin", "did not print the port that it listens on");
    }
    this.client = loopbackClient(port);
  }

  async call<Request, Response>(method: Method<Request, Response>, request: Request): Promise<Response> {
    try {
      if (!this.client) throw new Error("it is not running");
      const answering = this.client.call(method.path, method.request.encode(request));
      return method.response.decode(await (this.output?.log?.during(answering) ?? answering));
    } catch (cause) {
      if (cause instanceof StatusError) throw cause;
      return this.giveUp("Plugin did not respond", `gave no answer (${messageOf(cause)})`);
    }
  }

  async close(): Promise<void> {
    await this.client?.close();
    await this.child?.close(0);
    this.engine.close();
  }

  private async giveUp(summary: string, otherwise: string): Promise<never> {
    const ending = (await this.child?.ending(LAST_WORDS_MS)) ?? otherwise;
    return fail(
      summary,
      this.transcript.censor(`The plugin ${this.name} ${ending}.${this.output?.describeTail() ?? ""}`),
    );
  }
}
