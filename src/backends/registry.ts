import { fail } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import { didYouMean } from "../support/suggest.ts";
import type { BackendType } from "./backend.ts";

/** Each loads on demand, with its SDK. */
const BACKENDS = new Map<string, () => Promise<{ backendType: BackendType }>>([
  ["azurerm", () => import("./azure/azurerm.ts")],
  ["consul", () => import("./consul/consul.ts")],
  ["http", () => import("./http.ts")],
  ["local", () => import("./local/local.ts")],
  ["pg", () => import("./pg/pg.ts")],
  ["s3", () => import("./aws/s3.ts")],
]);

/** Backends of OpenTofu and Terraform that Tufa lacks. */
const LACKING = new Set(["cloud", "cos", "gcs", "inmem", "kubernetes", "oci", "oss", "remote"]);

export async function loadBackendType(name: string, range?: Range): Promise<BackendType> {
  const load = BACKENDS.get(name);
  if (load) return (await load()).backendType;
  const known = [...BACKENDS.keys()];
  const problem = LACKING.has(name)
    ? `Tufa does not have the "${name}" backend. Move the state with \`tofu init -migrate-state\` first.`
    : `There is no backend named "${name}".${didYouMean(name, known)}`;
  return fail("Unsupported backend type", `${problem} Tufa has these: ${known.join(", ")}.`, range);
}
