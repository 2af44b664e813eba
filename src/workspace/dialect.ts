// Which tool a folder belongs to.
import { readFileSync } from "node:fs";
import path from "node:path";
import { DIALECTS, type Dialect, dialectNamed, dialectsOf, OPENTOFU } from "../addresses/dialect.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import { lockFileDialects } from "../install/providers/lock-file.ts";
import type { Context } from "./context.ts";

export interface DialectChoice {
  readonly dialect: Dialect;
  /** What decided it. */
  readonly by: "the lock file" | "the state" | "TUFA_DIALECT" | "default";
}

/**
 * The lock file decides if it names exactly one of the two public registries. If it names neither, the state decides
 * in the same way. `stateDialects` are those that the state names; without them, the default local file is asked.
 */
export function chooseDialect(
  context: Pick<Context, "dir" | "env">,
  stateDialects?: readonly Dialect[],
): DialectChoice {
  const fallback = fallbackChoice(context);
  const locked = lockFileDialects(context.dir);
  const [dialect, other] = locked.length > 0 ? locked : (stateDialects ?? localStateDialects(context.dir));
  return dialect && !other ? { dialect, by: locked.length > 0 ? "the lock file" : "the state" } : fallback;
}

export function folderDialect(context: Context): Dialect {
  return context.dialect ?? chooseDialect(context).dialect;
}

/** A lock file that names both registries leaves the choice to the environment, which must then keep the dialect. */
export function checkDialectStays(context: Context, lockedSources: readonly string[]): void {
  const dialect = folderDialect(context);
  const foreign = lockedSources.filter((source) => dialectsOf([source]).some((each) => each !== dialect));
  const isMixed = dialectsOf(lockedSources).length > 1;
  if (!isMixed || fallbackChoice(context).dialect === dialect) return;
  const detail =
    `With ${foreign.join(", ")} in the lock file, this folder would no longer count as ${dialect.product}'s. ` +
    `Remove the host name from that source, or set TUFA_DIALECT=${dialect.name} for every command.`;
  fail("Provider is on the other tool's registry", detail);
}

function fallbackChoice({ env: { TUFA_DIALECT: name } }: Pick<Context, "env">): DialectChoice {
  if (!name) return { dialect: OPENTOFU, by: "default" };
  const choices = DIALECTS.map((each) => each.name).join(" or ");
  const dialect = dialectNamed(name) ?? fail("Invalid TUFA_DIALECT", `It must be ${choices}, not "${name}".`);
  return { dialect, by: "TUFA_DIALECT" };
}

/** Searches the text, since parsing a large state a second time would slow every command. */
function localStateDialects(dir: string): Dialect[] {
  try {
    const state = readFileSync(path.join(dir, "terraform.tfstate"));
    return DIALECTS.filter(({ registry }) => state.includes(`provider[\\"${registry}/`));
  } catch {
    // Whoever needs the state reports why it cannot be read.
    return [];
  }
}
