// Schemas on the wire, in both directions.

import { sortedMap } from "../../values/order.ts";
import { dynamicType, objectType } from "../../values/type.ts";
import { bool, bytes, type Decoded, field, int, message, repeated, string } from "../rpc/protobuf.ts";
import {
  type AttributeSchema,
  type BlockSchema,
  type FunctionSchema,
  type IdentitySchema,
  NESTINGS,
  type NestedSchema,
  type Nesting,
  nestedType,
  type ParameterSchema,
  type ResourceSchema,
} from "../schema.ts";
import type { Protocol } from "./messages.ts";
import { decodeType, encodeType } from "./wire-values.ts";

const attributeFields = {
  name: field(1, string),
  type: field(2, string),
  description: field(3, string),
  required: field(4, bool),
  optional: field(5, bool),
  computed: field(6, bool),
  sensitive: field(7, bool),
  markdown: field(8, bool),
  deprecated: field(9, bool),
};
const nestedAttributes = message({ attributes: repeated(1, bytes), nesting: field(3, int) });
const attribute5 = message({ ...attributeFields, writeOnly: field(10, bool), deprecation: field(11, string) });
const attribute6 = message({
  ...attributeFields,
  nested: field(10, nestedAttributes),
  writeOnly: field(11, bool),
  deprecation: field(12, string),
});

const nestedBlock = message({
  name: field(1, string),
  block: field(2, bytes),
  nesting: field(3, int),
  minItems: field(4, int),
  maxItems: field(5, int),
});
const blockMessage = message({
  attributes: repeated(2, bytes),
  blocks: repeated(3, nestedBlock),
  description: field(4, string),
  markdown: field(5, bool),
  deprecated: field(6, bool),
  deprecation: field(7, string),
});
const schemaMessage = message({ version: field(1, int), block: field(2, bytes) });

const parameter = message({
  name: field(1, string),
  type: field(2, string),
  allowNull: field(3, bool),
  allowUnknown: field(4, bool),
  description: field(5, string),
});
const functionMessage = message({
  parameters: repeated(1, parameter),
  variadic: field(2, parameter),
  returns: field(3, message({ type: field(1, string) })),
  summary: field(4, string),
  description: field(5, string),
  deprecation: field(7, string),
});

const identityAttribute = message({
  name: field(1, string),
  type: field(2, string),
  required: field(3, bool),
  optional: field(4, bool),
  description: field(5, string),
});
const identityMessage = message({ version: field(1, int), attributes: repeated(2, identityAttribute) });

const actionMessage = message({ schema: field(1, bytes) });

export function decodeSchema(encoded: Uint8Array | undefined, protocol: Protocol): ResourceSchema {
  const { version = 0, block } = encoded ? schemaMessage.decode(encoded) : {};
  return { version, block: decodeBlock(block, protocol) };
}

function decodeBlock(encoded: Uint8Array | undefined, protocol: Protocol): BlockSchema {
  const { attributes, blocks = [], ...documented } = encoded ? blockMessage.decode(encoded) : {};
  const nested = blocks.map(({ name = "", block, nesting, ...limits }): [string, NestedSchema] => [
    name,
    { ...limits, nesting: decodeNesting(nesting), block: decodeBlock(block, protocol) },
  ]);
  return { ...documented, attributes: decodeAttributes(attributes, protocol), blocks: sortedMap(nested) };
}

function decodeAttributes(encoded: readonly Uint8Array[] = [], protocol: Protocol): BlockSchema["attributes"] {
  return sortedMap(encoded.map((item) => decodeAttribute(item, protocol)));
}

function decodeAttribute(encoded: Uint8Array, protocol: Protocol): [string, AttributeSchema] {
  const decoded: Decoded<typeof attribute6> = (protocol === 5 ? attribute5 : attribute6).decode(encoded);
  const { name = "", type, nested: object, ...flags } = decoded;
  if (!object) return [name, { ...flags, type: decodeType(type) }];
  const nested: NestedSchema = {
    nesting: decodeNesting(object.nesting),
    block: { attributes: decodeAttributes(object.attributes, protocol), blocks: new Map() },
  };
  return [name, { ...flags, type: nestedType(nested), nested }];
}

function decodeNesting(mode = 0): Nesting {
  const nesting = NESTINGS[mode - 1];
  if (!nesting) throw new RangeError(`${mode} is not a nesting mode`);
  return nesting;
}

export function decodeFunction(encoded: Uint8Array): FunctionSchema {
  const { parameters = [], variadic, returns, ...documented } = functionMessage.decode(encoded);
  return {
    ...documented,
    parameters: parameters.map(decodeParameter),
    variadic: variadic && decodeParameter(variadic),
    returnType: returns?.type === undefined ? dynamicType : decodeType(returns.type),
  };
}

function decodeParameter({ name = "", type, ...rest }: Decoded<typeof parameter>): ParameterSchema {
  return { ...rest, name, type: decodeType(type) };
}

export function decodeIdentitySchema(encoded: Uint8Array): IdentitySchema {
  const { version = 0, attributes: listed = [] } = identityMessage.decode(encoded);
  const attributes = sortedMap(
    listed.map(({ name = "", type, ...rest }) => [name, { ...rest, type: decodeType(type) }]),
  );
  return { version, attributes, type: objectType([...attributes].map(([name, { type }]) => [name, type])) };
}

export function decodeActionSchema(encoded: Uint8Array, protocol: Protocol): BlockSchema {
  return decodeSchema(actionMessage.decode(encoded).schema, protocol).block;
}

/** For protocol 6. */
export function encodeSchema({ version, block }: ResourceSchema): Uint8Array {
  return schemaMessage.encode({ version, block: encodeBlock(block) });
}

function encodeBlock(block: BlockSchema): Uint8Array {
  return blockMessage.encode({
    ...block,
    attributes: encodeAttributes(block),
    blocks: [...block.blocks].map(([name, nested]) => ({
      ...nested,
      name,
      block: encodeBlock(nested.block),
      nesting: encodeNesting(nested),
    })),
  });
}

function encodeAttributes(block: BlockSchema): Uint8Array[] {
  return [...block.attributes].map(([name, { type, nested, ...flags }]) => {
    const shape = nested
      ? { nested: { attributes: encodeAttributes(nested.block), nesting: encodeNesting(nested) } }
      : { type: encodeType(type) };
    return attribute6.encode({ ...flags, ...shape, name });
  });
}

function encodeNesting({ nesting }: NestedSchema): number {
  return NESTINGS.indexOf(nesting) + 1;
}

export function encodeFunction({ parameters, variadic, returnType, ...documented }: FunctionSchema): Uint8Array {
  const encodeParameter = (given: ParameterSchema) => ({ ...given, type: encodeType(given.type) });
  return functionMessage.encode({
    ...documented,
    parameters: parameters.map(encodeParameter),
    variadic: variadic && encodeParameter(variadic),
    returns: { type: encodeType(returnType) },
  });
}
