import type { Fields } from "./fields.ts";
import { objectIdMembers, parseObjectId } from "./format-objects.ts";
import type { JournalEntry, Operation } from "./recorder.ts";
import { formatObjectId, type State } from "./state.ts";

/** The field of a state that holds these. Other tools ignore it, and drop it when they write. */
const FIELD = "tufa_unfinished";

/** The operations whose outcome is not known. */
export class Unfinished {
  /** Those of the run that is writing the state, or that was when it died. */
  private readonly running = new Map<string, Operation>();
  /** Those of earlier runs. A new attempt that fails does not tell what became of them. */
  private readonly interrupted = new Map<string, Operation>();

  constructor(interrupted: Iterable<Operation> = []) {
    for (const operation of interrupted) this.interrupted.set(keyOf(operation), operation);
  }

  /** Undefined where the state does not have the field. */
  static parse(document: Fields): Unfinished | undefined {
    const field = document.optionalObject(FIELD);
    if (!field) return undefined;
    const unfinished = new Unfinished(field.objects("interrupted").map(parseOperation));
    for (const operation of field.objects("running").map(parseOperation)) {
      unfinished.running.set(keyOf(operation), operation);
    }
    return unfinished;
  }

  get isEmpty(): boolean {
    return this.running.size + this.interrupted.size === 0;
  }

  get isAnyRunning(): boolean {
    return this.running.size > 0;
  }

  operations(): Operation[] {
    return [...new Map([...this.interrupted, ...this.running]).values()];
  }

  clone(): Unfinished {
    const copy = new Unfinished(this.interrupted.values());
    for (const [key, operation] of this.running) copy.running.set(key, operation);
    return copy;
  }

  /** `state` is as it was before the entry's edits. */
  apply({ begins, edits = [], ends }: JournalEntry, state: State): void {
    if (begins) this.running.set(keyOf(begins), begins);
    if (ends) this.running.delete(keyOf(ends));
    if (this.interrupted.size === 0) return;
    if (ends && edits.length > 0) this.interrupted.delete(keyOf(ends));
    for (const edit of edits) {
      const isImport = edit.kind === "put" && !state.get(edit.object);
      if (isImport) this.interrupted.delete(keyOf({ ...edit.object, action: "create" }));
    }
  }

  /** As a member of the state's JSON object, after a comma. */
  format(): string {
    const list = (operations: Map<string, Operation>): string =>
      [...operations.values()].map(formatOperation).join(",");
    return `,"${FIELD}":{"running":[${list(this.running)}],"interrupted":[${list(this.interrupted)}]}`;
  }
}

function keyOf(operation: Operation): string {
  return `${operation.action} ${formatObjectId(operation)}`;
}

export function formatOperation(operation: Operation): string {
  return `{"action":"${operation.action}",${objectIdMembers(operation)}}`;
}

export function parseOperation(fields: Fields): Operation {
  return { action: fields.oneOf("action", ["create", "update", "delete"]), ...parseObjectId(fields) };
}
