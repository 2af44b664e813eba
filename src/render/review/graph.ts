import { formatConfigResource, formatModuleNames, type InstanceAddress } from "../../addresses/resource.ts";
import type { Plan } from "../../engine/plan.ts";
import { formatObjectId } from "../../state/state.ts";
import { cached } from "../../support/memoize.ts";
import { html, type Markup } from "./markup.ts";
import { KINDS, type Kind, type Review } from "./review.ts";

type Share = Kind | "unchanged";

/** One resource, standing for all its instances. */
interface GraphNode {
  readonly id: string;
  readonly address: InstanceAddress;
  readonly dependencies: ReadonlySet<string>;
  readonly causes: Set<string>;
  /** How many of its instances fare in each way, the most destructive first. */
  readonly shares: Map<Share, number>;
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
const MAX_FITTED_WIDTH = 700;
const NODE_HEIGHT = 38;
const ARROW_LENGTH = 8;
const CHARACTER_WIDTH = 6.7;
const MAX_LABEL = 40;
const MIN_SHARE_WIDTH = 4;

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
  return html`${legend(nodes)}<p class="hint">${limits}</p>
<div class="canvas"><svg class="${width <= MAX_FITTED_WIDTH ? "fitted" : ""}" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="group" aria-label="Dependency graph">
<defs>${["plain", "cause"].map(arrowHead)}</defs>
${drawn.toReversed().map((edge) => drawEdge(edge, route(edge)))}
${nodes.map((node) => drawNode(node, boxAt(graph.node(node.id))))}
</svg></div>`;
}

/** Roots first, then in the order of the entries. */
function nodesOf(plan: Plan, { entries, roots }: Review): GraphNode[] {
  const nodes = new Map<string, GraphNode>();
  const nodeFor = (address: InstanceAddress, dependencies: readonly string[]): GraphNode => {
    const id = formatConfigResource(address);
    return cached(nodes, id, () => ({
      id,
      address,
      dependencies: new Set(dependencies),
      causes: new Set(),
      shares: new Map(),
    }));
  };
  const count = ({ shares }: GraphNode, share: Share): unknown => shares.set(share, (shares.get(share) ?? 0) + 1);
  for (const { change, kind, causes } of entries) {
    const stored = change.after.kind === "null" ? plan.priorState.get(change) : undefined;
    const node = nodeFor(change.address, (stored ?? change).dependencies);
    count(node, kind);
    for (const { link } of causes)
      for (const { address } of link?.objects.slice(0, 1) ?? []) node.causes.add(formatConfigResource(address));
  }
  // An object that the selection leaves out is in the state, and not among the changes.
  const listed = new Set(entries.map(({ change }) => formatObjectId(change)));
  for (const object of plan.priorState.objects()) {
    const node = listed.has(formatObjectId(object)) ? undefined : nodes.get(formatConfigResource(object.address));
    if (node) count(node, "unchanged");
  }
  const first = roots.flatMap(({ cause }) => (cause ? [nodeFor(cause.address, [])] : []));
  return [...new Set([...first.slice(0, MAX_NODES / 4), ...nodes.values()])];
}

/** A box has a colour only if all of its instances fare alike. A cause that does not itself change is `outside`. */
function colourOf({ shares }: GraphNode): Share | "mixed" | "outside" {
  return shares.size > 1 ? "mixed" : ([...shares.keys()][0] ?? "outside");
}

function legend(nodes: readonly GraphNode[]): Markup {
  const used = new Set(nodes.flatMap((node) => [...node.shares.keys(), colourOf(node)]));
  const boxes = [...KINDS, "unchanged", "outside"] as const;
  const items = boxes
    .filter((box) => used.has(box))
    .map(
      (box) =>
        html`<li class="${box}"><i class="box"></i>${box === "outside" ? "a cause, with no change planned" : box}</li>`,
    );
  const mixed = used.has("mixed") ? html`<li>A bar shows how a box's instances fare.</li>` : undefined;
  return html`<ul id="legend" class="hint" aria-label="Legend">${items}
<li><i class="line carries"></i>leads to a change that it causes</li><li><i class="line"></i>leads to a dependent</li>${mixed}</ul>`;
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

function labelsOf(node: GraphNode): [type: string, name: string] {
  const { address, shares } = node;
  const all = instancesOf(node);
  const unchanged = shares.get("unchanged");
  const count = unchanged ? ` ${all - unchanged} of ${all}` : ` ×${all}`;
  const module = formatModuleNames(address.module.map(({ name }) => name)).replaceAll("module.", "");
  const type = address.mode === "data" ? `data.${address.type}` : address.type;
  const name = `${module ? `${module} › ` : ""}${address.name}${all > 1 ? count : ""}`;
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
  const shares = [...node.shares].map(([share, count]) => `${count} ${share === "unchanged" ? share : `to ${share}`}`);
  return html`<g class="node ${colourOf(node)}" data-resource="${node.id}" transform="translate(${corner})" tabindex="0" role="button">
<title>${[node.id, ...shares].join(", ")}</title><rect class="frame" width="${right - left}" height="${NODE_HEIGHT}" rx="6"/>
<text x="9" y="15" class="type">${type}</text><text x="9" y="28">${name}</text>${drawShares(node, right - left)}</g>`;
}

/** Even one instance among thousands gets a part of the bar that can be seen. */
function drawShares(node: GraphNode, boxWidth: number): Markup[] {
  if (node.shares.size < 2) return [];
  const room = boxWidth - 18 - node.shares.size * MIN_SHARE_WIDTH;
  let x = 9;
  return [...node.shares].map(([share, count]) => {
    const width = MIN_SHARE_WIDTH + Math.floor((room * count) / instancesOf(node));
    x += width;
    return html`<rect class="share ${share}" x="${x - width}" y="${NODE_HEIGHT - 7}" width="${width}" height="4"/>`;
  });
}

function instancesOf({ shares }: GraphNode): number {
  return [...shares.values()].reduce((sum, count) => sum + count, 0);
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
