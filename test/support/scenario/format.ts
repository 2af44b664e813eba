// The scenario format, which test/scenarios/README.md describes.

export type StepKind = "$" | "$=" | "$json" | "$error" | "$plan" | "$diff" | "$state" | "?";

export interface Step {
  readonly kind: StepKind;
  readonly argument: string;
  readonly line: number;
  readonly answer: string[];
}

export interface FileSection {
  readonly kind: "file";
  readonly name: string;
  readonly lines: string[];
}

export interface Comment {
  readonly kind: "comment";
  readonly lines: string[];
}

export type Section = Step | FileSection | Comment;

const STEP = /^(\$(?:=|json|error|plan|diff|state)?|\?)(?: (.*))?$/;
const FILE = /^-- (\S+) --$/;
const ANSWER = /^>( |$)/;

export function isStep(section: Section): section is Step {
  return "answer" in section;
}

export function parseScenario(text: string): Section[] {
  const sections: Section[] = [];
  for (const [index, line] of text.trimEnd().split(/\r?\n/).entries()) {
    const current = sections.at(-1);
    const name = FILE.exec(line)?.[1];
    const [, kind, argument = ""] = STEP.exec(line) ?? [];
    if (name) sections.push({ kind: "file", name, lines: [] });
    else if (kind) sections.push({ kind: kind as StepKind, argument, line: index + 1, answer: [] });
    else if (current && !isStep(current)) current.lines.push(line);
    else if (current && ANSWER.test(line)) current.answer.push(line.slice(2));
    else sections.push({ kind: "comment", lines: [line] });
  }
  return sections;
}

export function printScenario(sections: readonly Section[], answers: ReadonlyMap<Step, readonly string[]>): string {
  const lines = sections.flatMap((section) => {
    if (section.kind === "comment") return section.lines;
    if (section.kind === "file") return [`-- ${section.name} --`, ...section.lines];
    const answer = (answers.get(section) ?? []).map((line) => `> ${line}`);
    return [`${section.kind} ${section.argument}`, ...answer].map((line) => line.trimEnd());
  });
  return `${lines.join("\n")}\n`;
}

/** An error agrees when it names any one of the places that the reference names. */
export function agrees(kind: StepKind, expected: readonly string[], actual: readonly string[]): boolean {
  if (kind !== "$error") return expected.join("\n") === actual.join("\n");
  const [status, ...places] = expected;
  return actual[0] === status && (places.length === 0 || places.some((place) => actual.includes(place)));
}
