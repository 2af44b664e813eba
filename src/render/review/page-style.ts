export const PAGE_STYLE = `
:root {
  color-scheme: light dark;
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
.destroy { --kind: var(--red); }
.replace { --kind: var(--orange); }
.update { --kind: var(--yellow); }
.create { --kind: var(--green); }
.read, .import, .move { --kind: var(--cyan); }
.forget, .outside { --kind: var(--purple); }
.root, .total, .node, details { --tint: color-mix(in srgb, var(--kind) 10%, var(--card)); }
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
.caveat { margin-top: 8px; color: var(--red); font-weight: 600; }
#changes, .listing, .canvas { border: 1px solid var(--line); border-radius: 8px; background: var(--card); }

main { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0 24px; align-items: start; }
@media (min-width: 1300px) {
  main:has(#graph) { grid-template-columns: minmax(0, 11fr) minmax(0, 10fr); }
  aside { position: sticky; top: 0; order: 1; max-height: 100vh; overflow-y: auto; }
}

#roots { display: grid; gap: 6px; max-height: 24vh; overflow-y: auto; }
.root { display: flex; justify-content: space-between; gap: 16px; padding: 8px 12px; text-align: left; }
.root, .total { border-color: color-mix(in srgb, var(--kind) 40%, var(--card)); background: var(--tint); }
.root b, .total b { flex: none; color: var(--kind); }
button[aria-pressed="true"] { box-shadow: inset 0 0 0 2px var(--kind); }

#controls {
  position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; align-items: center; gap: 6px;
  padding: 4px 0 8px; background: var(--page);
}
#search { flex: 1 0 100%; }
#shown { margin-left: auto; }

#changes { overflow: hidden; }
details { border-top: 1px solid var(--line); content-visibility: auto; contain-intrinsic-size: auto 48px; }
details:first-child { border-top: 0; }
summary { display: flex; align-items: baseline; gap: 10px; padding: 5px 10px; }
summary:hover, details[open] > summary { background: var(--tint); }
summary .cause { display: block; font-size: 13px; overflow-wrap: anywhere; }
.badge {
  flex: 0 0 62px; border-radius: 4px; background: var(--tint); color: var(--kind);
  font-size: 12px; font-weight: 700; text-align: center;
}
.trail { margin: 0; padding: 6px 10px 0 100px; color: var(--dim); font-size: 13px; list-style: "← "; }

.canvas { max-height: 72vh; margin-top: 8px; padding: 8px; overflow: auto; }
.canvas svg { display: block; margin: auto; }
.canvas svg.fitted { max-width: 100%; height: auto; }
.node rect { fill: var(--tint); stroke: var(--kind); }
.node.outside rect { stroke-dasharray: 4 3; }
.node[aria-pressed="true"] rect, .node:hover rect { stroke-width: 2.5; }
.node text { fill: var(--text); font: 11px var(--mono); }
.node .type { fill: var(--kind); font-weight: 700; }
.faded { opacity: 0.3; }
.edge { fill: none; stroke: var(--dim); opacity: 0.5; }
.edge.cause { stroke: var(--orange); stroke-width: 1.8; opacity: 1; }
marker { fill: var(--dim); }
marker.cause { fill: var(--orange); }
`;
