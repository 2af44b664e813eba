export const PAGE_STYLE = `
:root {
  color-scheme: light dark;
  --controls: 46px;
  --page: #f6f7f9; --card: #fff; --text: #1d232b; --dim: #626c78; --line: #d9dee5;
  --red: #c5221f; --orange: #b8500a; --yellow: #8a6700; --green: #17793a; --cyan: #0b6e99; --purple: #7444c8;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #12161c; --card: #1a2028; --text: #e2e7ee; --dim: #96a0ad; --line: #333c48;
    --red: #ff7b72; --orange: #ffa657; --yellow: #e3c04b; --green: #5fd07a; --cyan: #6cc5f0; --purple: #c09cff;
  }
}
.destroy, .to-destroy { --kind: var(--red); }
.replace, .to-replace { --kind: var(--orange); }
.update, .to-change { --kind: var(--yellow); }
.create, .to-add { --kind: var(--green); }
.read, .import, .move, .to-read, .to-import, .to-move { --kind: var(--cyan); }
.forget, .outside, .to-forget { --kind: var(--purple); }
.mixed, .unchanged { --kind: var(--dim); }
.root, .total, .node, .change, .badge, li { --tint: color-mix(in srgb, var(--kind) 10%, var(--card)); }
.red { color: var(--red); }
.green { color: var(--green); }
.yellow { color: var(--yellow); }
.cyan { color: var(--cyan); }
.dim, .hint, .cause { color: var(--dim); }
.bold { font-weight: 700; }

* { box-sizing: border-box; }
body { margin: 0; padding: 20px 24px; background: var(--page); color: var(--text); font: 14px/1.45 Inter, system-ui, sans-serif; }
h1 { margin: 0; font-size: 22px; }
h2 { margin: 18px 0 8px; font-size: 15px; }
p { margin: 2px 0; }
code, pre { font: 12.5px/1.5 var(--mono); }
code { color: var(--text); font-weight: 600; overflow-wrap: anywhere; }
pre { margin: 0; padding: 10px 12px; white-space: pre-wrap; overflow-wrap: anywhere; }
button, input {
  padding: 5px 10px; border: 1px solid var(--line); border-radius: 6px;
  background: var(--card); color: inherit; font: inherit;
}
button, summary, .node { cursor: pointer; }
.hint { font-size: 13px; }
#changes, .listing, .canvas { border: 1px solid var(--line); border-radius: 8px; background: var(--card); }

#notices { display: grid; gap: 4px; max-height: 24vh; margin: 6px 0 0; padding: 0; overflow-y: auto; list-style: none; }
#notices li { padding: 4px 10px; border-left: 4px solid var(--kind); background: var(--tint); overflow-wrap: anywhere; }
#notices b { color: var(--kind); }
#notices span { white-space: pre-line; }
body:not(:has(#changes)) #notices { max-height: none; }

main { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0 24px; align-items: start; margin-top: 6px; }
@media (min-width: 1100px) {
  main:has(#graph) { grid-template-columns: minmax(0, 11fr) minmax(0, 9fr); }
  aside { position: sticky; top: 0; max-height: 100vh; overflow-y: auto; }
}

#roots { display: grid; gap: 6px; max-height: 30vh; overflow-y: auto; }
.root { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0 16px; padding: 8px 12px; text-align: left; }
.root, .total { border-color: color-mix(in srgb, var(--kind) 40%, var(--card)); background: var(--tint); }
.root b, .total b { color: var(--kind); }
button[aria-pressed="true"] { box-shadow: inset 0 0 0 2px var(--kind); }
:focus-visible { outline: 2px solid var(--cyan); outline-offset: -2px; }

#controls {
  position: sticky; top: 0; z-index: 1; display: flex; align-items: center; gap: 6px;
  height: var(--controls); background: var(--page); white-space: nowrap;
}
#search { flex: 1; min-width: 0; }
#totals { display: flex; flex-wrap: wrap; align-items: center; gap: 6px; margin-bottom: 8px; }
#shown { margin-left: auto; }
.total, summary, .root, .node { scroll-margin-top: calc(var(--controls) + 4px); }

#changes { overflow: clip; }
.change { border-top: 1px solid var(--line); content-visibility: auto; contain-intrinsic-size: auto 52px; }
.change:first-child { border-top: 0; }
.change > summary { display: flex; align-items: baseline; gap: 10px; padding: 5px 10px; }
.change > summary:hover, .change[open] > summary { background: var(--tint); }
summary .cause { display: block; font-size: 13px; overflow-wrap: anywhere; }
.badges { display: grid; flex: 0 0 62px; gap: 2px; }
.badge { border-radius: 4px; background: var(--tint); color: var(--kind); font-size: 12px; font-weight: 700; text-align: center; }
.trail { padding: 6px 10px 0 82px; color: var(--dim); font-size: 13px; overflow-wrap: anywhere; }
.trail ol { margin: 0; padding-left: 18px; list-style: "← "; }
.more > summary { color: var(--cyan); }

#legend { display: flex; flex-wrap: wrap; gap: 2px 14px; margin: 4px 0; padding: 0; list-style: none; }
#legend i { display: inline-block; width: 16px; margin-right: 5px; vertical-align: middle; }
#legend .box { height: 11px; border: 1px solid var(--kind); border-radius: 3px; background: var(--tint); }
#legend .outside .box { border-style: dashed; }
#legend .line { border-top: 1px solid var(--dim); }
#legend .line.carries { border-top: 2px solid var(--orange); }
.canvas { max-height: 72vh; margin-top: 8px; padding: 8px; overflow: auto; }
.canvas svg { display: block; margin: auto; }
.canvas svg.fitted { max-width: 100%; height: auto; }
.node .frame { fill: var(--tint); stroke: var(--kind); }
.node.outside .frame { stroke-dasharray: 4 3; }
.node[aria-pressed="true"] .frame, .node:hover .frame { stroke-width: 2.5; }
.node text { fill: var(--text); font: 11px var(--mono); }
.node .type { fill: var(--kind); font-weight: 700; }
.faded { opacity: 0.3; }
.node .share { fill: var(--kind); stroke: none; }
.edge { fill: none; stroke: var(--dim); opacity: 0.5; }
.edge.cause { stroke: var(--orange); stroke-width: 1.8; opacity: 1; }
marker { fill: var(--dim); }
marker.cause { fill: var(--orange); }

@media (max-width: 600px) {
  body { padding: 10px; }
  h1 { font-size: 17px; }
  .total { padding: 3px 7px; font-size: 13px; }
  .trail { padding-left: 10px; }
}
`;
