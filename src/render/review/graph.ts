import { formatConfigResource, formatModuleNames, type InstanceAddress } from "../../addresses/resource.ts";
import type { Plan } from "../../engine/plan.ts";
import { html, type Markup } from "./markup.ts";
import type { Kind, Review } from "./review.ts";

/** One resource, standing for all its instances. */
interface GraphNode {
  readonly id: string;
  readonly address: InstanceAddress;
  /** The most destructive among its instances. A cause that does not itself change is `outside`. */
  readonly kind: Kind | "outside";
  readonly dependencies: ReadonlySet<string>;
  readonly causes: Set<string>;
  changes: number;
}

interface GraphEdge {
  readonly from: string;
  readonly to: string;
  readonly isCause: boolean;
}

interface Point {
  readonly x: number;
  readonly y: number;
}

interface Box {
  readonly left: number;
  readonly right: number;
  readonly middle: number;
}

/** Layout takes more than linear time, and a larger drawing tells nobody anything. */
const MAX_NODES = 120;
const MAX_EDGES = 240;

/** A wider drawing scrolls, since shrinking it would make it unreadable. */
const MAX_FITTED_WIDTH = 1100;
const NODE_HEIGHT = 38;
const ARROW_LENGTH = 8;
const CHARACTER_WIDTH = 6.7;
const MAX_LABEL = 40;

/** The changing resources and the dependencies between them, as SVG. */
export async function drawGraph(plan: Plan, review: Review): Promise<Markup> {
  const all = nodesOf(plan, review);
  const nodes = all.slice(0, MAX_NODES);
  const edges = edgesAmong(nodes);
  const { Graph, layout } = await import("@dagrejs/dagre");
  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: 10, ranksep: 64, edgesep: 6, marginx: 8, marginy: 16 });
  for (const node of nodes) graph.setNode(node.id, { width: widthOf(node), height: NODE_HEIGHT });
  const drawn = edges.slice(0, MAX_EDGES);
  for (const { from, to } of drawn) graph.setEdge(from, to, {});
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  const boxAt = boxPlacer(nodes.map(({ id }) => graph.node(id)));
  // Between its ends, an edge's points fall by turns in a gap and in a column that it has to cross.
  const route = ({ from, to }: GraphEdge): Box[] => {
    const crossings = graph
      .edge(from, to)
      .points.slice(1, -1)
      .filter((_: Point, index: number) => index % 2 === 1);
    return [graph.node(from), ...crossings, graph.node(to)].map(boxAt);
  };
  const limits = [
    all.length > nodes.length ? `Showing ${nodes.length} of ${all.length} resources, the most destructive first. ` : "",
    edges.length > drawn.length ? `Showing ${drawn.length} of ${edges.length} dependencies.` : "",
  ];
  return html`<p class="hint">Arrows lead to dependents, and are bold where they carry a cause. ${limits}</p>
<div class="canvas"><svg class="${width <= MAX_FITTED_WIDTH ? "fitted" : ""}" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="group" aria-label="Dependency graph">
<defs>${["plain", "cause"].map(arrowHead)}</defs>
${drawn.toReversed().map((edge) => drawEdge(edge, route(edge)))}
${nodes.map((node) => drawNode(node, boxAt(graph.node(node.id))))}
</svg></div>`;
}

/** Roots first, then in the order of the entries. */
function nodesOf(plan: Plan, { entries, roots }: Review): GraphNode[] {
  const nodes = new Map<string, GraphNode>();
  const nodeFor = (address: InstanceAddress, kind: GraphNode["kind"], dependencies: readonly string[]): GraphNode => {
    const id = formatConfigResource(address);
    const node = nodes.get(id) ?? {
      id,
      address,
      kind,
      dependencies: new Set(dependencies),
      causes: new Set(),
      changes: 0,
    };
    nodes.set(id, node);
    return node;
  };
  for (const { change, kind, cause } of entries) {
    const stored = change.after.kind === "null" ? plan.priorState.get(change) : undefined;
    const node = nodeFor(change.address, kind, (stored ?? change).dependencies);
    node.changes++;
    if (cause.upstream) node.causes.add(formatConfigResource(cause.upstream.address));
  }
  const first = roots.map(({ cause }) => nodeFor(cause.address, "outside", []));
  return [...new Set([...first.slice(0, MAX_NODES / 4), ...nodes.values()])];
}

/** Those that carry a cause, then the dependencies that no longer path implies. */
function edgesAmong(nodes: readonly GraphNode[]): GraphEdge[] {
  const edges = nodes.flatMap((node) => {
    const upstream = nodes.filter(({ id }) => id !== node.id && (node.dependencies.has(id) || node.causes.has(id)));
    return upstream
      .map(({ id }) => ({ from: id, to: node.id, isCause: node.causes.has(id) }))
      .filter(
        ({ from, isCause }) => isCause || !upstream.some((other) => other.id !== from && other.dependencies.has(from)),
      );
  });
  return edges.sort((a, b) => Number(b.isCause) - Number(a.isCause));
}

function labelsOf({ address, changes }: GraphNode): [type: string, name: string] {
  const module = formatModuleNames(address.module.map(({ name }) => name)).replaceAll("module.", "");
  const type = address.mode === "data" ? `data.${address.type}` : address.type;
  const name = `${module ? `${module} › ` : ""}${address.name}${changes > 1 ? ` ×${changes}` : ""}`;
  return [shorten(type), shorten(name)];
}

function shorten(label: string): string {
  const characters = [...label];
  return characters.length > MAX_LABEL ? `…${characters.slice(1 - MAX_LABEL).join("")}` : label;
}

function widthOf(node: GraphNode): number {
  return Math.ceil(Math.max(...labelsOf(node).map((label) => label.length)) * CHARACTER_WIDTH) + 18;
}

/** All boxes in a column are as wide as its widest, so that edges can bend in the gaps and cross no box. */
function boxPlacer(placed: readonly (Point & { readonly width: number })[]): (center: Point) => Box {
  const widths = new Map<number, number>();
  for (const { x, width } of placed) widths.set(x, Math.max(widths.get(x) ?? 0, width));
  return ({ x, y }) => {
    const half = (widths.get(x) ?? 0) / 2;
    return { left: Math.round(x - half), right: Math.round(x + half), middle: Math.round(y) };
  };
}

function drawNode(node: GraphNode, { left, right, middle }: Box): Markup {
  const [type, name] = labelsOf(node);
  const corner = `${left} ${middle - NODE_HEIGHT / 2}`;
  return html`<g class="node ${node.kind}" data-resource="${node.id}" transform="translate(${corner})" tabindex="0" role="button">
<title>${node.id}</title><rect width="${right - left}" height="${NODE_HEIGHT}" rx="6"/>
<text x="9" y="16" class="type">${type}</text><text x="9" y="30">${name}</text></g>`;
}

function drawEdge({ isCause }: GraphEdge, boxes: readonly Box[]): Markup {
  const commands = boxes.map(({ left, right, middle }, index) => {
    const previous = boxes[index - 1];
    if (!previous) return `M${right} ${middle}`;
    const bend = (previous.right + left) / 2;
    const curve = `C${bend} ${previous.middle} ${bend} ${middle} ${left - ARROW_LENGTH} ${middle}`;
    return `${curve}H${index === boxes.length - 1 ? left : right}`;
  });
  const name = isCause ? "cause" : "plain";
  return html`<path class="edge ${name}" d="${commands}" marker-end="url(#arrow-${name})"/>`;
}

function arrowHead(name: string): Markup {
  return html`<marker id="arrow-${name}" class="${name}" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8"
markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L8 4L0 8z"/></marker>`;
}
