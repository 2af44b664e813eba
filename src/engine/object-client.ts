import { displayProviderSource } from "../addresses/provider-source.ts";
import { formatInstance, type InstanceAddress } from "../addresses/resource.ts";
import { type Diagnostic, error, hasErrors, TufaError, throwOrReport } from "../diagnostics/diagnostic.ts";
import type { Answer, ObjectCall, Provider, RemoteObject } from "../providers/provider.ts";
import { blockType, type ResourceSchema } from "../providers/schema.ts";
import { containsFlag, markSensitive, withoutWriteOnly } from "../providers/schema-values.ts";
import { encodeValue } from "../state/decode.ts";
import { formatObjectId, type ObjectId, type StateObject } from "../state/state.ts";
import { identical } from "../values/equality.ts";
import { markedPaths, markPaths } from "../values/marks.ts";
import { formatPath } from "../values/path.ts";
import { EPHEMERAL, nullValue, SENSITIVE, type Value } from "../values/value.ts";
import { ProviderDeferral } from "./deferral/provider-deferral.ts";
import { LABEL_KEYS, type Label, type StepKind } from "./events.ts";
import { located } from "./locate.ts";
import type { Breach } from "./objects/consistency.ts";
import { partOf } from "./objects/parts.ts";
import type { Runtime } from "./runtime.ts";
import type { Subject } from "./source.ts";

/** What state records of an object besides what its provider knows. */
export type Bookkeeping = Pick<StateObject, "tainted" | "dependencies" | "createBeforeDestroy" | "skipDestroy">;

/** One object and its provider: the groundwork of every call about it. */
export class ObjectClient {
  readonly id: ObjectId;
  readonly name: string;
  readonly call: ObjectCall;
  private earlyValidation: { readonly config: Value; readonly answer: Promise<Answer> } | undefined;

  constructor(
    readonly runtime: Runtime,
    readonly provider: Provider,
    readonly schema: ResourceSchema,
    id: ObjectId,
    readonly subject: Subject,
  ) {
    this.id = { address: id.address, deposed: id.deposed };
    this.name = formatObjectId(this.id);
    this.call = { address: id.address, meta: subject.meta, options: subject.options };
  }

  get address(): InstanceAddress {
    return this.id.address;
  }

  get absent(): RemoteObject {
    return { value: nullValue(blockType(this.schema.block)) };
  }

  locate(diagnostics: readonly Diagnostic[]): Diagnostic[] {
    return located(diagnostics, formatInstance(this.address), this.subject.locate);
  }

  /** Throws the errors of an answer, and reports its warnings. */
  accept<T extends Answer>(answer: T): T {
    if (answer.diagnostics.length > 0) throwOrReport(this.locate(answer.diagnostics), this.runtime.report);
    if (answer.deferral) throw new ProviderDeferral(answer.deferral, (diagnostics) => this.locate(diagnostics));
    return answer;
  }

  fail(summary: string, detail: string): never {
    throw new TufaError(this.locate([error(summary, detail)]));
  }

  /** An error for each way in which the provider has broken its word. */
  blame(summary: string, breaches: Iterable<Breach>): Diagnostic[] {
    const { source } = this.subject.provider.request;
    const advice = "This is a fault in the provider, and should be reported to its authors.";
    return [...breaches].map((breach) =>
      error(summary, `According to ${displayProviderSource(source)}, ${this.describe(breach)}.\n\n${advice}`),
    );
  }

  describe({ path, problem }: Breach): string {
    return `${this.name}${formatPath(path)} ${problem}`;
  }

  holdTo(summary: string, breaches: Iterable<Breach>): void {
    const diagnostics = this.blame(summary, breaches);
    if (hasErrors(diagnostics)) throw new TufaError(this.locate(diagnostics));
  }

  /** Refuses an ephemeral value in anything that will be stored. */
  refuseEphemeral(config: Value): void {
    const stored = config.deepMarks & EPHEMERAL && this.address.mode !== "ephemeral";
    const leaks = stored ? markedPaths(withoutWriteOnly(config, this.schema.block), EPHEMERAL) : [];
    const diagnostics = leaks.map((path) => {
      const detail = `The value of ${this.name}${formatPath(path)} would be stored. Only a write-only argument can take an ephemeral value.`;
      return { ...error("Ephemeral value used in non-ephemeral context", detail), path };
    });
    this.accept({ diagnostics });
  }

  /** A provider usually validates by itself, so it can be asked before the object has a slot. The answer waits for that. */
  validateAhead(config: Value): void {
    if (config.deepMarks & EPHEMERAL || this.hasAccepted(config)) return;
    this.earlyValidation = { config, answer: this.askToValidate(config) };
    // The object may fail for another reason before anybody wants this answer.
    this.earlyValidation.answer.catch(() => undefined);
  }

  private askToValidate(config: Value): Promise<Answer> {
    this.runtime.secrets.addMarked(config);
    this.runtime.secrets.addDeclared(config, this.schema.block);
    this.runtime.secrets.addForeseenConfig(this.address, config);
    if (this.earlyValidation?.config === config) return this.earlyValidation.answer;
    return this.provider.validate({ config, ...this.call });
  }

  async validate(config: Value): Promise<void> {
    this.refuseEphemeral(config);
    this.accept(await this.askToValidate(config));
  }

  /** For a configured provider only, since one that is not may overlook faults. */
  async validateAndRemember(config: Value): Promise<void> {
    await this.validate(config);
    this.runtime.accepted.set(this.name, config);
  }

  hasAccepted(config: Value): boolean {
    const accepted = this.runtime.accepted.get(this.name);
    return accepted?.deepMarks === config.deepMarks && identical(accepted, config);
  }

  /** An answer as the engine keeps it: sensitive where the schema or `like` says so, and with nothing write-only. */
  applyMarks(answer: RemoteObject, like: Value): RemoteObject {
    const { block } = this.schema;
    this.runtime.secrets.addDeclared(answer.value, block);
    this.runtime.secrets.addForeseen(this.address, answer.value);
    const bare = withoutWriteOnly(answer.value, block);
    const value = like.deepMarks & SENSITIVE ? markPaths(bare, markedPaths(like, SENSITIVE), SENSITIVE) : bare;
    return { value: markSensitive(value, block), private: answer.private, identity: answer.identity };
  }

  toState(object: RemoteObject, bookkeeping: Bookkeeping): StateObject {
    return {
      address: this.id.address,
      deposed: this.id.deposed,
      ...encodeValue(object.value, this.schema),
      provider: this.subject.provider.address,
      private: object.private,
      identity: object.identity,
      tainted: bookkeeping.tainted,
      dependencies: bookkeeping.dependencies,
      createBeforeDestroy: bookkeeping.createBeforeDestroy,
      ...(bookkeeping.skipDestroy && { skipDestroy: true }),
    };
  }

  /** Tells of a step as it starts and ends. The work gives the object's value afterwards. */
  async step<T extends { readonly value: Value }>(
    step: StepKind,
    before: Value,
    work: () => Promise<T>,
    label?: Label,
  ): Promise<T> {
    const end = this.beginStep(step, before, label);
    try {
      const result = await work();
      end(result.value);
      return result;
    } catch (cause) {
      end(undefined);
      throw cause;
    }
  }

  /** Tells of the start of a step. Returns what tells of its end, which without a value is a failure. */
  beginStep(step: StepKind, before: Value, label?: Label): (after: Value | undefined) => void {
    const { emit, secrets } = this.runtime;
    const { address, deposed } = this.id;
    const began = performance.now();
    // Some objects are imported by their secret, which shows only once the provider has answered.
    const mayBeSecret =
      step === "import" && (containsFlag(this.schema.block, "sensitive") || secrets.foresees(address));
    secrets.addForeseen(address, before);
    emit({ type: "step-start", address, deposed, step, label: mayBeSecret ? undefined : (label ?? labelOf(before)) });
    return (after) => {
      const milliseconds = performance.now() - began;
      if (after) secrets.addForeseen(address, after);
      if (after) emit({ type: "step-complete", address, deposed, step, label: label ?? labelOf(after), milliseconds });
      else emit({ type: "step-failed", address, deposed, step, milliseconds });
    };
  }
}

function labelOf(object: Value): Label | undefined {
  if (object.marks !== 0) return undefined;
  for (const key of LABEL_KEYS) {
    const part = partOf(object, key);
    if (part.kind === "string" && part.marks === 0) return { key, value: part.value };
  }
  return undefined;
}
