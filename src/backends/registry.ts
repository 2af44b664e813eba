import { OPENTOFU, TERRAFORM } from "../addresses/dialect.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import { didYouMean } from "../support/suggest.ts";
import type { BackendType } from "./backend.ts";

/** Each loads on demand, with its SDK. */
const BACKENDS = new Map<string, () => Promise<{ backendType: BackendType }>>([
  ["azurerm", () => import("./azure/azurerm.ts")],
  ["cloud", () => import("./hcp/cloud.ts")],
  ["consul", () => import("./consul/consul.ts")],
  ["cos", () => import("./tencent/cos.ts")],
  ["gcs", () => import("./google/gcs.ts")],
  ["http", () => import("./http.ts")],
  ["kubernetes", () => import("./kubernetes/kubernetes.ts")],
  ["local", () => import("./local/local.ts")],
  ["oss", () => import("./alibaba/oss.ts")],
  ["pg", () => import("./pg/pg.ts")],
  ["remote", () => import("./hcp/remote.ts")],
  ["s3", () => import("./aws/s3.ts")],
]);

/** Backends that Tufa lacks, each with a tool that has it. */
const LACKING = new Map([
  ["inmem", OPENTOFU],
  ["oci", TERRAFORM],
]);

export async function loadBackendType(name: string, range?: Range): Promise<BackendType> {
  const load = BACKENDS.get(name);
  if (load) return (await load()).backendType;
  const known = [...BACKENDS.keys()];
  const owner = LACKING.get(name);
  const problem = owner
    ? `Tufa does not have the "${name}" backend of ${owner.product}. Move the state with \`${owner.command} init -migrate-state\` first.`
    : `There is no backend named "${name}".${didYouMean(name, known)}`;
  return fail("Unsupported backend type", `${problem} Tufa has these: ${known.join(", ")}.`, range);
}
