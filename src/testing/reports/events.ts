import { formatInstance } from "../../addresses/resource.ts";
import type { EventStream } from "../../render/json/events.ts";
import { planJson } from "../../render/json/plan.ts";
import { stateJson } from "../../render/json/state.ts";
import type { JsonMembers } from "../../render/json/value.ts";
import { createStyle } from "../../render/style.ts";
import { plural } from "../../support/plural.ts";
import { type JsonInput, RawJson } from "../../values/json-text.ts";
import type { TestFile } from "../files/declarations.ts";
import {
  type CleanedFile,
  type Cleanup,
  countStatus,
  overallStatus,
  suiteStatus,
  type TestFileResult,
  type TestProduct,
} from "../results.ts";
import { remainingLine, statusWord, summaryLine, unconfirmedLine } from "./text.ts";

const PLAIN = createStyle(false);

/** The events that `test -json` adds to the stream. Each has its content under the name of its type. */
export class TestEvents {
  constructor(private readonly stream: EventStream) {}

  start(files: readonly TestFile[]): void {
    const runs = files.flatMap((file) => file.runs);
    const names = new Map(
      files.map((file) => [file.name, file.runs.length > 0 ? file.runs.map(({ name }) => name) : null]),
    );
    this.send("test_abstract", `Found ${plural(files.length, "file")} and ${plural(runs.length, "run block")}`, names);
  }

  file({ name: path, runs }: TestFileResult): void {
    const overall = overallStatus(runs);
    this.send(
      "test_file",
      `${path}... ${statusWord(overall, PLAIN)}`,
      { path, status: overall },
      { "@testfile": path },
    );
    for (const { name: run, status, product, diagnostics } of runs) {
      const place = { "@testfile": path, "@testrun": run };
      this.send("test_run", `  "${run}"... ${statusWord(status, PLAIN)}`, { path, run, status }, place);
      if (product) this.product(product, place);
      for (const diagnostic of diagnostics) this.stream.diagnostic(diagnostic, place);
    }
  }

  cleanup(cleanup: Cleanup): void {
    const place = { "@testfile": cleanup.file, "@testrun": cleanup.run };
    const failed = cleanup.remaining.map(({ address, deposed }) => ({
      instance: formatInstance(address),
      deposed_key: deposed,
    }));
    const planned = cleanup.unconfirmed.map(({ address }) => formatInstance(address));
    if (failed.length > 0)
      this.send("test_cleanup", remainingLine(cleanup), { failed_resources: failed }, place, "error");
    if (planned.length > 0) this.send("test_interrupt", unconfirmedLine(cleanup), { planned }, place, "error");
    for (const diagnostic of cleanup.diagnostics) this.stream.diagnostic(diagnostic, place);
  }

  end(files: readonly CleanedFile[]): void {
    const runs = files.flatMap((file) => file.runs);
    this.send("test_summary", summaryLine(files, PLAIN), {
      status: suiteStatus(files),
      passed: countStatus(runs, "pass"),
      failed: countStatus(runs, "fail"),
      errored: countStatus(runs, "error"),
      skipped: countStatus(runs, "skip"),
    });
  }

  private product(product: TestProduct, place: JsonMembers): void {
    const { state, plan } = product;
    if (state) this.send("test_state", "The state after the run", new RawJson(stateJson(state, plan.schemas)), place);
    else this.send("test_plan", "The plan of the run", new RawJson(planJson(product)), place);
  }

  private send(type: string, text: string, content: JsonInput, place: JsonMembers = {}, level?: string): void {
    this.stream.message(type, text, { ...place, [type]: content }, level);
  }
}
