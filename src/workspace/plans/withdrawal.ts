// A plan that turns out to be incomplete after it was saved is replaced by a notice, which no release takes for a plan.
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { fail, type TufaError } from "../../diagnostics/diagnostic.ts";
import { formatPlace } from "../../diagnostics/range.ts";
import { unlessThrown } from "../../support/unless-thrown.ts";
import type { GivenFile } from "../given-file.ts";

const HEADING = "Tufa has withdrawn this plan.\n";

/** Leaves a file that no longer holds `written`. It does not wait, since the process may be about to end. */
export function withdrawPlan(file: string, written: Uint8Array, { diagnostics: [first] }: TufaError): void {
  if (!unlessThrown(() => statSync(file).isFile() && readFileSync(file).equals(written))) return;
  const place = first?.range ? `, at ${formatPlace(first.range)}` : "";
  writeFileSync(file, `${HEADING}The program declared something too late for it${place}.\n`);
}

export function isWithdrawn({ data }: GivenFile): boolean {
  return data.toString("latin1", 0, HEADING.length) === HEADING;
}

export function refuseWithdrawn(given: GivenFile): void {
  if (!isWithdrawn(given)) return;
  const reason = given.data.toString("utf8", HEADING.length).trim();
  fail("Saved plan was withdrawn", `${given.name}: ${reason} Declare it in run, and plan again.`);
}
