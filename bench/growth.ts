// What a run costs Tufa's own process as its input grows. docs/performance.md gives the method.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { execute, type Setup, TUFA, type Usage, usageOf } from "./measure.ts";

type Files = Readonly<Record<string, string>>;
type Costs = [what: string, usage: Usage][];

const numbered = (count: number, block: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => block(index)).join("\n");
const thing = (name: string, trigger: string): string =>
  `resource "terraform_data" "${name}" { triggers_replace = ${trigger} }`;
const GENERATION = 'variable "generation" { default = 1 }\n';

async function prepare(name: string, files: Files, { root, env }: Setup, ...flags: string[]): Promise<string> {
  const dir = path.join(root, name);
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(dir, file)), { recursive: true });
    writeFileSync(path.join(dir, file), text);
  }
  await execute([...TUFA, "init"], dir, env);
  await execute([...TUFA, "apply", "-auto-approve", ...flags], dir, env);
  return dir;
}

async function cost(dir: string, { env }: Setup, args: readonly string[], expected: string): Promise<Usage> {
  const usage = await usageOf(args, dir, env);
  assert.ok(usage.output.includes(expected), `"${expected}" is missing from the output in ${dir}.`);
  return usage;
}

async function dependencyCosts(dir: string, count: number, setup: Setup): Promise<Costs> {
  return [
    ["no-op plan", await cost(dir, setup, ["plan"], "No changes.")],
    ["replacing plan", await cost(dir, setup, ["plan", "-var=generation=2"], `${count} to add`)],
    ["destroy", await cost(dir, setup, ["destroy", "-auto-approve"], `${count} destroyed`)],
  ];
}

async function chain(setup: Setup): Promise<Costs> {
  const count = Math.ceil(2000 * setup.scale);
  const link = (index: number): string =>
    thing(`r${index}`, index > 0 ? `terraform_data.r${index - 1}.id` : "var.generation");
  return dependencyCosts(
    await prepare("chain", { "main.tf": GENERATION + numbered(count, link) }, setup),
    count,
    setup,
  );
}

async function moduleOrder(setup: Setup): Promise<Costs> {
  const count = Math.ceil(1000 * setup.scale);
  const call = (name: string, more = ""): string =>
    `module "${name}" {\n source = "./part"\n generation = var.generation\n ${more}\n}\n`;
  const files = {
    "main.tf": GENERATION + call("first") + call("second", "depends_on = [module.first]"),
    "part/main.tf": GENERATION + numbered(count, (index) => thing(`r${index}`, "var.generation")),
  };
  return dependencyCosts(await prepare("module-order", files, setup), 2 * count, setup);
}

async function largeState(setup: Setup): Promise<Costs> {
  const count = Math.ceil(30_500 * setup.scale);
  const config = `
variable "size" { default = ${count} }
resource "terraform_data" "large" {
  count = var.size
  input = {
    name  = "::\${count.index}::"
    rules = [for port in range(10) : { port = port, cidr = "10.0.\${port}.0/24", note = "rule ::\${count.index}::" }]
  }
}`;
  const dir = await prepare("large-state", { "main.tf": config }, setup, "-var=size=1");
  const file = path.join(dir, "terraform.tfstate");
  const state = JSON.parse(readFileSync(file, "utf8"));
  const first = JSON.stringify(state.resources[0].instances[0]);
  state.resources[0].instances = Array.from({ length: count }, (_, index) => ({
    ...JSON.parse(first.replaceAll("::0::", `::${index}::`)),
    index_key: index,
  }));
  const text = JSON.stringify(state);
  writeFileSync(file, text);
  return [[`no-op plan, ${Math.round(text.length / 1e6)} MB`, await cost(dir, setup, ["plan"], "No changes.")]];
}

export const GROWTH_WORKLOADS: Readonly<Record<string, (setup: Setup) => Promise<Costs>>> = {
  chain,
  "module-order": moduleOrder,
  "large-state": largeState,
};
