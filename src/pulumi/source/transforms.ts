import type { Decoded } from "../../providers/rpc/protobuf.ts";
import { dependenciesIn, withOutputValues, withoutOutputValues } from "../properties/output-values.ts";
import type { Callbacks } from "./callbacks.ts";
import {
  type Callback,
  type INVOKE_FUNCTION,
  INVOKE_TRANSFORM,
  NO_OPTIONS,
  type Registration,
  TRANSFORM,
  type TransformOptions,
} from "./messages.ts";

type Invocation = Decoded<typeof INVOKE_FUNCTION.request>;

/** The transforms of one run of a program. */
export class Transforms {
  readonly ofStack: Callback[] = [];
  readonly ofInvokes: Callback[] = [];
  /** Those of remote components, which their plugins register again without them. */
  private readonly handedOver = new Map<string, Callback[]>();

  constructor(private readonly callbacks: Callbacks) {}

  /** What the resource's own option names. */
  ownOf({ parent, type, name, remote, transforms = [] }: Registration): Callback[] {
    const key = JSON.stringify([parent ?? "", type, name]);
    if (remote) this.handedOver.set(key, transforms);
    return remote ? transforms : [...(this.handedOver.get(key) ?? []), ...transforms];
  }

  /** `transforms` are the resource's own and then its ancestors'. Those of the stack come last. */
  async apply(request: Registration, transforms: readonly Callback[]): Promise<Registration> {
    const all = [...transforms, ...this.ofStack];
    if (all.length === 0) return request;
    const { type, name, custom, parent, inputDependencies = [] } = request;
    const sources = new Map(inputDependencies.map(({ key = "", value }) => [key, value?.urns ?? []]));
    let inputs = withOutputValues(request.inputs ?? {}, request.transforms ? sources : undefined);
    let options: TransformOptions = request;
    for (const transform of all) {
      const given = { type, name, custom, parent, inputs, options };
      const answer = await this.callbacks.call(TRANSFORM, transform, given, `A transform of ${type} "${name}"`);
      inputs = withOutputValues(answer.inputs ?? {});
      options = answer.options ?? options;
    }
    // The SDK does not say what the inputs that it hands back come from, so each keeps what it came from before.
    const used = [...sources.values(), dependenciesIn(inputs), options.dependencies ?? []].flat();
    return { ...request, ...NO_OPTIONS, ...options, inputs, dependencies: [...new Set(used)] };
  }

  async applyToInvoke(request: Invocation): Promise<Invocation> {
    const { token, provider, version, downloadUrl, checksums } = request;
    let { args = {} } = request;
    let options: Partial<Invocation> = { provider, version, downloadUrl, checksums };
    for (const transform of this.ofInvokes) {
      const given = { token, args, options };
      const answer = await this.callbacks.call(INVOKE_TRANSFORM, transform, given, `A transform of ${token}`);
      args = withoutOutputValues(answer.args ?? {});
      options = answer.options ?? options;
    }
    return { token, packageRef: request.packageRef, args, ...options };
  }
}
