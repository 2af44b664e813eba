import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { TufaError } from "../../../src/diagnostics/diagnostic.ts";
import { hasChanges } from "../../../src/engine/plan.ts";
import { Bench } from "../../support/engine.ts";
import { StrictCloud } from "../../support/strict-cloud.ts";

const NAMES = ["a", "b", "c", "d", "e", "f"];
// A link is changed in place, after its target has been replaced. In any tool that works only if the target is
// create-first, so links go to these alone.
const LINKABLE = ["a", "b"];
const IN_MODULE = ["c"];

const resource = fc.record({
  count: fc.constantFrom(0, 1, 1, 2),
  generation: fc.constantFrom(0, 0, 1),
  label: fc.constantFrom("x", "y"),
  createFirst: fc.constantFrom(false, false, true),
  parents: fc.subarray(NAMES, { maxLength: 2 }),
  links: fc.subarray(LINKABLE),
});
const edit = fc.record({
  changes: fc.dictionary(fc.constantFrom(...NAMES), fc.option(resource, { nil: null }), { maxKeys: 4 }),
  // A resource refers only to those before it, so a new order turns dependencies around.
  order: fc.option(fc.shuffledSubarray(NAMES, { minLength: NAMES.length }), { freq: 2 }),
  fates: fc.array(
    fc.record({ turns: fc.nat(3), fails: fc.constantFrom(...Array(6).fill(undefined), "before", "after") }),
    { maxLength: 12 },
  ),
});

/** With `isLate`, the count is the same, but is not known until the links are. */
function blockFor(name, { count, generation, label, createFirst }, parents, links, isLate) {
  return `resource "cloud_thing" "${name}" {
  count      = ${isLate ? `join("", ${links}) != "-" ? ${count} : 9` : count}
  generation = ${generation}
  label      = "${name}\${count.index}${label}"
  parents    = ${parents}
  links      = ${links}
  lifecycle { create_before_destroy = ${createFirst || LINKABLE.includes(name)} }
}
`;
}

function configurationOf(resources, order, isLate) {
  const present = order.filter((name) => resources[name]);
  const modules = { ".": "" };
  for (const [index, name] of present.entries()) {
    const idsOf = (other) => (IN_MODULE.includes(other) ? `module.${other}.ids` : `cloud_thing.${other}[*].id`);
    const listOf = (names) =>
      `flatten([${names.filter((other) => present.slice(0, index).includes(other)).map(idsOf)}])`;
    const [parents, links] = [listOf(resources[name].parents), listOf(resources[name].links)];
    if (IN_MODULE.includes(name)) {
      modules["."] += `module "${name}" {\n source = "./${name}"\n parents = ${parents}\n links = ${links}\n}\n`;
      modules[name] =
        `variable "parents" {}\nvariable "links" {}\noutput "ids" { value = cloud_thing.${name}[*].id }\n` +
        blockFor(name, resources[name], "var.parents", "var.links", isLate);
    } else modules["."] += blockFor(name, resources[name], parents, links, isLate);
  }
  return modules;
}

function assertInStep(bench, cloud) {
  const stored = bench.state.objects().map((object) => JSON.parse(object.attributes));
  const byId = (a, b) => a.id.localeCompare(b.id);
  assert.deepEqual(cloud.refusals, []);
  assert.deepEqual(stored.sort(byId), [...cloud.things.values()].map((thing) => ({ ...thing })).sort(byId));
}

function unlessInjected(cause) {
  if (!(cause instanceof TufaError) || cause.diagnostics.some(({ summary }) => summary !== "Injected")) throw cause;
  return false;
}

async function holdToStrictCloud(allowDeferral, numRuns) {
  const start = fc.dictionary(fc.constantFrom(...NAMES), resource, { minKeys: 4 });
  const property = fc.asyncProperty(start, fc.array(edit, { minLength: 2, maxLength: 5 }), async (first, edits) => {
    const cloud = new StrictCloud();
    const bench = new Bench(cloud.package());
    let [resources, order] = [first, NAMES];
    const apply = async () => {
      const plan = await bench.apply(configurationOf(resources, order, allowDeferral), { allowDeferral });
      if (plan.deferred.length > 0) await apply();
    };
    await apply();
    // State records dependencies by resource, not by object, so while objects of both directions exist it may not tell
    // which uses which. Dependencies are therefore turned around only in an apply that starts and ends clean.
    let isClean = true;
    for (const { changes, fates, ...next } of edits) {
      const reorder = isClean ? next.order : null;
      [resources, order] = [{ ...resources, ...changes }, reorder ?? order];
      const coming = fates.map((fate) => (reorder ? { turns: fate.turns } : fate));
      cloud.fate = () => coming.shift() ?? { turns: 0 };
      isClean = await apply().then(() => true, unlessInjected);
      assertInStep(bench, cloud);
    }

    cloud.fate = () => ({ turns: 1 });
    const last = configurationOf(resources, order, allowDeferral);
    await apply();
    assertInStep(bench, cloud);
    assert.equal(hasChanges((await bench.plan(last)).plan), false);
    await bench.apply(last, { mode: "destroy" });
    assertInStep(bench, cloud);
    assert.equal(cloud.things.size, 0);
  });
  await fc.assert(property, { seed: 4, numRuns, includeErrorInReport: true, endOnFailure: true });
}

test("through random edits and failures, state matches a strict cloud, which never has to refuse", () =>
  holdToStrictCloud(false, 120));
test("that holds in rounds too", () => holdToStrictCloud(true, 40));
