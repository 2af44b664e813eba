import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { terraformProgram, tofuProgram } from "../programs.ts";
import { agrees, isStep, parseScenario, printScenario, type Section, type Step } from "./format.ts";
import { type Outcome, play } from "./play.ts";

/** The scenario files at or under a path. */
export function scenarioFiles(place: string): string[] {
  if (!statSync(place).isDirectory()) return [place];
  const names = readdirSync(place, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".txt"));
  return names.sort().map((name) => path.join(place, name));
}

function describeMismatch(file: string, expected: readonly string[], { step, answer, stderr }: Outcome): string {
  const only = (lines: readonly string[], others: readonly string[]) => lines.filter((line) => !others.includes(line));
  const differences = [
    ...only(expected, answer).map((line) => `  want ${line}`),
    ...only(answer, expected).map((line) => `  got  ${line}`),
  ];
  const body = differences.join("\n") || "  the same lines, in another order or number";
  return `${file}:${step.line}: ${step.kind} ${step.argument}\n${body}\n${stderr}`.trimEnd();
}

/**
 * How the program's answers differ from the recorded ones. A command that differs ends the scenario.
 * `preamble` is more of the scenario, to come before it.
 */
export async function checkScenario(file: string, program: readonly string[], preamble = ""): Promise<string[]> {
  const sections = [...parseScenario(preamble), ...parseScenario(readFileSync(file, "utf8"))];
  if (!sections.some(isStep)) return [`${file} has no steps.`];
  const mismatches: string[] = [];
  for await (const outcome of play(sections, program)) {
    const { kind, answer: expected } = outcome.step;
    if (agrees(kind, expected, outcome.answer)) continue;
    mismatches.push(describeMismatch(file, expected, outcome));
    if (kind !== "?") break;
  }
  return mismatches;
}

async function answersOf(sections: readonly Section[], program: string): Promise<Map<Step, readonly string[]>> {
  const answers = new Map<Step, readonly string[]>();
  for await (const { step, answer } of play(sections, [program])) answers.set(step, answer);
  return answers;
}

/** Rewrites the answers from the reference, unless two runs of it disagree; returns where they do. */
export async function recordScenario(file: string): Promise<string[]> {
  const text = readFileSync(file, "utf8");
  const sections = parseScenario(text);
  const wantsTerraform = /^# reference: terraform$/m.test(text);
  const reference = await (wantsTerraform ? terraformProgram() : tofuProgram());
  const answers = await answersOf(sections, reference);
  const unstable: string[] = [];
  for await (const outcome of play(sections, [reference])) {
    const first = answers.get(outcome.step) ?? [];
    if (!agrees(outcome.step.kind, first, outcome.answer)) unstable.push(describeMismatch(file, first, outcome));
  }
  if (unstable.length === 0) writeFileSync(file, printScenario(sections, answers));
  return unstable;
}
