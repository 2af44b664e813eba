import type { BlockReader } from "../../config/blocks/block-reader.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { keywordOf } from "../../hcl/static.ts";

/** Reads an argument that is one of a few bare words. */
export function readKeyword<T extends string>(reader: BlockReader, name: string, choices: readonly T[]): T | undefined {
  return reader.read(name, (expression) => {
    const found = choices.find((choice) => choice === keywordOf(expression));
    return (
      found ?? fail(`Invalid "${name}" keyword`, `Write ${choices.join(" or ")}, without quotes.`, expression.range)
    );
  });
}
