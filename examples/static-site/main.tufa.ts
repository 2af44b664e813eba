import { defineModule, interpolate } from "tufa";

const STYLE = `body { font: 18px/1.5 system-ui; max-width: 40rem; margin: 3rem auto; padding: 0 1rem; }
nav a { margin-right: 1rem; }
`;

const escaped = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&quot;");

export default defineModule({
  providers: {
    site: { source: "./site.provider.ts", config: { folder: "public" } },
  },
  variables: {
    title: { type: "string", default: "Made by Tufa" },
    pages: {
      type: "map(string)",
      default: {
        index: "Each file of this site is a resource, declared in main.tufa.ts.",
        drift: "Edit or delete a file in public/, and the next plan offers to put it back.",
        change: "Add a page to the program, or take one out, and apply again.",
      },
    },
  },
  run({ providers: { site }, vars }) {
    const style = site.resource("site_file", "style", { name: "style.css", content: STYLE });
    const links = Object.keys(vars.pages).map(
      (name) => `<a href="${encodeURIComponent(name)}.html">${escaped(name)}</a>`,
    );

    const pages = Object.entries(vars.pages).map(([name, text]) => {
      // The digest is unknown until the style sheet exists, so the pages are made after it.
      const content = interpolate`<!doctype html>
<meta charset="utf-8">
<title>${escaped(vars.title)}</title>
<link rel="stylesheet" href="${style.name}?${style.digest}">
<nav>${links.join("")}</nav>
<h1>${escaped(vars.title)}</h1>
<p>${escaped(text)}</p>
`;
      return [name, site.resource("site_file", "page", { name: `${name}.html`, content }, { key: name }).url];
    });
    return { open_in_a_browser: Object.fromEntries(pages).index };
  },
});
