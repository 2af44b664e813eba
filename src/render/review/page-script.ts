/** Runs in the reviewer's browser. It only shows and hides what the page already holds. */
export const PAGE_SCRIPT = String.raw`
const all = (selector) => [...document.querySelectorAll(selector)];
const search = document.querySelector("#search");
const expand = document.querySelector("#expand");
const nodes = all(".node");
const changes = all(".change").map((element) => {
  return { element, text: (element.textContent + " " + element.dataset.words).toLowerCase() };
});

// Each filter is a data attribute, which holds one name on a toggle, and on a change all that select it.
const filters = [
  { name: "total", toggles: all(".total"), chosen: new Set() },
  { name: "root", toggles: all(".root"), chosen: new Set() },
  { name: "resource", toggles: nodes, chosen: new Set() },
];

function update() {
  const words = search.value.toLowerCase().split(/\s+/);
  const resources = new Set();
  let shown = 0;
  for (const { element, text } of changes) {
    const passes = ({ name, chosen }) =>
      chosen.size === 0 || element.dataset[name].split(" ").some((each) => chosen.has(each));
    element.hidden = !(filters.every(passes) && words.every((word) => text.includes(word)));
    if (element.hidden) continue;
    shown++;
    resources.add(element.dataset.resource);
  }
  for (const { name, toggles, chosen } of filters) {
    for (const toggle of toggles) toggle.setAttribute("aria-pressed", chosen.has(toggle.dataset[name]));
  }
  for (const node of nodes) {
    node.classList.toggle("faded", shown < changes.length && !resources.has(node.dataset.resource));
  }
  document.querySelector("#shown").textContent = shown + " of " + changes.length + " shown";
}

function start() {
  for (const { name, toggles, chosen } of filters) {
    for (const toggle of toggles) {
      toggle.addEventListener("click", () => {
        if (!chosen.delete(toggle.dataset[name])) chosen.add(toggle.dataset[name]);
        update();
      });
    }
  }
  for (const node of nodes) {
    node.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      node.dispatchEvent(new Event("click"));
    });
  }
  // A browser does not scroll for what is in the window already, even if the controls cover it.
  document.querySelector("main > div").addEventListener("focusin", ({ target }) => {
    if (!target.closest("#controls") && target.matches(":focus-visible")) target.scrollIntoView({ block: "nearest" });
  });
  search.addEventListener("input", update);
  expand.addEventListener("click", () => {
    const open = expand.classList.toggle("expanded");
    for (const element of all("#changes details")) element.open = open;
    expand.textContent = open ? "Collapse all" : "Expand all";
  });
  document.querySelector("#reset").addEventListener("click", () => {
    search.value = "";
    for (const { chosen } of filters) chosen.clear();
    update();
  });
  update();
}

if (changes.length > 0) start();
`;
