import { stripVTControlCharacters } from "node:util";
import type { Result } from "../process.ts";
import { tofuProgram } from "../programs.ts";
import { Sandbox, STACK_TRACE } from "../sandbox.ts";
import { errorPlaces, listingDigest, planDigest, stateDigest } from "./digests.ts";
import { canonical, parseExact } from "./exact-json.ts";
import { evaluateAll } from "./expressions.ts";
import { isStep, type Section, type Step } from "./format.ts";
import { createStabilizer } from "./stabilize.ts";

export interface Outcome {
  readonly step: Step;
  readonly answer: readonly string[];
  readonly stderr: string;
}

function scriptOf({ kind, argument }: Step): string {
  if (kind === "$plan") return `tf plan -input=false -out=tfplan ${argument} >/dev/null && tf show -json tfplan`;
  if (kind === "$diff") return `tf plan -input=false -no-color ${argument}`;
  return kind === "$state" ? `tf ${argument} state pull` : argument;
}

function digestOf({ kind }: Step, stdout: string): string[] {
  if (kind === "$json") return [canonical(parseExact(stdout))];
  if (kind === "$plan") return planDigest(parseExact(stdout));
  if (kind === "$state") return stateDigest(parseExact(stdout.trim() || "{}"));
  if (kind === "$diff") return listingDigest(stdout);
  return kind === "$=" && stdout.trim() !== "" ? stdout.replace(/^\n+/, "").trimEnd().split("\n") : [];
}

function answerOf(step: Step, { status, stdout, stderr }: Result, stabilize: (line: string) => string): string[] {
  if (STACK_TRACE.test(stderr)) return ["[stack trace]"];
  if (`${stdout}${stderr}`.includes("Error: Internal error")) return ["[internal error]"];
  const ending = status === 0 ? [] : [`[exit ${status}]`];
  if (step.kind === "$error") return [...ending, ...errorPlaces(stripVTControlCharacters(stderr))];
  try {
    return [...digestOf(step, stripVTControlCharacters(stdout)).map(stabilize), ...ending];
  } catch {
    return status === 0 ? ["[not JSON]"] : ending;
  }
}

/** Plays a scenario with `program` as its `tf`, and yields what each step answers. */
export async function* play(sections: readonly Section[], program: readonly string[]): AsyncGenerator<Outcome> {
  const box = await Sandbox.open();
  try {
    box.addCommand("tf", program);
    const texts = sections.flatMap((section) => (isStep(section) ? section.argument : section.lines));
    if (texts.some((text) => /\bpeer\b/.test(text))) box.addCommand("peer", [await tofuProgram()]);
    const stabilize = createStabilizer(box.dir);
    const actions = sections.filter((section) => section.kind !== "comment");
    const expressions: Step[] = [];
    for (const [index, section] of actions.entries()) {
      if (!isStep(section)) {
        box.write({ [section.name]: `${section.lines.join("\n")}\n` });
      } else if (section.kind !== "?") {
        const result = await box.shell(scriptOf(section), { status: "any" });
        yield { step: section, answer: answerOf(section, result, stabilize), stderr: result.stderr };
      } else {
        expressions.push(section);
        if (actions[index + 1]?.kind !== "?") yield* await answerExpressions(box, expressions.splice(0));
      }
    }
  } finally {
    await box.close();
  }
}

async function answerExpressions(box: Sandbox, steps: readonly Step[]): Promise<Outcome[]> {
  const expressions = steps.map((step) => step.argument);
  const answers = await evaluateAll(box, expressions);
  return steps.map((step, index) => ({ step, answer: answers.slice(index, index + 1), stderr: "" }));
}
