import { error, TufaError } from "../diagnostics/diagnostic.ts";
import { formatPath, type Path } from "./path.ts";
import type { Type } from "./type.ts";

/** An operation that the values at hand do not allow. `message` is a phrase, such as "a number is required". */
export class ValueError extends TufaError {
  constructor(reason: string, place = "") {
    super([error("Invalid value", `${place === "" ? "" : `${place}: `}${reason}.`)]);
    this.message = reason;
  }
}

/** A value that does not fit a type. */
export class ConversionError extends ValueError {
  private readonly place: string;

  constructor(
    reason: string,
    /** Where in the given value the fault is. */
    readonly path: Path = [],
    wanted?: Type,
  ) {
    const place = formatPath(path, wanted);
    super(reason, place);
    this.place = place;
  }

  /** With `var.pools` as the root: `var.pools["web"].weight: a number is required`. */
  describe(root = ""): string {
    const place = root === "" ? this.place.replace(/^\./, "") : root + this.place;
    return place === "" ? this.message : `${place}: ${this.message}`;
  }
}
