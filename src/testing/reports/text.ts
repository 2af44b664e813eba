import type { Style } from "../../render/style.ts";
import { formatObjectId, type ObjectId } from "../../state/state.ts";
import { type CleanedFile, type Cleanup, countStatus, suiteStatus, type TestStatus } from "../results.ts";

/** People are not told a failed assertion from an error. */
export function statusWord(status: TestStatus, style: Style): string {
  if (status === "pass") return style.green("pass");
  return status === "skip" ? style.dim("skip") : style.red("fail");
}

export function summaryLine(files: readonly CleanedFile[], style: Style): string {
  const runs = files.flatMap((file) => file.runs);
  const verdict = suiteStatus(files) === "pass" ? style.green("Success!") : style.red("Failure!");
  const failed = countStatus(runs, "fail") + countStatus(runs, "error");
  const skipped = countStatus(runs, "skip");
  return `${verdict} ${countStatus(runs, "pass")} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ""}.`;
}

export function remainingLine({ file, run, savedAs }: Cleanup): string {
  const where = savedAs === undefined ? "" : ` Their state is in ${savedAs}.`;
  return `These objects of ${file}/${run} were not destroyed, and must be cleaned up by hand.${where}`;
}

export function unconfirmedLine({ file, run }: Cleanup): string {
  return `These objects of ${file}/${run} were being created. They may exist, and are in no state.`;
}

/** Empty when nothing is left. */
export function renderLeftovers(cleanup: Cleanup): string {
  const section = (title: string, objects: readonly ObjectId[]): string =>
    objects.length === 0 ? "" : `\n${title}\n${objects.map((object) => `  - ${formatObjectId(object)}\n`).join("")}`;
  return section(remainingLine(cleanup), cleanup.remaining) + section(unconfirmedLine(cleanup), cleanup.unconfirmed);
}
