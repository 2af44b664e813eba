import { fail } from "../../diagnostics/diagnostic.ts";
import { toPlain } from "../../values/plain.ts";
import { type DataSnapshot, snapshot } from "./output.ts";
import type { Resolved } from "./output-types.ts";

const NOWHERE = { file: { name: "", text: "" }, start: 0, end: 0 };

/**
 * The value of an Output, or of data that holds some, for a program that must know it to go on, as in a loop over a data
 * source. The plan fails if the value is sensitive, or is not known until the apply.
 */
export function read<const T>(data: T): Promise<Resolved<T>>;
export function read(data: unknown): Promise<unknown> {
  const site = new Error();
  const given = snapshot(data);
  const owner = given.parts.find((part) => part.owner)?.owner;
  return owner ? owner.read(given, site) : readConstant(given, site);
}

/** An Output that is made of plain values belongs to no run. */
async function readConstant(given: DataSnapshot, site: Error): Promise<unknown> {
  const [{ Failures }, { Resolver }] = await Promise.all([
    import("../../engine/failures.ts"),
    import("./run/resolver.ts"),
  ]);
  const failures = new Failures();
  const resolver = new Resolver({
    failures,
    place: () => NOWHERE,
    call: (work) => work(),
    isTooLate: (_, origins) => origins.length > 0,
  });
  try {
    const { value } = await failures.guard(resolver.data(given, site));
    return value.deepMarks === 0
      ? toPlain(value)
      : fail("Cannot read a sensitive value", "It would no longer be hidden.");
  } catch (cause) {
    failures.add(cause);
    throw Object.assign(site, {
      message: failures.errors.map(({ summary, detail }) => `${summary}: ${detail}`).join("\n"),
    });
  }
}
