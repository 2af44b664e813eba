import type { BlockSchema } from "../providers/schema.ts";
import { sortedMap } from "../values/order.ts";
import { boolType, numberType, stringType, type Type } from "../values/type.ts";

/** A block of arguments that are all optional, apart from the one named. */
export function argumentsSchema(types: Readonly<Record<string, Type>>, required?: string): BlockSchema {
  const attributes = Object.entries(types).map(
    ([name, type]) => [name, { type, required: name === required, optional: name !== required }] as const,
  );
  return { attributes: sortedMap(attributes), blocks: new Map() };
}

/** Includes the arguments of WinRM, so that such a connection is refused for what it is. */
export const connectionSchema: BlockSchema = argumentsSchema(
  {
    type: stringType,
    host: stringType,
    port: numberType,
    user: stringType,
    password: stringType,
    private_key: stringType,
    certificate: stringType,
    host_key: stringType,
    agent: boolType,
    agent_identity: stringType,
    timeout: stringType,
    script_path: stringType,
    target_platform: stringType,
    bastion_host: stringType,
    bastion_port: numberType,
    bastion_user: stringType,
    bastion_password: stringType,
    bastion_private_key: stringType,
    bastion_certificate: stringType,
    bastion_host_key: stringType,
    proxy_scheme: stringType,
    proxy_host: stringType,
    proxy_port: numberType,
    proxy_user_name: stringType,
    proxy_user_password: stringType,
    https: boolType,
    insecure: boolType,
    cacert: stringType,
    use_ntlm: boolType,
  },
  "host",
);
