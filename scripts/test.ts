// Runs the tests under the named folders of test/, or the named files. A test that needs a program which cannot be had
// is skipped by name. With --no-skips it fails, as does a test that is skipped for any other reason.
import { readdirSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import { run } from "node:test";
import { spec, type TestEvent } from "node:test/reporters";
import { inspect, parseArgs } from "node:util";

const MISSING = /Missing program: <([^>$]+)>|spawn(?:Sync)? ([\w.-]+) ENOENT/;
/** Failures that only pass on the failure of a test above or below. */
const CONSEQUENCES = ["subtestsFailed", "cancelledByParent"];

type Failure = Extract<TestEvent, { type: "test:fail" }>;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { "no-skips": { type: "boolean", default: false } },
});
const totals = { passed: 0, failed: 0, skipped: 0 };
const missingPrograms = new Set<string>();
/** By file. One that lacks a program may fail as a whole: as it loads, or in a hook that stops what never started. */
const missingByFile = new Map<string, string>();

function testFiles(name: string): string[] {
  if (name.endsWith(".test.ts")) return [name];
  const folder = path.join("test", name);
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".test.ts"));
  return names.sort().map((file) => path.join(folder, file));
}

function missingIn(text: string): string | undefined {
  const match = MISSING.exec(text);
  return match?.[1] ?? match?.[2];
}

/** The program for want of which this test failed. */
function missingFor({ data }: Failure): string | undefined {
  return missingIn(inspect(data.details.error)) ?? missingByFile.get(path.resolve(data.name));
}

/** The events of one top-level test, with its failures made into skips as far as missing programs caused them. */
function excuse(events: readonly TestEvent[]): TestEvent[] {
  const failures = events.filter((event) => event.type === "test:fail");
  const causes = failures.filter(({ data }) => !CONSEQUENCES.includes(Reflect.get(data.details.error, "failureType")));
  const programs = causes.map(missingFor);
  const shared = programs.includes(undefined) ? undefined : programs[0];
  return events.map((event) => {
    const program = event.type === "test:fail" ? (missingFor(event) ?? shared) : undefined;
    if (event.type !== "test:fail" || program === undefined) return event;
    missingPrograms.add(program);
    missingByFile.set(path.resolve(event.data.file ?? ""), program);
    const details = { ...event.data.details, error: undefined };
    return { type: "test:pass", data: { ...event.data, details, skip: `needs ${program}` } };
  });
}

function count(event: TestEvent): void {
  if (event.type === "test:fail") totals.failed++;
  else if (event.type !== "test:pass") return;
  else if (event.data.skip || event.data.todo) totals.skipped++;
  else if (event.data.details.type !== "suite") totals.passed++;
}

async function* withSkips(events: AsyncIterable<TestEvent>): AsyncGenerator<TestEvent> {
  const pending: TestEvent[] = [];
  for await (const event of events) {
    if (event.type === "test:stderr") {
      const program = missingIn(event.data.message);
      if (program) missingByFile.set(path.resolve(event.data.file), program);
    }
    // Node's own totals, which come last, would count the excused tests as failures. They stay pending for good.
    pending.push(event);
    if ((event.type !== "test:pass" && event.type !== "test:fail") || event.data.nesting > 0) continue;
    const group = pending.splice(0);
    for (const reported of flags["no-skips"] ? group : excuse(group)) {
      count(reported);
      yield reported;
    }
  }
}

// A test that is cut short by a missing program may leave a server listening, which would keep its process alive.
const forceExit = !flags["no-skips"];
const tests = run({ files: positionals.flatMap(testFiles), concurrency: os.availableParallelism(), forceExit });
await pipeline(tests, withSkips, new spec(), process.stdout, { end: false });
console.log(`\n${totals.passed} passed, ${totals.failed} failed, ${totals.skipped} skipped`);
if (missingPrograms.size > 0) console.log(`The skipped tests need: ${[...missingPrograms].sort().join(", ")}`);
process.exitCode = totals.failed > 0 || (flags["no-skips"] && totals.skipped > 0) ? 1 : 0;
