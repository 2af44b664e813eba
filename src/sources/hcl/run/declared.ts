import { formatInstance, type InstanceAddress, type InstanceKey } from "../../../addresses/resource.ts";
import { decodeBlock } from "../../../config/decode-block.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import type { Value } from "../../../values/value.ts";
import { shapeOfKey } from "../../tree/shape.ts";
import type { ResourceVertex } from "../graph/vertex.ts";
import { expand } from "./expand.ts";
import type { Expansion } from "./expansion.ts";
import { NO_TARGET } from "./import-log.ts";
import type { ModuleInstance } from "./module-instance.ts";

/**
 * The configuration of the instance that an object is imported into; undefined while the instances are unknown.
 * An address that the configuration lacks is refused, since the next apply would destroy the object.
 */
export async function declaredConfig(
  root: ModuleInstance,
  { declaration, links, schema }: ResourceVertex,
  address: InstanceAddress,
): Promise<Value | undefined> {
  const requirePossible = (expansion: Expansion | undefined, key: InstanceKey): undefined => {
    if (expansion && !expansion.isKnown && shapeOfKey(key) === expansion.shape) return undefined;
    const detail = `There is no instance ${formatInstance(address)}. Check its keys against count, for_each and enabled.`;
    return fail(NO_TARGET, detail, declaration.range);
  };

  let instance = root;
  for (const { name, key } of address.module.slice(root.path.length)) {
    const call = instance.graph.children.get(name)?.entry;
    const found = call && (await instance.called(call));
    const child = found?.instances.get(key);
    if (!child) return requirePossible(found?.expansion, key);
    instance = child;
  }
  await instance.follow(links);
  const expansion = await expand(instance, declaration);
  const scope = expansion.scopes.get(address.key);
  if (!scope) return requirePossible(expansion, address.key);
  return root.evaluation.functions.withAnswers(() => decodeBlock(declaration.body, schema.block, scope));
}
