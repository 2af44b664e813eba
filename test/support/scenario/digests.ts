// What scenarios compare of a plan, a state, a listing and an error: the facts, never the wording.
import { canonical } from "./exact-json.ts";

export interface ChangeDocument {
  actions: string[];
  after?: unknown;
  after_unknown?: unknown;
  after_sensitive?: unknown;
  replace_paths?: unknown[];
  importing?: unknown;
}

interface ResourceChangeDocument {
  address: string;
  previous_address?: string;
  deposed?: string;
  action_reason?: string;
  change: ChangeDocument;
}

export interface PlanDocument {
  resource_changes?: ResourceChangeDocument[];
  resource_drift?: ResourceChangeDocument[];
  output_changes?: Record<string, ChangeDocument>;
  planned_values?: { outputs?: Record<string, { type?: unknown }> };
  checks?: { address: { to_display: string }; status: string }[];
}

interface InstanceDocument {
  index_key?: unknown;
  deposed?: string;
  provider?: string;
  status?: string;
  schema_version?: unknown;
  attributes?: unknown;
  sensitive_attributes?: unknown[];
  dependencies?: string[];
  create_before_destroy?: boolean;
}

interface ResourceDocument {
  module?: string;
  mode: string;
  type: string;
  name: string;
  provider?: string;
  instances: InstanceDocument[];
}

export interface StateDocument {
  resources?: ResourceDocument[];
  outputs?: Record<string, object>;
}

type Row = readonly [label: string, facts?: object];

function table(rows: readonly Row[]): string[] {
  return rows
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([label, facts = {}]) => (canonical(facts) === "{}" ? label : `${label} ${canonical(facts)}`));
}

function ordered(items: readonly unknown[] | undefined): unknown[] | undefined {
  return items?.toSorted((a, b) => (canonical(a) < canonical(b) ? -1 : 1));
}

function nonEmpty<Item>(items: Item[] | undefined): Item[] | undefined {
  return items?.length ? items : undefined;
}

/** Where a mask such as `after_unknown` is true. */
export function maskedPaths(mask: unknown, at = ""): string[] {
  if (mask === true) return [at || "."];
  return Object.entries(mask || {})
    .flatMap(([key, inner]) => maskedPaths(inner, `${at}.${key}`))
    .sort();
}

function changeFacts(change: ChangeDocument): object {
  const { importing } = change;
  if (["no-op", "delete", "forget"].includes(change.actions.join())) return { importing };
  return {
    importing,
    after: change.after,
    unknown: nonEmpty(maskedPaths(change.after_unknown)),
    sensitive: nonEmpty(maskedPaths(change.after_sensitive)),
    replace_paths: ordered(change.replace_paths),
  };
}

function resourceRow({ address, deposed, change, action_reason, previous_address }: ResourceChangeDocument): Row {
  const label = `${address}${deposed ? " (deposed)" : ""} ${change.actions}`;
  return [label, { ...changeFacts(change), reason: action_reason, from: previous_address }];
}

export function planDigest(plan: PlanDocument): string[] {
  const outputs = Object.entries(plan.output_changes ?? {});
  return [
    ...table((plan.resource_changes ?? []).map(resourceRow)),
    ...table((plan.resource_drift ?? []).map(({ address, change }) => [`drift ${address} ${change.actions}`])),
    ...table(outputs.map(([name, change]) => [`output.${name} ${change.actions}`, changeFacts(change)])),
    ...table((plan.checks ?? []).map(({ address, status }) => [`check ${address.to_display} ${status}`])),
  ];
}

function instanceRow(resource: ResourceDocument, instance: InstanceDocument): Row {
  const name = [resource.module, resource.mode === "data" && "data", resource.type, resource.name].filter(Boolean);
  const key = instance.index_key === undefined ? "" : `[${canonical(instance.index_key)}]`;
  const facts = {
    provider: instance.provider ?? resource.provider,
    status: instance.status,
    schema_version: instance.schema_version,
    attributes: instance.attributes,
    sensitive: nonEmpty(ordered(instance.sensitive_attributes)),
    dependencies: nonEmpty(ordered(instance.dependencies)),
    create_before_destroy: instance.create_before_destroy,
  };
  return [`${name.join(".")}${key}${instance.deposed ? " (deposed)" : ""}`, facts];
}

export function stateDigest({ resources = [], outputs = {} }: StateDocument): string[] {
  return [
    ...table(resources.flatMap((resource) => resource.instances.map((instance) => instanceRow(resource, instance)))),
    ...table(Object.entries(outputs).map(([name, output]) => [`output.${name}`, output])),
  ];
}

const LISTED = /^(\s+\S|[-+]\/[-+] resource|Plan:|Changes to Outputs:)/;
const LEGEND = /^\s*(\+|-|~|<=|\.) (create|destroy|update in-place|read \(data resources\)|forget|open)( \(.*\))?$/;
const WORDED_WARNING = /^( +# Warning):.*(\n +# [a-z].*)*/gm;

export function listingDigest(text: string): string[] {
  if (/^No changes\./m.test(text)) return ["No changes."];
  const lines = text.replace(WORDED_WARNING, "$1").split("\n");
  return lines.filter((line) => LISTED.test(line) && !LEGEND.test(line));
}

export function errorPlaces(stderr: string): string[] {
  const diagnostics = stderr.split(/^(?=(?:│ )?(?:Error|Warning): )/m);
  const errors = diagnostics.filter((text) => /^(│ )?Error: /.test(text)).join("\n");
  const places = [...errors.matchAll(/\bon (\S+) line (\d+)/g)].map(([, file, line]) => `at ${file}:${line}`);
  return [...new Set(places)].sort();
}
