import { error, TufaError } from "../../diagnostics/diagnostic.ts";
import type { Failures } from "../../engine/failures.ts";
import type { Method } from "../../providers/rpc/protobuf.ts";
import { GrpcServer } from "../../providers/rpc/server.ts";
import { withoutOutputValues } from "../properties/output-values.ts";
import type { Bag } from "../properties/properties.ts";
import { listenOnLoopback } from "../provider/loopback.ts";
import type { Transcript } from "../provider/transcript.ts";
import { serveVersionCheck } from "../provider/version.ts";
import { Components } from "./components.ts";
import type { DeploymentContext } from "./context.ts";
import { Deployment } from "./deployment.ts";
import { Invokes } from "./invokes.ts";
import * as rpc from "./messages.ts";

/** An SDK that asks for this is also one that signals the end of the program. */
const SIGNALS_SHUTDOWN = "resourceHooks";

/** A request, with the members in which some have properties. */
type Properties = object & Partial<Record<"inputs" | "args" | "outputs", Bag>>;

/** What a program and its remote components call. After a failure it answers no more, so that they go no further. */
export class Monitor {
  /** Resolves if the program has finished, and is being kept waiting because its hooks may still be called. */
  readonly held: Promise<void>;
  hasLoggedError = false;
  private readonly server = new GrpcServer();
  private readonly failures: Failures;
  private readonly deployment: Deployment;
  private readonly inFlight = new Set<Promise<unknown>>();
  private address = "";
  private hasBegun = false;
  private owesSignal = false;

  constructor(
    context: DeploymentContext,
    private readonly transcript: Transcript,
  ) {
    const { host, providers, hooks, transforms } = context;
    const components = new Components(context, () => this.address);
    const deployment = new Deployment(context, components);
    const invokes = new Invokes(context);
    this.failures = host.failures;
    this.deployment = deployment;
    transcript.serve(this.server, "the program", (text) => {
      this.hasLoggedError = true;
      this.failures.add(programError(text));
    });
    serveVersionCheck(this.server);
    this.handle(rpc.SUPPORTS_FEATURE, ({ id = "" }) => {
      if (id === SIGNALS_SHUTDOWN) this.expectSignal();
      return { isSupported: Object.hasOwn(rpc.FEATURES, id) };
    });
    this.handle(rpc.DEPLOYMENT_INFO, () => {
      this.expectSignal();
      return { ...components.settings(), features: Object.values(rpc.FEATURES) };
    });
    this.held = new Promise((hold) => {
      this.server.handle(rpc.SIGNAL_SHUTDOWN, async () => {
        this.owesSignal = false;
        if (!hooks.outlastProgram || !this.isComplete) return {};
        hold();
        return new Promise(() => undefined);
      });
    });
    this.handle(rpc.REGISTER_PACKAGE, (spec) => ({ ref: providers.addPackage(spec) }));
    this.handle(rpc.REGISTER_RESOURCE, (request) => {
      this.hasBegun = true;
      return this.notingSecrets(deployment.register(request));
    });
    this.handle(rpc.READ_RESOURCE, (request) => this.notingSecrets(deployment.read(request)));
    this.handle(rpc.EXISTS, (request) => invokes.exists(request));
    this.handle(rpc.CALL_METHOD, (request) => components.call(request));
    this.server.handle(rpc.INVOKE_FUNCTION, async (request) => {
      const result = await this.attend(request, () => invokes.invoke(request));
      if (result instanceof TufaError) throw result;
      return result ? { result } : { isUnknown: true };
    });
    this.accept(rpc.REGISTER_OUTPUTS, ({ urn = "", outputs = {} }) => deployment.registerOutputs(urn, outputs));
    this.accept(rpc.REGISTER_TRANSFORM, (callback) => transforms.ofStack.push(callback));
    this.accept(rpc.REGISTER_INVOKE_TRANSFORM, (callback) => transforms.ofInvokes.push(callback));
    this.accept(rpc.REGISTER_HOOK, (hook) => hooks.add(hook, false));
    this.accept(rpc.REGISTER_ERROR_HOOK, (hook) => hooks.add(hook, true));
  }

  get stackOutputs(): Bag | undefined {
    return this.deployment.stackOutputs;
  }

  /** Whether the program has said all that it had to say, which an exit status of 0 does not tell. */
  get isComplete(): boolean {
    return this.stackOutputs !== undefined && !this.owesSignal && this.inFlight.size === 0;
  }

  async listen(): Promise<string> {
    this.address = await listenOnLoopback(this.server);
    return this.address;
  }

  /** Waits for the operations that have begun. */
  async drain(): Promise<void> {
    await Promise.allSettled(this.inFlight);
  }

  close(): void {
    this.server.close();
  }

  /** Once the program has begun, it is the SDK of a component that asks about features. */
  private expectSignal(): void {
    if (!this.hasBegun) this.owesSignal = true;
  }

  /** For a method that answers nothing. */
  private accept<Request extends Properties>(
    method: Method<Request, object>,
    work: (request: Request) => unknown,
  ): void {
    this.handle(method, async (request) => {
      await work(request);
      return {};
    });
  }

  private handle<Request extends Properties, Response>(
    method: Method<Request, Response>,
    work: (request: Request) => Response | Promise<Response>,
  ): void {
    this.server.handle(method, (request) => this.attend(request, async () => work(request)));
  }

  /** Options can make secrets of outputs that their plugin gave in the clear. */
  private async notingSecrets(answering: Promise<rpc.Registered>): Promise<rpc.Registered> {
    const answer = await answering;
    this.transcript.noteSecrets(answer.outputs);
    return answer;
  }

  /** A request that gets no answer still tells what is secret. */
  private attend<T>(request: Properties, work: () => Promise<T>): Promise<T> {
    for (const bag of [request.inputs, request.args, request.outputs]) {
      if (bag) this.transcript.noteSecrets(withoutOutputValues(bag));
    }
    return new Promise((resolve) => {
      if (this.failures.any) return;
      const attended = work().then(resolve, (cause: unknown) => this.failures.add(cause));
      this.inFlight.add(attended);
      void attended.then(() => this.inFlight.delete(attended));
    });
  }
}

const FRAME = /^\s+at (?:.*\()?(.+:\d+:\d+)\)?(?: \{)?$/;
/** The last frame opens the list of the error's properties, if it has any. */
const FRAMES = /\n[ \t]+at .*?( \{)?$/gm;

/** Of a stack trace, only the place in the user's own code is kept. */
function programError(text: string): TufaError {
  const lines = text.replaceAll("`pulumi config set ", "`tufa config set ").trim().split("\n");
  const place = lines.flatMap((line) => FRAME.exec(line)?.[1] ?? []).find((each) => !/node_modules|^node:/.test(each));
  const words = lines.join("\n").replace(FRAMES, "$1");
  return new TufaError([error("Error in the Pulumi program", place ? `${words}\n\nThrown at ${place}.` : words)]);
}
