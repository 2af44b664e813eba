import type { PlanAnswer, RemoteObject } from "../../providers/provider.ts";
import { hasFlagAlong } from "../../providers/schema.ts";
import { identical } from "../../values/equality.ts";
import { markedPaths, unmarkDeep } from "../../values/marks.ts";
import type { Path } from "../../values/path.ts";
import { SENSITIVE, type Value } from "../../values/value.ts";
import { valueAt } from "../../values/walk.ts";
import type { ObjectClient } from "../object-client.ts";
import { planBreaches } from "./consistency.ts";
import { configOf, type Ignored, restoreIgnored } from "./ignore-changes.ts";
import { propose } from "./propose.ts";

const INVALID_PLAN = "Provider produced invalid plan";

/** What a provider would do to bring one object to its configuration. */
export interface ObjectDiff {
  readonly verdict: "create" | "no-op" | "update" | "replace";
  readonly planned: RemoteObject;
  readonly replacePaths: readonly Path[];
  readonly replaceBy?: PlanAnswer["replaceBy"];
}

export interface DiffInput {
  readonly prior: RemoteObject;
  readonly config: Value;
  readonly ignored: Ignored;
  readonly forceReplace: boolean;
}

export async function diff(client: ObjectClient, input: DiffInput): Promise<ObjectDiff> {
  const { prior, config, ignored } = input;
  if (!client.hasAccepted(config)) await client.validateAndRemember(config);
  if (prior.value.kind === "null") {
    const fresh = await ask(client, prior, config);
    return {
      verdict: "create",
      planned: client.applyMarks(fresh, config),
      replacePaths: [],
      replaceBy: fresh.replaceBy,
    };
  }

  const { block } = client.schema;
  const wanted =
    ignored.ignoreChanges === "all" ? configOf(block, prior.value) : restoreIgnored(prior.value, config, ignored);
  if (wanted !== config) client.runtime.secrets.addRetained(wanted, config);
  const answer = await ask(client, prior, wanted);
  // The legacy SDK may plan a change even to an argument that it was shown as unchanged.
  const value = answer.legacyTypeSystem ? restoreIgnored(unmarkDeep(prior.value), answer.value, ignored) : answer.value;
  const planned = client.applyMarks({ ...answer, value }, wanted);
  const replacePaths = changedPaths(client, answer.requiresReplace, prior.value, planned.value);

  if (input.forceReplace || replacePaths.length > 0) {
    const fresh = await ask(client, { ...client.absent, private: answer.private }, config, false);
    return { verdict: "replace", planned: client.applyMarks(fresh, config), replacePaths, replaceBy: answer.replaceBy };
  }
  const isSame = identical(prior.value, planned.value) && sameSensitivity(prior.value, planned.value);
  return { verdict: isSame ? "no-op" : "update", planned, replacePaths };
}

/** Gives the provider its say on a deletion, and returns the private data to delete with. */
export async function planDeletion(client: ObjectClient, prior: RemoteObject): Promise<Uint8Array | undefined> {
  const nothing = client.absent.value;
  const answer = client.accept(
    await client.provider.plan({ prior, proposed: nothing, config: nothing, ...client.call }),
  );
  if (answer.value.kind !== "null") client.holdTo(INVALID_PLAN, [{ path: [], problem: "would outlive its deletion" }]);
  return answer.private;
}

async function ask(client: ObjectClient, prior: RemoteObject, marked: Value, check = true): Promise<PlanAnswer> {
  const { block } = client.schema;
  const before = unmarkDeep(prior.value);
  const config = unmarkDeep(marked);
  const proposed = propose(block, before, config);
  const sensitive = markedPaths(marked, SENSITIVE);
  const answer = client.accept(await client.provider.plan({ prior, proposed, config, sensitive, ...client.call }));
  if (answer.value.kind !== "object") client.holdTo(INVALID_PLAN, [{ path: [], problem: "is planned as no object" }]);
  if (check && !answer.legacyTypeSystem) {
    client.holdTo(INVALID_PLAN, planBreaches(block, { prior: before, config, planned: answer.value, path: [] }));
  }
  return answer;
}

/** Providers name everything that would force a replacement, whether or not it changes. */
function changedPaths(client: ObjectClient, paths: readonly Path[], before: Value, after: Value): Path[] {
  const distinct = new Map(paths.map((path) => [JSON.stringify(path), path]));
  return [...distinct.values()].filter((path) => {
    const old = valueAt(before, path);
    const now = plannedAt(after, path);
    if (!old && !now) client.holdTo(INVALID_PLAN, [{ path, problem: "forces a replacement, but does not exist" }]);
    // A write-only value is null on both sides, so only the provider can tell that it has changed.
    if (hasFlagAlong(client.schema.block, path, "writeOnly")) return true;
    const isNothing = (value: Value | undefined): boolean => !value || value.kind === "null";
    if (isNothing(old) && isNothing(now)) return false;
    return !old || !now || !identical(old, now);
  });
}

/** Whatever is inside an unknown is unknown too, and so may change. */
function plannedAt(value: Value | undefined, [step, ...rest]: Path): Value | undefined {
  if (step === undefined || value === undefined || value.kind === "unknown") return value;
  return plannedAt(valueAt(value, [step]), rest);
}

export function sameSensitivity(a: Value, b: Value): boolean {
  if (((a.deepMarks | b.deepMarks) & SENSITIVE) === 0) return true;
  return JSON.stringify(markedPaths(a, SENSITIVE)) === JSON.stringify(markedPaths(b, SENSITIVE));
}
