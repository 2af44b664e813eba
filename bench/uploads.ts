// Times applies on a bucket whose writes are slow, and counts what they send. docs/performance.md gives the method.
import { setTimeout as sleep } from "node:timers/promises";
import { startMemoryBucket } from "../test/support/backends/memory-bucket.ts";
import { Sandbox } from "../test/support/sandbox.ts";

const WRITE_MS = 200;
const INSTANT = 'resource "terraform_data" "item" {\n  count = 900\n  input = format("%0350d", count.index)\n}';
const WORKLOADS = {
  "900 instant creates": INSTANT,
  "900 creates of 2 s": 'resource "time_sleep" "item" {\n  count = 900\n  create_duration = "2s"\n}',
};
const TOOLS = [
  { name: "OpenTofu", program: "tofu", mayJournal: false },
  { name: "Tufa", program: "tufa", mayJournal: true },
  { name: "Tufa, one key", program: "tufa", mayJournal: false },
] as const;

async function measure(configuration: string, { program, mayJournal }: (typeof TOOLS)[number]): Promise<string[]> {
  const bucket = await startMemoryBucket((method, key) => {
    if (key.includes(".journal/") && !mayJournal) return 403;
    return method === "PUT" || method === "DELETE" ? sleep(WRITE_MS, undefined) : undefined;
  });
  const box = await Sandbox.open();
  try {
    box.write({ ...bucket.backendFile(), "main.tf": configuration });
    await box[program](["init"]);
    const start = performance.now();
    await box[program](["apply", "-auto-approve"], { timeLimit: 600_000 });
    const seconds = (performance.now() - start) / 1000;
    const { bytesSent, stateWrites, journalWrites } = bucket.totals;
    const ratio = bytesSent / (bucket.objects.get("main.tfstate")?.length ?? 0);
    return [`${seconds.toFixed(1)} s`, ratio.toFixed(1), String(stateWrites), String(journalWrites)];
  } finally {
    await box.close();
    bucket.stop();
  }
}

console.log("| apply | tool | wall time | bytes sent, in final states | state writes | journal writes |");
console.log("| --- | --- | --- | --- | --- | --- |");
for (const [workload, configuration] of Object.entries(WORKLOADS)) {
  for (const tool of TOOLS) {
    console.log(`| ${[workload, tool.name, ...(await measure(configuration, tool))].join(" | ")} |`);
  }
}
