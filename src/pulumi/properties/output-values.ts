// An output value is a property together with the resources that it comes from. Only components and transforms get them.
import {
  type Bag,
  bagOf,
  hasPart,
  isSigned,
  mapBag,
  type Property,
  rewrite,
  SIGNATURE,
  SIGNATURES,
  secret,
  UNKNOWN,
  unwrap,
} from "./properties.ts";

/** As plain values, unknowns and secrets. */
export function withoutOutputValues(bag: Bag): Bag {
  return mapBag(bag, plainProperty);
}

export function plainProperty(property: Property): Property {
  return rewrite(property, (part) => {
    if (!isSigned(part, "output")) return part;
    const { value = UNKNOWN, secret: isSecret } = bagOf(part);
    return isSecret === true ? secret(value) : value;
  });
}

/** The SDK hands its user an Output for an output value, but shows a secret or an unknown in its wire form. */
export function withOutputValues(bag: Bag, dependencies: ReadonlyMap<string, readonly string[]> = new Map()): Bag {
  const wrap = (part: Property): Property => (part === UNKNOWN || isSigned(part, "secret") ? outputValue(part) : part);
  return mapBag(bag, (property, name) => {
    const urns = dependencies.get(name) ?? [];
    if (urns.length === 0 || hasPart(property, (part) => isSigned(part, "output"))) return within(property, wrap);
    return { ...outputValue(property), dependencies: [...urns] };
  });
}

/** The URNs in all the output values of a property. */
export function dependenciesIn(property: Property): string[] {
  const urns: string[] = [];
  hasPart(property, (part) => {
    const { dependencies } = bagOf(part);
    if (isSigned(part, "output") && Array.isArray(dependencies)) urns.push(...dependencies.map(String));
    return false;
  });
  return urns;
}

function outputValue(property: Property): Bag {
  const value = unwrap(property);
  return {
    [SIGNATURE]: SIGNATURES.output,
    ...(value !== UNKNOWN && { value }),
    ...(isSigned(property, "secret") && { secret: true }),
  };
}

/** Changes the outermost parts that are not plain lists or objects. A reference's unknown ID, for one, must stay. */
function within(property: Property, change: (part: Property) => Property): Property {
  if (Array.isArray(property)) return property.map((item) => within(item, change));
  const isPlainObject = typeof property === "object" && property !== null && !(SIGNATURE in property);
  return isPlainObject ? mapBag(property, (part) => within(part, change)) : change(property);
}
