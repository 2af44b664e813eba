// Tests causes by experiment: each one that is named was really made, and with them all undone the change is gone.
import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { parseInstance } from "../../../src/addresses/parse.ts";
import { formatInstance } from "../../../src/addresses/resource.ts";
import { describeEntry } from "../../../src/render/review/review.ts";
import { ReviewBench } from "../../support/review-bench.ts";

const CONFIGURATIONS = 25;
const EDITS_OF_EACH = 20;
const RESOURCES = 6;
const VARIABLES = ["a", "b", "c"];
const LOOKUPS = ["x", "y"];
const PLACES = ["name", "note", "tags.team", "rule[0].from"];

/** Ways to pass `value` on, and to mention `decoy` without using it. */
const ROUTES = [
  (value) => value,
  (value) => `upper(${value})`,
  (value, decoy) => `(true ? ${value} : ${decoy})`,
  (value, decoy) => `{ used = ${value}, unused = ${decoy} }.used`,
  (value, decoy) => `merge({ used = ${decoy} }, { used = ${value} }).used`,
  (value, decoy) => `lookup({ used = ${value} }, "used", ${decoy})`,
  (value, decoy) => `element([${decoy}, ${value}], 3)`,
  (value, decoy) => `try(${value}, ${decoy})`,
  (value, decoy) => `{ for key, item in { a = ${decoy}, b = ${value} } : "k\${key}" => item }["kb"]`,
  (value, decoy) => `[for item in [{ p = ${value}, q = ${decoy} }] : item.p][0]`,
  (value, decoy, declare) => declare((id) => [`locals {\n${id} = [${decoy}, ${value}]\n}`, `local.${id}[1]`]),
  (value, decoy, declare) =>
    declare((id) => [
      `module "${id}" {\nsource = "./pass"\nfor_each = { one = ${decoy}, two = ${value} }\ngiven = { used = each.value, unused = ${decoy} }\n}`,
      `module.${id}["two"].used`,
    ]),
];
const PASS = `variable "given" {}\noutput "used" { value = var.given.used }\noutput "unused" { value = var.given.unused }`;

class Dice {
  constructor(seed) {
    this.rolls = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 3000 });
  }

  below(count) {
    return this.rolls.pop() % count;
  }

  pick(items) {
    return items[this.below(items.length)];
  }
}

/** Odd resources have two instances. */
const instancesOf = (index) => (index % 2 ? ['["p"]', '["q"]'] : [""]).map((key) => `cloud_thing.r${index}${key}`);

/** Gives the modules, for a set of edits. */
function randomConfiguration(dice) {
  const declarations = [];
  const declare = (make) => {
    const [text, reference] = make(`n${declarations.length}`);
    declarations.push(text);
    return reference;
  };
  const source = (before) => {
    const kind = dice.below(before === 0 ? 2 : 7);
    if (kind === 0) return `var.${dice.pick(VARIABLES)}`;
    if (kind === 1) return `data.cloud_lookup.${dice.pick(LOOKUPS)}.answer`;
    const index = dice.below(before);
    const attribute = dice.pick(["id", ...PLACES]);
    if (kind === 2 && index % 2) return `join(",", values(cloud_thing.r${index})[*].${attribute})`;
    return `${dice.pick(instancesOf(index))}.${attribute}`;
  };
  const resources = Array.from({ length: RESOURCES }, (_, index) => {
    const term = () => `\${${dice.pick(ROUTES)(source(index), source(index), declare)}}`;
    const watched =
      index > 0 && dice.below(4) === 0 && dice.pick(instancesOf(dice.below(index))) + dice.pick(["", ".id", ".note"]);
    return { watched, terms: PLACES.map(() => Array.from({ length: dice.below(3) }, term).join("-")) };
  });
  return (edits) => {
    const blocks = resources.map(({ watched, terms }, index) => {
      const [name, note, team, from] = PLACES.map((place, at) => {
        return `"${edits.has(`configuration r${index} ${place}`) ? "edited" : "first"}:${terms[at]}"`;
      });
      return `resource "cloud_thing" "r${index}" {
        ${index % 2 ? 'for_each = toset(["p", "q"])' : ""}
        name = ${name}
        note = ${note}
        tags = { team = ${team}, fixed = "fixed" }
        rule { from = ${from} }
        lifecycle { replace_triggered_by = [${watched || ""}] }
      }`;
    });
    const variables = VARIABLES.map((name) => `variable "${name}" { default = "${name}" }`);
    const lookups = LOOKUPS.map((key) => `data "cloud_lookup" "${key}" { key = "${key}" }`);
    return { ".": [...variables, ...lookups, ...declarations, ...blocks].join("\n"), pass: PASS };
  };
}

/** An object that is gone has nothing to drift or to taint, so each object gets one edit at most. */
function randomEdits(dice) {
  const edits = new Map();
  for (let count = 1 + dice.below(3); count > 0; count--) {
    const index = dice.below(RESOURCES);
    const [address, place] = [dice.pick(instancesOf(index)), dice.pick(PLACES)];
    const edit = dice.pick([
      `configuration r${index} ${place}`,
      `variable var.${dice.pick(VARIABLES)}`,
      `data data.cloud_lookup.${dice.pick(LOOKUPS)}`,
      `drift ${address} ${place}`,
      `deleted ${address}`,
      `tainted ${address}`,
      `requested ${address}`,
    ]);
    edits.set(edit.split(" ")[1], edit);
  }
  return new Set(edits.values());
}

function reviewWith(applied, modulesFor, edits) {
  const bench = new ReviewBench();
  bench.state = applied.state.clone();
  bench.things = structuredClone(applied.things);
  const options = { variables: {}, replace: [] };
  for (const [kind, subject, place] of [...edits].map((edit) => edit.split(" "))) {
    const object = subject.startsWith("cloud_thing") && bench.state.get({ address: parseInstance(subject) });
    const thing = object && bench.things.get(JSON.parse(object.attributes).id);
    if (kind === "variable") options.variables[subject.slice(4)] = "other";
    if (kind === "data") bench.suffixes.set(subject.at(-1), "-anew");
    if (kind === "deleted") bench.things.delete(thing.id);
    if (kind === "tainted") bench.state.put({ ...object, tainted: true });
    if (kind === "requested") options.replace.push(object.address);
    if (kind !== "drift") continue;
    const steps = place.split(/\W+/);
    steps.slice(0, -1).reduce((holder, step) => holder[step], thing)[steps.at(-1)] = "drifted";
  }
  return bench.review(modulesFor(edits), options);
}

/** For each thing that a root cause says, the edits of which one must have been made. */
function claimsOf({ kind, address, attributes, variables }) {
  const name = formatInstance(address);
  if (kind === "drift")
    return attributes.length > 0 ? attributes.map((place) => [`drift ${name} ${place}`]) : [[`deleted ${name}`]];
  if (kind !== "configuration") return [[`${kind} ${name}`]];
  return attributes.map((place) => [
    `configuration ${address.name} ${place}`,
    ...variables.map((each) => `variable ${each}`),
  ]);
}

test(`named causes are true, and undoing them undoes the change, for ${CONFIGURATIONS * EDITS_OF_EACH} random edits`, async () => {
  let experiments = 0;
  for (let seed = 1; seed <= CONFIGURATIONS; seed++) {
    const dice = new Dice(seed);
    const modulesFor = randomConfiguration(dice);
    const applied = new ReviewBench();
    await applied.apply(modulesFor(new Set()));
    const reviews = new Map();
    const reviewFor = async (edits) => {
      const key = [...edits].sort().join();
      if (!reviews.has(key)) reviews.set(key, await reviewWith(applied, modulesFor, edits));
      return reviews.get(key);
    };
    for (let round = 0; round < EDITS_OF_EACH; round++) {
      const edits = randomEdits(dice);
      const { entries, trails } = await reviewFor(edits);
      for (const entry of entries) {
        const name = formatInstance(entry.change.address);
        const story = `seed ${seed}, after ${[...edits].join(", ")}: ${name} ${describeEntry(entry, trails)}\n${modulesFor(edits)["."]}`;
        const claims = entry.causes.flatMap((cause) => trails.rootsOf(cause)).flatMap(claimsOf);
        for (const claim of claims)
          assert.ok(
            claim.some((edit) => edits.has(edit)),
            `${claim} is false; ${story}`,
          );
        const undone = await reviewFor(new Set([...edits].filter((edit) => !claims.flat().includes(edit))));
        const left = undone.entries.find(({ change }) => formatInstance(change.address) === name);
        // The causes of a replacement are those that force it, and an edit that does not may remain.
        assert.ok(!left || (entry.kind === "replace" && left.kind === "update"), `a cause is missing; ${story}`);
        experiments++;
      }
    }
  }
  assert.ok(experiments > 1000, `only ${experiments} changes were tried`);
});
