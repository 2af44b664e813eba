import { formatModule } from "../addresses/resource.ts";
import { formatTarget } from "../addresses/target.ts";
import { type Diagnostic, warning } from "../diagnostics/diagnostic.ts";
import type { SuggestedMove } from "../engine/suggested-moves/blocks.ts";

const MOST_LISTED = 10;

export function movedBlocks(moves: readonly SuggestedMove[]): string {
  return moves
    .map(({ from, to }) => `moved {\n  from = ${formatTarget(from)}\n  to   = ${formatTarget(to)}\n}\n`)
    .join("\n");
}

/** For a program, whose option goes from the module or component that declares the destination. */
export function movedFromLine({ from, to }: SuggestedMove): string {
  const declaring = to.resource ? to.module : to.module.slice(0, -1);
  const inside = from.resource ? from.module : from.module.slice(0, -1);
  const differing = declaring.findIndex(
    (step, depth) => formatModule([step]) !== formatModule(inside.slice(depth, depth + 1)),
  );
  const shared = differing < 0 ? declaring.length : differing;
  const relative =
    "../".repeat(declaring.length - shared) + formatTarget({ ...from, module: from.module.slice(shared) });
  return `${formatTarget(to)}: { movedFrom: ${JSON.stringify(relative)} }`;
}

export function renamesNotice(
  moves: readonly SuggestedMove[],
  isProgram: boolean,
  file: string | undefined,
): Diagnostic {
  const lineOf = (move: SuggestedMove): string =>
    isProgram ? movedFromLine(move) : `${formatTarget(move.from)} to ${formatTarget(move.to)}`;
  const more = moves.length > MOST_LISTED ? [`and ${moves.length - MOST_LISTED} more`] : [];
  const list = [...moves.slice(0, MOST_LISTED).map(lineOf), ...more].map((line) => `\n  ${line}`).join("");
  const written = isProgram ? "the options" : "moved blocks";
  const remedy = file
    ? `Review ${file}, which has ${written} for these, and plan again`
    : `To keep them, -generate-moves-out=FILE writes ${written} for these`;
  return warning(
    "Objects may have been renamed",
    `The plan deletes objects, and creates others with the same arguments. ${remedy}:${list}`,
  );
}
