import satisfies from "semver/functions/satisfies.js";
import validRange from "semver/ranges/valid.js";
import { fail } from "../../diagnostics/diagnostic.ts";
import { field, message, string } from "../../providers/rpc/protobuf.ts";
import type { GrpcServer } from "../../providers/rpc/server.ts";
import { Empty, service } from "./messages.ts";

/** The release of Pulumi whose engine Tufa stands in for. */
const PULUMI_VERSION = "3.248.0";

const REQUIRE_VERSION = service("Engine")("RequirePulumiVersion", message({ range: field(1, string) }), Empty);
const EXCLUSION = /!=?\s*(\S+)/g;

/** Pulumi's ranges are npm's, but that `!3.1.0` leaves a version out, and `==` stands for `=`. */
export function requirePulumiVersion(range: string): void {
  const isMet = range.split("||").map((terms) => {
    const bounds = terms.replace(EXCLUSION, "").replaceAll("==", "=");
    if (validRange(bounds) === null) fail("Invalid version range", `"${range}" is not a range such as ">=3.200.0".`);
    const excluded = Array.from(terms.matchAll(EXCLUSION), ([, version = ""]) => version);
    return satisfies(PULUMI_VERSION, bounds) && !excluded.some((version) => satisfies(PULUMI_VERSION, version));
  });
  if (isMet.includes(true)) return;
  const detail = `Tufa stands in for Pulumi ${PULUMI_VERSION}, which does not satisfy the version requirement "${range}".`;
  fail("Unsupported Pulumi version", detail);
}

export function serveVersionCheck(server: GrpcServer): void {
  server.handle(REQUIRE_VERSION, async ({ range = "" }) => {
    requirePulumiVersion(range);
    return {};
  });
}
