import { decodeJson, toJson, typeFromJson, typeToJson } from "../values/json.ts";
import { quoteJson, stringifyJson, stringifyPlain } from "../values/json-text.ts";
import { compareStrings } from "../values/order.ts";
import type { Fields } from "./fields.ts";
import type { CheckResult, CheckStatus, StateOutput } from "./state.ts";

const CHECK_KINDS: readonly CheckResult["kind"][] = ["resource", "output", "check", "var"];
const CHECK_STATUSES: readonly CheckStatus[] = ["pass", "fail", "error"];

export function formatOutputs(outputs: ReadonlyMap<string, StateOutput>): string {
  const sorted = [...outputs].sort(([a], [b]) => compareStrings(a, b));
  return `{${sorted.map(([name, output]) => `${quoteJson(name)}:${formatOutput(output)}`).join(",")}}`;
}

function formatOutput({ value, sensitive, deprecated }: StateOutput): string {
  const members = [`"value":${toJson(value, value.type)}`, `"type":${stringifyJson(typeToJson(value.type))}`];
  if (sensitive) members.push('"sensitive":true');
  if (deprecated) members.push(`"deprecated":${quoteJson(deprecated)}`);
  return `{${members.join(",")}}`;
}

/** Reads the `outputs` field. */
export function parseOutputs(parent: Fields): Map<string, StateOutput> {
  const outputs = parent.optionalObject("outputs");
  return new Map(outputs?.names().map((name) => [name, parseOutput(outputs.object(name))]));
}

function parseOutput(output: Fields): StateOutput {
  const type = output.converted("type", typeFromJson);
  return {
    value: output.converted("value", (json) => decodeJson(json, type)),
    sensitive: output.flag("sensitive"),
    deprecated: output.optionalString("deprecated") || undefined,
  };
}

/** Sorted, so that the order in which checks happen to finish never counts as a change. */
export function formatChecks(checks: readonly CheckResult[]): string {
  const byAddress = (a: { address: string }, b: { address: string }): number => compareStrings(a.address, b.address);
  const orNull = <T>(items: T[]): T[] | null => (items.length > 0 ? items : null);
  const results = checks.toSorted(byAddress).map((check) => ({
    object_kind: check.kind,
    config_addr: check.address,
    status: check.status,
    objects: orNull(
      check.instances.toSorted(byAddress).map(({ address, status, messages }) => ({
        object_addr: address,
        status,
        failure_messages: orNull([...messages]) ?? undefined,
      })),
    ),
  }));
  return stringifyPlain(orNull(results));
}

/** Reads the `check_results` field. Kinds from newer releases are left out: the next plan works them out again. */
export function parseChecks(parent: Fields): CheckResult[] {
  return parent.objects("check_results").flatMap((check) => {
    const kind = CHECK_KINDS.find((known) => known === check.optionalString("object_kind"));
    if (!kind) return [];
    const instances = check.objects("objects").map((instance) => ({
      address: instance.string("object_addr"),
      status: parseStatus(instance),
      messages: instance.strings("failure_messages"),
    }));
    return [{ kind, address: check.string("config_addr"), status: parseStatus(check), instances }];
  });
}

function parseStatus(fields: Fields): CheckStatus {
  return CHECK_STATUSES.find((known) => known === fields.optionalString("status")) ?? "unknown";
}
