import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { ModuleNode } from "../../config/module-node.ts";
import { orFail } from "../../diagnostics/causes.ts";
import { fail, warning } from "../../diagnostics/diagnostic.ts";
import { makePlan, type PlanRequest, type PlanResult } from "../../engine/planning/make-plan.ts";
import { silenced } from "../../engine/runtime.ts";
import { isPartial } from "../../engine/selection.ts";
import { suggestMoves } from "../../engine/suggested-moves/suggest.ts";
import { movedBlocks, movedFromLine, renamesNotice } from "../../render/suggested-moves.ts";
import type { State } from "../../state/state.ts";
import type { Context } from "../context.ts";
import type { Project } from "../project.ts";

function checkMovesFile({ dir }: Context, root: ModuleNode, file: string): void {
  if (existsSync(path.resolve(dir, file))) {
    fail("Target generated file already exists", `${file} is never overwritten. Choose another name.`);
  }
  if (root.module.program && /\.(tf|tofu)$/.test(file)) {
    fail(
      "Invalid file for moves",
      "A program takes movedFrom options, and a .tf file cannot lie beside it. Name a .txt file.",
    );
  }
}

/** Says which objects of a plan look renamed. With `file`, looks harder and writes the moves there. */
export async function reportMoves(
  context: Context,
  { runtime, source, config }: Project,
  { state, request, result }: { state: State; request: PlanRequest; result: PlanResult },
  file: string | undefined,
): Promise<void> {
  if (file) checkMovesFile(context, config.root, file);
  if (result.plan.errored || source.isOpenEnded) return;
  let found = suggestMoves(result.plan, result.unknownArguments, source);
  const moves = [...found.moves];
  const quiet = silenced(runtime);
  while (file && found.mayImprove && found.moves.length > 0 && !isPartial(request.selection)) {
    const assumedMoves = moves.map((move) => ({ module: [], ...move }));
    const next = await makePlan(quiet, source, state, {
      ...request,
      refresh: false,
      minimalRefresh: false,
      assumedMoves,
    });
    if (next.errors.length > 0) break;
    found = suggestMoves(next.plan, next.unknownArguments, source);
    moves.push(...found.moves);
  }
  if (moves.length === 0 && file)
    runtime.report(
      warning("No moves to suggest", `No deleted object is clearly like a created one, so ${file} is not written.`),
    );
  if (moves.length === 0) return;
  const isProgram = config.root.module.program !== undefined;
  if (file)
    write(context, file, isProgram ? moves.map((move) => `${movedFromLine(move)}\n`).join("") : movedBlocks(moves));
  runtime.report(renamesNotice(moves, isProgram, file));
}

function write({ dir }: Context, file: string, text: string): void {
  orFail("Failed to write the moves", file, () => writeFileSync(path.resolve(dir, file), text, { flag: "wx" }));
}
