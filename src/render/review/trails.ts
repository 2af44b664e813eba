import { formatInstance } from "../../addresses/resource.ts";
import { type Cause, describeCause, type Link, mergeCauses } from "./cause.ts";
import type { Causes } from "./causes.ts";

const MAX_OBJECTS = 3;
const MAX_ROOTS = 3;

/** Follows causes back, object by object, to those that start somewhere. */
export class Trails {
  private readonly roots = new Map<Link, readonly Cause[]>();

  constructor(private readonly causes: Causes) {}

  /** Where it starts: itself, unless it follows something. */
  rootsOf(cause: Cause): readonly Cause[] {
    const roots = cause.link ? this.rootsBehind(cause.link) : [];
    return roots.length > 0 ? roots : [cause];
  }

  /** All that is behind these, nearest first, each once. */
  *steps(causes: readonly Cause[]): Generator<Cause> {
    const links = new Set(causes.flatMap(({ link }) => link ?? []));
    const seen = new Set<string>();
    for (const link of links) {
      for (const cause of this.causes.behind(link)) {
        const text = `${formatInstance(cause.address)} ${describeCause(cause)}`;
        if (!seen.has(text)) yield cause;
        seen.add(text);
        if (cause.link) links.add(cause.link);
      }
    }
  }

  /** What to put after a cause on its line: ` ← vm.b ← vm.a (size changed outside Tufa)`. The cause names the first object. */
  describe(cause: Cause): string {
    const roots = cause.link ? this.rootsBehind(cause.link) : [];
    const [root] = roots;
    if (!root) return "";
    const names: string[] = [];
    let step = this.firstBehind(cause);
    for (; step?.link && names.length < MAX_OBJECTS; step = this.firstBehind(step))
      names.push(formatInstance(step.address));
    const end = formatInstance(root.address);
    const objects = [...names, ...(step?.link ? ["…"] : []), end].slice(1);
    const texts = roots.slice(0, MAX_ROOTS).map((each) => {
      const name = formatInstance(each.address);
      return `${name === end ? "" : `${name}: `}${describeCause(each)}`;
    });
    const more = roots.length > MAX_ROOTS ? [`${roots.length - MAX_ROOTS} more`] : [];
    return `${objects.map((name) => ` ← ${name}`).join("")} (${[...texts, ...more].join("; ")})`;
  }

  private firstBehind({ link }: Cause): Cause | undefined {
    return link && this.causes.behind(link)[0];
  }

  /** Without recursion, since a trail can be as long as the plan. */
  private rootsBehind(start: Link): readonly Cause[] {
    const pending = [start];
    const entered = new Set<Link>();
    for (let link = pending.at(-1); link; link = pending.at(-1)) {
      if (this.roots.has(link)) pending.pop();
      else if (entered.has(link)) this.roots.set(link, this.gather(link));
      else {
        entered.add(link);
        for (const next of this.causes.behind(link)) if (next.link && !entered.has(next.link)) pending.push(next.link);
      }
    }
    return this.roots.get(start) ?? [];
  }

  private gather(link: Link): readonly Cause[] {
    const lists = this.causes.behind(link).map((cause) => {
      const roots = cause.link && this.roots.get(cause.link);
      return roots && roots.length > 0 ? roots : [cause];
    });
    return lists.length === 1 ? (lists[0] ?? []) : mergeCauses(lists.flat());
  }
}
