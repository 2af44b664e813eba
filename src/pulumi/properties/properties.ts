// Pulumi's data: JSON, in which an unknown is a special string, and a secret, asset or reference a signed object.

export type Property = null | boolean | number | string | Property[] | Bag;
export interface Bag {
  readonly [name: string]: Property;
}

export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
export const SIGNATURE = "4dabf18193072939515e22adb298388d";
export const SIGNATURES = {
  secret: "1b47061264138c4ac30d75fd1eb44270",
  asset: "c44067f5952c0a294b673a41bacd8c17",
  archive: "0def7320c3a5731c473e5ecbe6d01bc7",
  reference: "5cf8f73096256a8f31e491e813e4eb8e",
  output: "d0e6a833031e9bbcd3f4e8bde6ca49a4",
} as const;

/** Where a dynamic resource holds the source text of its provider. */
export const PROVIDER_CODE = "__provider";

export function isBag(property: Property | undefined): property is Bag {
  return typeof property === "object" && property !== null && !Array.isArray(property);
}

export function bagOf(property: Property | undefined): Bag {
  return isBag(property) ? property : {};
}

export function textOf(property: Property | undefined): string | undefined {
  return typeof property === "string" && property !== "" ? property : undefined;
}

/** Never something inherited, whatever the name. */
export function member(bag: Bag, name: string): Property | undefined {
  return Object.hasOwn(bag, name) ? bag[name] : undefined;
}

export function isSigned(property: Property | undefined, kind: keyof typeof SIGNATURES): boolean {
  return isBag(property) && property[SIGNATURE] === SIGNATURES[kind];
}

export function mapBag(bag: Bag, change: (property: Property, name: string) => Property): Bag {
  return Object.fromEntries(Object.entries(bag).map(([name, property]) => [name, change(property, name)]));
}

export function filterBag(bag: Bag, keep: (name: string, property: Property) => boolean): Bag {
  return Object.fromEntries(Object.entries(bag).filter(([name, property]) => keep(name, property)));
}

/** Rebuilds a property from the inside out. */
export function rewrite(property: Property, change: (part: Property) => Property): Property {
  if (Array.isArray(property)) return change(property.map((item) => rewrite(item, change)));
  return change(isBag(property) ? mapBag(property, (item) => rewrite(item, change)) : property);
}

export function hasPart(property: Property, test: (part: Property) => boolean): boolean {
  if (test(property)) return true;
  return (
    typeof property === "object" && property !== null && Object.values(property).some((part) => hasPart(part, test))
  );
}

/** Of every string and number inside the property. */
export function* textsIn(property: Property): Generator<string> {
  if (typeof property === "string" || typeof property === "number") yield String(property);
  else if (typeof property === "object" && property !== null)
    for (const part of Object.values(property)) yield* textsIn(part);
}

export function* secretTextsIn(property: Property): Generator<string> {
  if (isSigned(property, "secret")) yield* textsIn(unwrap(property));
  else if (typeof property === "object" && property !== null)
    for (const part of Object.values(property)) yield* secretTextsIn(part);
}

export const hasUnknown = (property: Property): boolean => hasPart(property, (part) => part === UNKNOWN);
export const hasSecret = (property: Property): boolean => hasPart(property, (part) => isSigned(part, "secret"));

export function secret(property: Property): Bag {
  return { [SIGNATURE]: SIGNATURES.secret, value: reveal(property) };
}

/** The content of a secret; anything else as it is. */
export function unwrap(property: Property): Property {
  return isSigned(property, "secret") ? (bagOf(property).value ?? null) : property;
}

export function reveal(property: Property): Property {
  return rewrite(property, unwrap);
}

/** Makes secret whatever has the name of a secret in `like`, since a plugin may echo one without saying so. */
export function keepSecrets(bag: Bag, like: Bag): Bag {
  return mapBag(bag, (property, name) => {
    const model = member(like, name);
    if (model === undefined || !hasSecret(model)) return property;
    const arePlainObjects = isBag(property) && isBag(model) && !(SIGNATURE in property) && !(SIGNATURE in model);
    return arePlainObjects ? keepSecrets(property, model) : secret(property);
  });
}

export function withSecrets(bag: Bag, names: readonly string[]): Bag {
  return mapBag(bag, (property, name) => (names.includes(name) ? secret(property) : property));
}

/** For a plugin that does not know references to resources: a custom one is its ID, and a component its URN. */
export function withoutReferences(bag: Bag): Bag {
  const plain = (part: Property): Property => {
    if (!isSigned(part, "reference")) return part;
    const { id, urn = null } = bagOf(part);
    return id === undefined ? urn : id || UNKNOWN;
  };
  return bagOf(rewrite(bag, plain));
}
