import { formatInstance } from "../../addresses/resource.ts";
import type { EventStream } from "../../render/json/events.ts";
import { planJson } from "../../render/json/plan.ts";
import { stateJson, stateValues } from "../../render/json/state.ts";
import type { JsonMembers } from "../../render/json/value.ts";
import { createStyle } from "../../render/style.ts";
import type { SchemaTable } from "../../state/schema-table.ts";
import type { State } from "../../state/state.ts";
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
    const sendFile = (words: string, fields: JsonMembers): void =>
      this.send("test_file", `${path}... ${words}`, { path, ...fields }, { "@testfile": path });
    // Terraform's readers take an event for a start or an end by its `progress`.
    const hasProgress = this.stream.dialect.eventFormat === "1.3";
    const progress = hasProgress ? "complete" : undefined;
    if (hasProgress) sendFile("in progress", { progress: "starting" });
    else sendFile(statusWord(overall, PLAIN), { status: overall });
    for (const { name: run, status, product, diagnostics } of runs) {
      const place = { "@testfile": path, "@testrun": run };
      const sendRun = (words: string, fields: JsonMembers): void =>
        this.send("test_run", `  "${run}"... ${words}`, { path, run, ...fields }, place);
      if (hasProgress && status !== "skip") sendRun("in progress", { progress: "starting", elapsed: 0 });
      sendRun(statusWord(status, PLAIN), { progress, status });
      if (product) this.product(product, place);
      for (const diagnostic of diagnostics) this.stream.diagnostic(diagnostic, place);
    }
    if (!hasProgress) return;
    sendFile("tearing down", { progress: "teardown" });
    sendFile(statusWord(overall, PLAIN), { progress, status: overall });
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
    if (state) this.send("test_state", "The state after the run", this.stateContent(state, plan.schemas), place);
    else this.send("test_plan", "The plan of the run", new RawJson(planJson(product)), place);
  }

  private stateContent(state: State, schemas: SchemaTable): JsonInput {
    const { dialect } = this.stream;
    if (dialect.eventFormat === "1.2") return new RawJson(stateJson(state, schemas, dialect));
    return { state_format_version: "1.0", ...stateValues(state, schemas, dialect) };
  }

  private send(type: string, text: string, content: JsonInput, place: JsonMembers = {}, level?: string): void {
    this.stream.message(type, text, { ...place, [type]: content }, level);
  }
}
