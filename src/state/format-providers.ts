// Format 4 has no field for how a provider is run, and other tools drop the fields that they do not know. So these
// records are stored as one data source of the built-in provider, which they keep and never plan a change for.
import { BUILTIN_PROVIDER } from "../addresses/provider.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import type { ProviderRequest } from "../providers/provider.ts";
import { defaultProviderName } from "../providers/request-name.ts";
import { sortedMap } from "../values/order.ts";
import { Fields } from "./fields.ts";
import type { ProviderRecords } from "./state.ts";

// docs/formats.md describes this format. Every later release must read it.
const RECORDS_VERSION = 1;
const HOLDER = { mode: "data", type: "terraform_remote_state", name: "tufa_provider_requests" } as const;

export function formatProviderRecords(records: ProviderRecords): string {
  const providers = [...sortedMap([...records])].map(([address, { request, config, withheld, confidential }]) => ({
    address,
    name: defaultProviderName(request),
    request,
    config,
    withheld,
    confidential,
  }));
  return JSON.stringify({ version: RECORDS_VERSION, providers });
}

export function parseProviderRecords(document: Fields): ProviderRecords {
  if (document.count("version") > RECORDS_VERSION) {
    fail("Unsupported state format", "A later release of Tufa recorded this state's providers. Use that release.");
  }
  return new Map(
    document.objects("providers").map((record) => [
      record.string("address"),
      {
        request: parseRequest(record.object("request")),
        config: record.string("config"),
        withheld: record.strings("withheld"),
        confidential: record.optionalString("confidential"),
      },
    ]),
  );
}

export function parseRequest(fields: Fields): ProviderRequest {
  const parameter = fields.optionalObject("parameterization");
  return {
    source: fields.string("source"),
    version: fields.optionalString("version"),
    file: fields.optionalString("file"),
    downloadUrl: fields.optionalString("downloadUrl"),
    checksums: fields.has("checksums") ? fields.strings("checksums") : undefined,
    parameterization: parameter && {
      name: parameter.string("name"),
      version: parameter.string("version"),
      value: parameter.string("value"),
    },
  };
}

/** The element of `resources` that holds the records. */
export function formatRecordsEntry(records: ProviderRecords): string {
  const config = { value: formatProviderRecords(records), type: "string" };
  const attributes = { backend: "tufa", config, defaults: null, outputs: null, workspace: null };
  const instances = [{ schema_version: 0, attributes, sensitive_attributes: [] }];
  return JSON.stringify({ ...HOLDER, provider: `provider["${BUILTIN_PROVIDER}"]`, instances });
}

/** Undefined for any other element of `resources`. The attributes have been through `attributesAsText`. */
export function parseRecordsEntry(entry: Fields, name: string): ProviderRecords | undefined {
  const isHolder =
    !entry.has("module") && Object.entries(HOLDER).every(([key, text]) => entry.optionalString(key) === text);
  const text = isHolder ? entry.objects("instances")[0]?.optionalString("attributes") : undefined;
  const attributes = text === undefined ? undefined : Fields.parse(text, name);
  if (attributes?.optionalString("backend") !== "tufa") return undefined;
  return parseProviderRecords(
    Fields.parse(attributes.object("config").string("value"), `the provider requests of ${name}`),
  );
}
