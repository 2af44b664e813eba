import { formatKey, type InstanceAddress, type ModuleStep } from "../../addresses/resource.ts";
import { lastKey, type Target } from "../../addresses/target.ts";
import type { Range } from "../../diagnostics/range.ts";
import type { Move } from "../source.ts";
import { ANY, overlap, type Step, stepsOf, stepsOfInstance } from "./step-index.ts";

/** One end of a move, from the root module. */
interface End {
  readonly steps: readonly Step[];
  readonly text: string;
  /** Tells a whole resource or call from its instance without a key, which is written the same. */
  readonly identity: string;
}

/** A move as a pattern over addresses. */
export class MoveRule {
  readonly from: End;
  readonly to: End;
  readonly range: Range | undefined;
  /** With no key at either end, every instance moves and keeps its key. */
  private readonly keepsKey: boolean;

  constructor(private readonly move: Move) {
    this.keepsKey = lastKey(move.from) === undefined && lastKey(move.to) === undefined;
    this.from = endOf(move.module, move.from, this.keepsKey);
    this.to = endOf(move.module, move.to, this.keepsKey);
    this.range = move.range;
  }

  /** Undefined if the move is not about this instance. */
  destinationOf(address: InstanceAddress): InstanceAddress | undefined {
    const depth = this.from.steps.length;
    const { module: declaring, to } = this.move;
    const fits = to.resource ? address.module.length === depth - 1 : address.module.length >= depth;
    if (!fits || !overlap(this.from.steps, stepsOfInstance(address))) return undefined;

    const module: ModuleStep[] = [...address.module.slice(0, declaring.length), ...to.module];
    if (to.resource) return { ...to.resource, module, key: this.keepsKey ? address.key : to.resource.key };
    const last = module.pop();
    if (last) module.push(this.keepsKey ? { ...last, key: address.module[depth - 1]?.key } : last);
    return { ...address, module: [...module, ...address.module.slice(depth)] };
  }

  continuesWith(next: MoveRule): boolean {
    return this.to.steps.length === next.from.steps.length && overlap(this.to.steps, next.from.steps);
  }

  /** A move goes before those that take up what it delivers, and before one that would carry its source away. */
  precedes(other: MoveRule): boolean {
    const deeper = this.from.steps.length - other.from.steps.length;
    const isNarrower = deeper > 0 || (deeper === 0 && !this.keepsKey && other.keepsKey);
    return (isNarrower && overlap(this.from.steps, other.from.steps)) || overlap(this.to.steps, other.from.steps);
  }
}

function endOf(declaring: readonly string[], target: Target, anyInstance: boolean): End {
  const outer = declaring.map((name): Step => ({ name: `module.${name}`, key: ANY }));
  const steps = [...outer, ...stepsOf(target)];
  const text = steps.map(({ name, key }) => name + (key === ANY ? "" : formatKey(key))).join(".");
  const last = anyInstance ? steps.pop() : undefined;
  if (last) steps.push({ name: last.name, key: ANY });
  return { steps, text, identity: anyInstance ? `${text}[*]` : text };
}
