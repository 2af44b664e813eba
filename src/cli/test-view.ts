import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import { concealPlan, concealState } from "../render/conceal.ts";
import { renderPlan } from "../render/plan.ts";
import { renderState } from "../render/state.ts";
import { printable } from "../render/words.ts";
import type { TestFile } from "../testing/files/declarations.ts";
import { TestEvents } from "../testing/reports/events.ts";
import { renderLeftovers, statusWord, summaryLine } from "../testing/reports/text.ts";
import { type CleanedFile, overallStatus } from "../testing/results.ts";
import type { TestListener } from "../testing/runner/suite.ts";
import type { Terminal } from "./terminal.ts";

/** How tests are shown: to a person, or as the `-json` event stream. */
export interface TestView extends TestListener {
  start(files: readonly TestFile[]): void;
  end(files: readonly CleanedFile[]): void;
}

export function testView(terminal: Terminal): TestView {
  const stream = terminal.startStream();
  const views = [...(terminal.showsText ? [textView(terminal)] : []), ...(stream ? [new TestEvents(stream)] : [])];
  const tell = (use: (view: TestView) => void): void => views.forEach(use);
  return {
    start: (files) => tell((view) => view.start(files)),
    file: (result) => tell((view) => view.file(result)),
    cleanup: (cleanup) => tell((view) => view.cleanup(cleanup)),
    end: (files) => tell((view) => view.end(files)),
  };
}

function textView(terminal: Terminal): TestView {
  const { style, secrets } = terminal;
  const show = (diagnostics: readonly Diagnostic[]): void => {
    for (const diagnostic of diagnostics) terminal.reportAsText(diagnostic);
    terminal.showDiagnostics();
  };
  return {
    start: () => terminal.showDiagnostics(),
    file({ name, runs }) {
      terminal.print(`${printable(name)}... ${statusWord(overallStatus(runs), style)}`);
      for (const { name: run, status, product, diagnostics } of runs) {
        terminal.print(`  run "${run}"... ${statusWord(status, style)}`);
        if (product?.state)
          terminal.write(
            renderState(concealState(product.state, product.plan.schemas, secrets), product.plan.schemas, style),
          );
        else if (product) terminal.write(renderPlan(concealPlan(product.plan, secrets), style, {}, terminal.dialect()));
        show(diagnostics);
      }
    },
    cleanup(cleanup) {
      show(cleanup.diagnostics);
      terminal.writeError(printable(renderLeftovers(cleanup)));
    },
    end: (files) => terminal.print(`\n${summaryLine(files, style)}`),
  };
}
