import { all, defineModule } from "../../../src/index.ts";
import { labelOf, quotedLookup } from "./as-hcl.ts";
import { type Block, earlier, type Island, keysOf, triggerOf } from "./model.ts";

function declareIsland(island: Island, { providers: { cloud }, modules }): void {
  const { root } = island;
  const instances = new Map<Block, unknown[]>();
  const each = (block: Block, attribute: string) => all(instances.get(block).map((instance) => instance[attribute]));
  const idsOf = (block?: Block) => {
    if (!block) return [];
    return block.kind === "thing"
      ? instances.get(block).map(({ id }) => id)
      : each(block, "ids").apply((lists) => lists.flat());
  };
  for (const block of root) {
    const { kind, name, generation, movedFrom, importId } = block;
    const [links, parents] = [block.link, block.parent].map((id) => idsOf(earlier(root, block, id)));
    const dependsOn = instances.get(earlier(root, block, block.dependsOn));
    const quoted = quotedLookup(root, block);
    const declare = (key) => {
      if (kind === "call") return modules[island.name].call(name, { input: links }, { key, dependsOn, movedFrom });
      if (kind === "lookup") return cloud.data("cloud_lookup", name, { of: links }, { key, dependsOn });
      const note = quoted ? each(quoted, "labels").apply((labels) => labels.join(";")) : "";
      const lifecycle = {
        createBeforeDestroy: block.createFirst,
        replaceTriggeredBy: instances.get(triggerOf(root, block)),
      };
      const args = { label: labelOf(island, block), note, generation, links, parents };
      return cloud.resource("cloud_thing", name, args, { key, dependsOn, movedFrom, importId, ...lifecycle });
    };
    instances.set(block, keysOf(block).map(declare));
  }
}

/** The root module as a program, which calls the same HCL modules. */
export function asProgram(islands: readonly Island[]) {
  return defineModule({
    providers: { cloud: { source: "hashicorp/cloud" } },
    modules: Object.fromEntries(islands.map(({ name }) => [name, { source: `./${name}` }])),
    run(context) {
      for (const island of islands) declareIsland(island, context);
    },
  });
}
