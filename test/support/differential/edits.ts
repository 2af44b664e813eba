// Random configurations, and random edits to them and to the cloud.
import type { Cloud } from "./cloud.ts";
import { addressOf, type Block, type Dice, type Island, islandOf, keysOf, type Repetition } from "./model.ts";

export interface Request {
  readonly mode: "normal" | "destroy";
  readonly target: string[];
  readonly exclude: string[];
}

export const isPartial = ({ target, exclude }: Request): boolean => target.length + exclude.length > 0;

function someRepetition(dice: Dice): Repetition {
  return dice.pick([undefined, undefined, dice.below(4), ["x", "y", "z"].filter(() => dice.percent(60))]);
}

function addBlock(dice: Dice, island: Island, blocks: Block[], kind?: Block["kind"]): Block {
  const kinds = ["thing", "thing", "thing", "lookup", blocks === island.root ? "call" : "lookup"] as const;
  const some = (chance: number) => (blocks.length > 0 && dice.percent(chance) ? dice.pick(blocks).id : undefined);
  const id = ++island.lastId;
  const block: Block = {
    id,
    kind: kind ?? dice.pick(kinds),
    name: `${island.name}_${id}`,
    repetition: someRepetition(dice),
    revision: 0,
    generation: 0,
    link: some(60) ?? "input",
    parent: some(35),
    dependsOn: some(25),
    triggeredBy: some(12),
    createFirst: dice.percent(20),
  };
  blocks.push(block);
  return block;
}

export function newIsland(dice: Dice, name: string): Island {
  const island: Island = { name, root: [], child: [], lastId: 0 };
  for (const blocks of [island.root, island.child]) {
    addBlock(dice, island, blocks, "thing");
    for (let more = 1 + dice.below(3); more > 0; more--) addBlock(dice, island, blocks);
  }
  addBlock(dice, island, island.root, "call");
  addBlock(dice, island, island.root, "thing");
  return island;
}

interface Scene {
  readonly dice: Dice;
  readonly cloud: Cloud;
  readonly island: Island;
  readonly blocks: Block[];
  readonly block: Block;
}

type Edit = (scene: Scene) => unknown;

const someObject = ({ dice, cloud, island }: Scene) =>
  dice.pick([undefined, ...[...cloud.things.values()].filter(({ label }) => islandOf(label) === island.name)]);

const EDITS: Record<string, Edit> = {
  update: ({ block }) => block.revision++,
  replace: ({ block }) => block.generation++,
  add: ({ dice, island, blocks }) => addBlock(dice, island, blocks),
  drop: ({ blocks, block }) => blocks.length > 1 && blocks.splice(blocks.indexOf(block), 1),
  toggleCreateFirst: ({ block }) => Object.assign(block, { createFirst: !block.createFirst }),
  rewire: ({ dice, blocks, block }) =>
    Object.assign(block, { [dice.pick(["link", "parent", "dependsOn"])]: dice.pick([undefined, ...blocks])?.id }),
  resize({ dice, block }) {
    if (typeof block.repetition === "number") block.repetition = dice.below(4);
    else if (block.repetition) block.repetition = ["x", "y", "z"].filter(() => dice.percent(50));
  },
  renameWithoutMove: ({ island, block }) =>
    block.movedFrom || Object.assign(block, { name: `${island.name}_${++island.lastId}` }),
  drift: (scene) => Object.assign(someObject(scene) ?? {}, { note: "changed by hand" }),
  vanish(scene) {
    const id = someObject(scene)?.id;
    // Importing what is gone is rightly refused, and one island's refusal would stop them all.
    if (!scene.island.root.some(({ importId }) => importId === id)) scene.cloud.things.delete(id);
  },
  replaceAndFailItsUsers({ blocks, block }) {
    Object.assign(block, { generation: block.generation + 1, createFirst: true });
    for (const user of blocks.filter(({ link }) => link === block.id)) user.fails = true;
  },
};

/** A partial run refuses a move that it does not cover, and one island's refusal would stop them all. */
const EDITS_FOR_WHOLE_RUNS: Record<string, Edit> = {
  reshape: ({ dice, block }) =>
    block.movedFrom || block.importId || Object.assign(block, { repetition: someRepetition(dice) }),
  move({ island, block }) {
    if (block.kind === "lookup" || block.movedFrom) return;
    block.movedFrom = addressOf(block);
    block.name = `${island.name}_${++island.lastId}`;
  },
  import({ dice, cloud, island }) {
    const block = addBlock(dice, island, island.root, "thing");
    block.repetition = undefined;
    block.importId = cloud.add({ label: `${island.name}_${block.id}`, generation: dice.below(2) }).id;
  },
};

function someAddress(dice: Dice, island: Island, blocks = island.root): string {
  const block = dice.pick(blocks);
  const key = dice.pick(keysOf(block));
  const instance = addressOf(block) + (key === undefined ? "" : `[${JSON.stringify(key)}]`);
  if (block.kind === "call" && dice.percent(50)) return `${instance}.${someAddress(dice, island, island.child)}`;
  return dice.percent(40) ? instance : addressOf(block);
}

/** Edits every island and the cloud, and says how to run next. */
export function editAll(dice: Dice, islands: readonly Island[], cloud: Cloud): Request {
  const isDestroy = dice.percent(20);
  const flag = isDestroy || dice.percent(35) ? dice.pick(["target", "exclude"] as const) : undefined;
  const mayFail = dice.percent(25);
  const edits = Object.entries(flag ? EDITS : { ...EDITS, ...EDITS_FOR_WHOLE_RUNS }).filter(
    ([name]) => mayFail || name !== "replaceAndFailItsUsers",
  );
  const request: Request = { mode: isDestroy ? "destroy" : "normal", target: [], exclude: [] };
  for (const island of islands) {
    for (const block of [...island.root, ...island.child]) {
      Object.assign(block, { movedFrom: undefined, importId: undefined, fails: false });
    }
    for (let more = 1 + dice.below(3); more > 0; more--) {
      const blocks = dice.pick([island.root, island.root, island.child]);
      dice.pick(edits)[1]({ dice, cloud, island, blocks, block: dice.pick(blocks) });
    }
    if (flag) request[flag].push(someAddress(dice, island));
  }
  return request;
}
