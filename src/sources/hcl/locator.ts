import { rangeOfPath } from "../../config/block-references.ts";
import type { Range } from "../../diagnostics/range.ts";
import type { Locate } from "../../engine/source.ts";
import type { Body } from "../../hcl/body.ts";

export function locatorOf({ body, range }: { readonly body: Body; readonly range?: Range }): Locate {
  return (path) => (path.length > 0 ? rangeOfPath(body, path) : range);
}
