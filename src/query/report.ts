// What a query found, as text and as Terraform's events.
import type { EventStream } from "../render/json/events.ts";
import { valueJson } from "../render/json/value.ts";
import { printable } from "../render/words.ts";
import { impliedFromJsonText } from "../values/json.ts";
import { RawJson } from "../values/json-text.ts";
import { toPlain } from "../values/plain.ts";
import { children, nullValue, type Value } from "../values/value.ts";
import { mapChildren } from "../values/walk.ts";
import type { FoundObject, QueryResult } from "./query.ts";

/** A line for each object: its list, its identity and its name. */
export function renderResults(results: readonly QueryResult[]): string {
  const rows = results.flatMap(({ address, objects }) =>
    objects.map((object) => ({ address, identity: identityText(object), name: object.displayName })),
  );
  const widest = (column: "address" | "identity"): number =>
    rows.reduce((most, row) => Math.max(most, row[column].length), 0);
  const [addresses, identities] = [widest("address"), widest("identity")];
  const lines = rows.map(
    ({ address, identity, name }) => `${address.padEnd(addresses)}   ${identity.padEnd(identities)}   ${name}`,
  );
  const empty = results.filter(({ objects }) => objects.length === 0).map(({ address }) => `${address} found nothing.`);
  return [...lines, ...empty].map((line) => `${printable(line)}\n`).join("");
}

function identityText({ identity }: FoundObject): string {
  return [...children(impliedFromJsonText(identity.json))]
    .map(([name, value]) => `${name}=${toPlain(value)}`)
    .join(",");
}

export function streamResults(stream: EventStream, results: readonly QueryResult[]): void {
  for (const { address, type, config, objects } of results) {
    const common = { address, resource_type: type };
    const start = { ...common, input_config: valueJson(withoutSecrets(config)) };
    stream.message("list_start", `${address}: Starting query...`, { list_start: start });
    for (const { displayName, identity, value, generated } of objects) {
      const found = {
        ...common,
        display_name: displayName,
        identity: new RawJson(identity.json),
        identity_version: identity.version,
        resource_object: value.kind === "null" ? undefined : valueJson(withoutSecrets(value)),
        config: generated?.resource,
        import_config: generated?.import,
      };
      stream.message("list_resource_found", `${address}: Result found`, { list_resource_found: found });
    }
    stream.message("list_complete", `${address}: List complete`, {
      list_complete: { ...common, total: objects.length },
    });
  }
}

/** Event streams end up in logs, and have no way to say what is sensitive. */
function withoutSecrets(value: Value): Value {
  if (value.marks !== 0) return nullValue(value.type);
  return value.deepMarks === 0 ? value : mapChildren(value, withoutSecrets);
}
