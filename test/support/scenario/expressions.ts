// Answers `?` steps by planning them as outputs, many to a plan.
import { rmSync } from "node:fs";
import { type Sandbox, STACK_TRACE } from "../sandbox.ts";
import { maskedPaths, type PlanDocument } from "./digests.ts";
import { canonical, parseExact } from "./exact-json.ts";

const FILE = "zz_expressions.tf";

/** Plans the expressions together, and halves the batch until those that fail stand alone. */
async function planAll(box: Sandbox, expressions: readonly string[]): Promise<string[]> {
  if (expressions.length === 0) return [];
  const outputs = expressions.map((text, index) => `output "zz${index}" {\n  sensitive = true\n  value = ${text}\n}\n`);
  box.write({ [FILE]: outputs.join("") });
  const script = "tf plan -input=false -out=zz.plan >/dev/null && tf show -json zz.plan";
  const { status, stdout, stderr } = await box.shell(script, { status: "any" });
  rmSync(box.path(FILE));

  if (status === 0) {
    const plan = parseExact<PlanDocument>(stdout);
    return expressions.map((_, index) => describeOutput(plan, `zz${index}`));
  }
  const crashed = status !== 1 || STACK_TRACE.test(stderr) || stderr.includes("Error: Internal error");
  if (expressions.length === 1) return [crashed ? "[crash or timeout]" : "error"];
  const middle = expressions.length >> 1;
  return [...(await planAll(box, expressions.slice(0, middle))), ...(await planAll(box, expressions.slice(middle)))];
}

function describeOutput(plan: PlanDocument, name: string): string {
  const change = plan.output_changes?.[name];
  const value = canonical(change?.after);
  const unknown = maskedPaths(change?.after_unknown).join(" ");
  if (unknown !== "") return unknown === "." && value === "null" ? "unknown" : `${value} unknown at ${unknown}`;
  const type = plan.planned_values?.outputs?.[name]?.type;
  return type && change?.after !== null ? `${canonical(type)} ${value}` : value;
}

/** A line for each expression. A first plan through `can` sets aside those that fail, which saves most halving. */
export async function evaluateAll(box: Sandbox, expressions: readonly string[]): Promise<string[]> {
  const guarded = ["1", ...expressions].map((text) => `can(${text})`);
  const [control, ...verdicts] = await planAll(box, guarded);
  if (control !== '"bool" true') return expressions.map(() => "[the configuration does not plan]");
  const sound = expressions.filter((_, index) => verdicts[index] !== "error" && verdicts[index] !== '"bool" false');
  const answers = await planAll(box, sound);
  return expressions.map((text) => answers[sound.indexOf(text)]?.replaceAll(box.dir, "<dir>") ?? "error");
}
