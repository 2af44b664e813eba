// Holds the architecture: a folder of src/ imports only from itself and from those before it in this list,
// and no file leads back to itself.
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";

const LAYERS = [
  "support",
  "diagnostics",
  "values",
  "hcl",
  "expressions",
  "addresses",
  "net",
  "loader",
  "providers",
  "state",
  "secrets",
  "backends",
  "engine",
  "config",
  // Test files are configuration, which `init` reads for what they need. Running them takes a workspace.
  "testing/files",
  "encryption",
  "install",
  "provisioners",
  "sources",
  "pulumi",
  "render",
  "workspace",
  "testing",
  "query",
  "library",
  "index.ts",
  "cli",
  "boot",
];
/** Expressions hold templates, and templates hold expressions. */
const RECURSIVE_PARSERS = ["expression-parser.ts", "template-parser.ts"].map((name) => path.join("hcl", name));
const RELATIVE_IMPORT = /\b(?:from|import)\s*\(?\s*"(\.{1,2}\/[^"]+\.ts)"/g;

const layerOf = (file) => LAYERS.find((layer) => `${file}${path.sep}`.startsWith(path.join(layer, path.sep)));

function importsOf(file) {
  const text = readFileSync(path.join("src", file), "utf8");
  return [...text.matchAll(RELATIVE_IMPORT)].map(([, specifier]) => path.join(path.dirname(file), specifier));
}

function layerProblems([file, targets]) {
  const rank = LAYERS.indexOf(layerOf(file));
  if (rank < 0) return [`src/${file} is in no known layer.`];
  return targets
    .filter((target) => !LAYERS.slice(0, rank + 1).includes(layerOf(target)))
    .map((target) => `src/${file} must not import src/${target}.`);
}

function circles(imports) {
  const found = [];
  const finished = new Set();
  const visit = (file, trail) => {
    if (trail.includes(file)) found.push(trail.slice(trail.indexOf(file)));
    if (trail.includes(file) || finished.has(file)) return;
    for (const target of imports.get(file) ?? []) visit(target, [...trail, file]);
    finished.add(file);
  };
  for (const file of imports.keys()) visit(file, []);
  return found
    .filter((circle) => !circle.every((file) => RECURSIVE_PARSERS.includes(file)))
    .map((circle) => `These import each other: ${circle.map((file) => `src/${file}`).join(", ")}.`);
}

const files = readdirSync("src", { recursive: true }).filter((file) => file.endsWith(".ts"));
const imports = new Map(files.map((file) => [file, importsOf(file)]));
const problems = [...[...imports].flatMap(layerProblems), ...circles(imports)];
console.log(problems.join("\n") || `The imports of ${files.length} files run in one direction.`);
process.exitCode = problems.length > 0 ? 1 : 0;
