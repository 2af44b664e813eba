import { readFile } from "node:fs/promises";
import path from "node:path";
import { explaining } from "../backends/explain.ts";
import type { Context } from "./context.ts";

/** A state or a plan that the user hands over, plain or encrypted. It is read only once, since it may be a pipe. */
export interface GivenFile {
  readonly name: string;
  readonly data: Buffer;
}

export async function readGivenFile(context: Context, name: string, failure: string): Promise<GivenFile> {
  return { name, data: await explaining(failure, name, readFile(path.resolve(context.dir, name))) };
}
