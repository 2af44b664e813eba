import { renderDiagnostics } from "../../render/diagnostics.ts";
import { html } from "../../render/review/markup.ts";
import { createStyle } from "../../render/style.ts";
import { countStatus, type TestFileResult, type TestRunResult } from "../results.ts";

type XmlAttributes = Readonly<Record<string, string | number>>;

/** The report that CI systems read, with the elements and attributes of Terraform's `-junit-xml`. */
export function renderJunit(files: readonly TestFileResult[]): string {
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element("testsuites", {}, indented(files.map(suiteOf), ""))}\n`;
}

function suiteOf({ name, runs }: TestFileResult): string {
  const attributes = {
    name,
    tests: runs.length,
    skipped: countStatus(runs, "skip"),
    failures: countStatus(runs, "fail"),
    errors: countStatus(runs, "error"),
  };
  const culprit = runs.find(({ status }) => status === "error");
  const skipReason = culprit ? `The run "${culprit.name}" ended in an error.` : "The tests were interrupted.";
  const cases = runs.map((run) => caseOf(name, run, skipReason));
  return element("testsuite", attributes, indented(cases, "  "));
}

function caseOf(classname: string, run: TestRunResult, skipReason: string): string {
  const { name, timing } = run;
  const times = timing && {
    time: timing.milliseconds / 1000,
    timestamp: `${timing.began.toISOString().slice(0, 19)}Z`,
  };
  return element("testcase", { name, classname, ...times }, indented(outcomeOf(run, skipReason), "    "));
}

function outcomeOf({ status, diagnostics }: TestRunResult, skipReason: string): string[] {
  if (status === "skip") return [element("skipped", { message: skipReason }, "")];
  const text = escaped(renderDiagnostics(diagnostics, createStyle(false)));
  if (status === "pass") return text === "" ? [] : [element("system-err", {}, text)];
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const message = errors.map(({ summary, detail }) => (status === "fail" ? detail : summary)).join(" ");
  return [element(status === "fail" ? "failure" : "error", { message }, text)];
}

function element(name: string, attributes: XmlAttributes, content: string): string {
  const written = Object.entries(attributes).map(([key, value]) => ` ${key}="${escaped(String(value))}"`);
  return `<${name}${written.join("")}>${content}</${name}>`;
}

function indented(children: readonly string[], margin: string): string {
  return children.length === 0 ? "" : `${children.map((child) => `\n${margin}  ${child}`).join("")}\n${margin}`;
}

/** XML 1.0 cannot hold most control characters, not even as references. */
function escaped(text: string): string {
  const legal = text.replace(/[^\P{Cc}\t\n\r]|[\p{Cs}\uFFFE\uFFFF]/gu, "\uFFFD");
  return html`${legal}`.text;
}
