/**
 * Follows edges depth first, without recursion, and returns the nodes of the first loop that it meets.
 * `finished` gathers the nodes that lead to no loop, which a later search need not visit again.
 */
export function findCycle<Node>(
  nodes: Iterable<Node>,
  next: (node: Node) => Iterable<Node>,
  finished = new Set<Node>(),
): Node[] | undefined {
  for (const start of nodes) {
    if (finished.has(start)) continue;
    const trail = [{ node: start, rest: next(start)[Symbol.iterator]() }];
    const onTrail = new Set([start]);
    for (let top = trail.at(-1); top; top = trail.at(-1)) {
      const step = top.rest.next();
      if (step.done) {
        trail.pop();
        onTrail.delete(top.node);
        finished.add(top.node);
      } else if (onTrail.has(step.value)) {
        const visited = trail.map(({ node }) => node);
        return visited.slice(visited.indexOf(step.value));
      } else if (!finished.has(step.value)) {
        onTrail.add(step.value);
        trail.push({ node: step.value, rest: next(step.value)[Symbol.iterator]() });
      }
    }
  }
  return undefined;
}

/** The starting nodes and all that can be reached from them. */
export function reachable<Node>(starts: Iterable<Node>, next: (node: Node) => Iterable<Node>): Set<Node> {
  const found = new Set(starts);
  for (const node of found) for (const other of next(node)) found.add(other);
  return found;
}
