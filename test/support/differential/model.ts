// Small configurations as data. Many "islands" share one folder, since starting OpenTofu is most of the cost.
import { createHash } from "node:crypto";

/** No key, a count, or the keys of a for_each. */
export type Repetition = undefined | number | string[];

export interface Block {
  readonly id: number;
  readonly kind: "thing" | "lookup" | "call";
  name: string;
  repetition: Repetition;
  /** Raising `revision` updates a thing, and raising `generation` replaces it. */
  revision: number;
  generation: number;
  /** Ids of earlier blocks, or "input" for the module's variable. A new `parent` replaces a thing. */
  link?: number | "input";
  parent?: number | "input";
  dependsOn?: number;
  triggeredBy?: number;
  createFirst: boolean;
  /** These hold for one step. */
  movedFrom?: string;
  importId?: string;
  fails?: boolean;
}

export interface Island {
  readonly name: string;
  readonly root: Block[];
  /** The module that every call of the island calls. It has no calls itself. */
  readonly child: Block[];
  lastId: number;
}

/** A seeded source of chance. */
export class Dice {
  private rolls = 0;

  constructor(private readonly seed: number) {}

  below(limit: number): number {
    return (
      createHash("sha256")
        .update(`${this.seed} ${this.rolls++}`)
        .digest()
        .readUInt32BE() % limit
    );
  }

  percent(chance: number): boolean {
    return this.below(100) < chance;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }
}

export function addressOf({ kind, name }: Block): string {
  return { thing: "cloud_thing.", lookup: "data.cloud_lookup.", call: "module." }[kind] + name;
}

export function keysOf({ repetition }: Block): (undefined | number | string)[] {
  if (repetition === undefined) return [undefined];
  return typeof repetition === "number" ? [...Array(repetition).keys()] : repetition;
}

export function islandOf(address: string): string {
  return /\bi\d+(?=_)/.exec(address)?.[0] ?? "";
}

/** A reference counts only if it leads to an earlier block, so that no edit can make a cycle. */
export function earlier(blocks: readonly Block[], block: Block, id: Block["link"]): Block | undefined {
  return blocks.slice(0, blocks.indexOf(block)).find((other) => other.id === id);
}

/** A trigger needs an instance to watch. */
export function triggerOf(blocks: readonly Block[], block: Block): Block | undefined {
  const watched = earlier(blocks, block, block.triggeredBy);
  return watched?.kind === "thing" && keysOf(watched).length > 0 ? watched : undefined;
}
