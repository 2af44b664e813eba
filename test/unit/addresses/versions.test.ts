import assert from "node:assert/strict";
import { test } from "node:test";
import { compareVersions, formatVersion, parseVersion } from "../../../src/addresses/version.ts";
import {
  formatConstraints,
  parseConstraints,
  parseProviderConstraints,
  satisfies,
} from "../../../src/addresses/version-constraints.ts";

test("versions sort by semantic versioning's rules", () => {
  const sorted = ["1.0.0-2", "1.0.0-10", "1.0.0-a", "1.0.0-a.1", "1.0.0-a.b", "1.0.0", "1.9.0", "1.10.0"];
  const shuffled = sorted.toReversed().map((text) => parseVersion(text));
  assert.deepEqual(shuffled.sort(compareVersions).map(formatVersion), sorted);
});

test("~> lets the last number written grow", () => {
  const allowed = (constraints) =>
    ["1.1.9", "1.2.0", "1.2.9", "1.3.0", "1.4.0-rc1", "2.0.0"].filter((text) =>
      satisfies(parseVersion(text), constraints),
    );
  assert.deepEqual(allowed(parseConstraints("~> 1.2.0")), ["1.2.0", "1.2.9"]);
  assert.deepEqual(allowed(parseConstraints("~> v1.2, != 1.2.9")), ["1.2.0", "1.3.0"]);
  assert.deepEqual(allowed(parseConstraints("1.4.0-rc1")), ["1.4.0-rc1"]);
  assert.equal(allowed(parseConstraints("~> 1")).at(-1), "2.0.0");
  assert.equal(allowed(parseProviderConstraints("~> 1")).at(-1), "1.3.0");
});

test("constraints have the lock file's normal form", () => {
  const constraints = parseProviderConstraints("<2, ~> 1.2, =1.2, >= 1.2.0, ~>1.2.0, >=1.2, ~> 1");
  assert.equal(formatConstraints(constraints), "~> 1.0, >= 1.2.0, 1.2.0, ~> 1.2.0, ~> 1.2, < 2.0.0");
});

test("malformed constraints are refused", () => {
  for (const text of ["", "latest", "^1.2", "1.x", ">= 1 < 2", "1.0,", "=> 1", "v1.0.0"]) {
    assert.throws(() => parseProviderConstraints(text), /Invalid version constraint/, text);
  }
});
