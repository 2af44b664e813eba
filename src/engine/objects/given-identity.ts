import { didYouMean } from "../../support/suggest.ts";
import { Mismatch, tryConvert } from "../../values/convert.ts";
import { type MappingValue, nullValue, objectValue, type Value } from "../../values/value.ts";
import type { ObjectClient } from "../object-client.ts";

/** The identity that an import gives, in the provider's type for it. */
export async function conformIdentity(client: ObjectClient, { entries }: MappingValue): Promise<Value> {
  const { type } = client.address;
  const refuse = (problem: string): never => client.fail("Invalid import identity", problem);
  const schema = (await client.provider.identitySchema?.(type)) ?? refuse(`${type} has no identity. Import it by id.`);
  const names = [...schema.type.attributes.keys()];
  for (const name of entries.keys()) {
    const advice = didYouMean(name, names) || ` It has ${names.join(", ")}.`;
    if (!names.includes(name)) refuse(`The identity of ${type} has no attribute "${name}".${advice}`);
  }
  const missing = names.find(
    (name) => schema.attributes.get(name)?.required && (entries.get(name)?.kind ?? "null") === "null",
  );
  if (missing !== undefined) refuse(`The identity of ${type} needs the attribute "${missing}".`);
  const identity = tryConvert(objectValue(names.map((name) => [name, entries.get(name) ?? nullValue()])), schema.type);
  return identity instanceof Mismatch
    ? refuse(`In the identity of ${type}, ${identity.toError(schema.type).describe()}.`)
    : identity;
}
