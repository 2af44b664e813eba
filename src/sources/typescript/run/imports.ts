import { formatInstance } from "../../../addresses/resource.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import type { Goal, Outcome } from "../../../engine/source.ts";
import type { BlockSchema } from "../../../providers/schema.ts";
import { emptyValue } from "../../../providers/schema-values.ts";
import { unknownValue } from "../../../values/value.ts";
import type { ModuleTree } from "../../tree/module-tree.ts";
import type { DeclaredResource } from "./declarations.ts";

/** For a handle's `import`, whose arguments the plan is to write. */
export async function registerImport(
  { host, options }: ModuleTree,
  goal: Goal,
  { provider: { declaration, aliased } }: DeclaredResource,
  block: BlockSchema,
): Promise<Outcome> {
  const { address, importId } = goal;
  const name = formatInstance(address);
  const refuse = (remedy: string): never => fail("Import has no arguments", `${name} ${remedy}`, goal.locate?.([]));
  const replaceIt = (): never => refuse("needs its arguments now. Put the generated code in the place of this line.");
  if (host.purpose === "validate") return { status: "skipped", value: unknownValue() };
  if (typeof importId !== "string") return host.register({ ...goal, config: async () => replaceIt() });
  if (host.instances.keysOf(address).has(address.key)) replaceIt();
  const generateCode =
    options.generateCode ??
    refuse('is only to be imported. To get its code, run "tufa plan -generate-config-out=FILE.ts".');
  const handle = aliased?.alias ?? declaration.name;
  return host.register({
    ...goal,
    config: async () => emptyValue(block),
    generate: async (value) => generateCode({ handle, address, id: importId, value, block }),
  });
}
