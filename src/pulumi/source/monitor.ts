import { error, TufaError } from "../../diagnostics/diagnostic.ts";
import type { Failures } from "../../engine/failures.ts";
import type { Method } from "../../providers/rpc/protobuf.ts";
import { GrpcServer } from "../../providers/rpc/server.ts";
import { refuseFeature } from "../project/project.ts";
import { LOOPBACK } from "../provider/process.ts";
import type { Transcript } from "../provider/transcript.ts";
import type { Deployment } from "./deployment.ts";
import * as rpc from "./messages.ts";
import type { Providers } from "./providers.ts";

/** An SDK that asks for this is also one that signals the end of the program. */
const SIGNALS_SHUTDOWN = "resourceHooks";
const SUPPORTED = ["secrets", "resourceReferences", "aliasSpecs", "parameterization"];
/** These are claimed too, and refused when used. The SDK's own refusal would tell the user to upgrade Pulumi. */
const REFUSED = ["transforms", "invokeTransforms", "resourceHooks", "errorHooks", "deletedWith", "replaceWith"];

/** What a program calls. After a failure it answers no more, so that the program goes no further. */
export class Monitor {
  private readonly server = new GrpcServer();
  private readonly inFlight = new Set<Promise<unknown>>();
  private owesSignal = false;

  constructor(
    private readonly failures: Failures,
    private readonly resources: Deployment,
    providers: Providers,
    transcript: Transcript,
  ) {
    transcript.serve(this.server, "the program", (text) => failures.add(programError(text)));
    this.handle(rpc.SUPPORTS_FEATURE, ({ id = "" }) => {
      if (id === SIGNALS_SHUTDOWN) this.owesSignal = true;
      return { isSupported: SUPPORTED.includes(id) || REFUSED.includes(id) };
    });
    this.handle(rpc.SIGNAL_SHUTDOWN, () => {
      this.owesSignal = false;
      return {};
    });
    this.handle(rpc.REGISTER_PACKAGE, (spec) => ({ ref: providers.addPackage(spec) }));
    this.handle(rpc.REGISTER_RESOURCE, (request) => {
      transcript.noteSecrets(request.inputs ?? {});
      return resources.register(request);
    });
    this.handle(rpc.REGISTER_OUTPUTS, ({ urn = "", outputs = {} }) => {
      resources.registerOutputs(urn, outputs);
      return {};
    });
    this.handle(rpc.READ_RESOURCE, (request) => resources.read(request));
    this.server.handle(rpc.INVOKE, async (request) => {
      const result = await this.attend(() => resources.invoke(request));
      if (result instanceof TufaError) throw result;
      return { result };
    });
    for (const [method, feature] of rpc.REFUSED_METHODS)
      this.handle(method, () => refuseFeature(feature, "the program"));
  }

  /** Whether the program has said all that it had to say, which an exit status of 0 does not tell. */
  get isComplete(): boolean {
    return this.resources.stackOutputs !== undefined && !this.owesSignal && this.inFlight.size === 0;
  }

  async listen(): Promise<string> {
    return `${LOOPBACK}:${await this.server.listen(`${LOOPBACK}:0`)}`;
  }

  /** Waits for the operations that have begun. */
  async close(): Promise<void> {
    this.server.close();
    await Promise.allSettled(this.inFlight);
  }

  private handle<Request, Response>(
    method: Method<Request, Response>,
    work: (request: Request) => Response | Promise<Response>,
  ): void {
    this.server.handle(method, (request) => this.attend(async () => work(request)));
  }

  private attend<T>(work: () => Promise<T>): Promise<T> {
    return new Promise((resolve) => {
      if (this.failures.any) return;
      const attended = work().then(resolve, (cause: unknown) => this.failures.add(cause));
      this.inFlight.add(attended);
      void attended.then(() => this.inFlight.delete(attended));
    });
  }
}

const FRAME = /^\s+at (?:.*\()?(.+:\d+:\d+)\)?(?: \{)?$/;

/** Of a stack trace, only the place in the user's own code is kept. */
function programError(text: string): TufaError {
  const lines = text.trim().split("\n");
  const place = lines.flatMap((line) => FRAME.exec(line)?.[1] ?? []).find((each) => !/node_modules|^node:/.test(each));
  const words = lines.filter((line) => !/^\s+at /.test(line)).join("\n");
  return new TufaError([error("Error in the Pulumi program", place ? `${words}\n\nThrown at ${place}.` : words)]);
}
