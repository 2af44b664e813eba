export interface DotGraph {
  readonly nodes: readonly { readonly id: string; readonly label: string; readonly shape?: string }[];
  /** From the dependent to what it depends on. */
  readonly edges: readonly { readonly from: string; readonly to: string; readonly highlighted?: boolean }[];
}

/** The graph in Graphviz's language, sorted, so that equal graphs give equal text. */
export function renderDot(graph: DotGraph): string {
  const nodes = graph.nodes.map(({ id, label, shape = "box" }) => {
    return `${dotString(id)} [label = ${dotString(label)}, shape = ${dotString(shape)}]`;
  });
  const edges = graph.edges.map(({ from, to, highlighted }) => {
    return `${dotString(from)} -> ${dotString(to)}${highlighted ? ' [color = "red", penwidth = "2.0"]' : ""}`;
  });
  const body = [...nodes.sort(), ...edges.sort()].map((line) => `\t\t${line}\n`).join("");
  return `digraph {\n\tcompound = "true"\n\tnewrank = "true"\n\tsubgraph "root" {\n${body}\t}\n}\n`;
}

function dotString(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replace(/\r?\n/g, "\\n")}"`;
}
