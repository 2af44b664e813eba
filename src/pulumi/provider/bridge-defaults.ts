// A bridged plugin lists in `__defaults`, at every level of the inputs, those that it filled in itself. Where there is
// no list, it takes every old input for a default and fills it in again, so that removing one changes nothing.
import {
  type Bag,
  bagOf,
  filterBag,
  isBag,
  isSigned,
  mapBag,
  member,
  type Property,
  rewrite,
  unwrap,
} from "../properties/properties.ts";

const DEFAULTS = "__defaults";

type Part = Property | undefined;

/** Puts back the lists that a Read has left out. */
export function keepDefaults(read: Bag, old: Bag): Bag {
  return bagOf(withLists(read, old, undefined));
}

/** For inputs whose lists a refresh has lost for good. `checked` shows where lists belong, and `given` what is no default. */
export function mendDefaults(inputs: Bag, checked: Bag, given: Bag): Bag {
  return bagOf(withLists(inputs, checked, given));
}

function withLists(inputs: Property, model: Part, given: Part): Property {
  const [shape, own] = [unwrap(model ?? null), given === undefined ? undefined : unwrap(given)];
  if (isSigned(inputs, "secret")) return { ...bagOf(inputs), value: withLists(unwrap(inputs), shape, own) };
  if (Array.isArray(inputs) && Array.isArray(shape)) {
    return inputs.map((item, index) => withLists(item, shape[index], Array.isArray(own) ? own[index] : undefined));
  }
  if (!isBag(inputs) || !isBag(shape)) return inputs;
  const result = mapBag(inputs, (part, name) => withLists(part, member(shape, name), member(bagOf(own), name)));
  const list = shape[DEFAULTS];
  if (list === undefined || DEFAULTS in inputs) return result;
  return { ...result, [DEFAULTS]: isBag(own) ? Object.keys(inputs).filter((name) => !(name in own)) : list };
}

/** The inputs as the program gave them. */
export function withoutDefaults(inputs: Bag): Bag {
  const strip = (part: Property): Property => {
    const added = bagOf(part)[DEFAULTS];
    return Array.isArray(added) ? filterBag(bagOf(part), (name) => name !== DEFAULTS && !added.includes(name)) : part;
  };
  return bagOf(rewrite(inputs, strip));
}
