// Holds the architecture: a folder of src/ imports only from itself and from those before it in this list.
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
  "library",
  "index.ts",
  "cli",
  "boot",
];
const RELATIVE_IMPORT = /\b(?:from|import)\s*\(?\s*"(\.{1,2}\/[^"]+\.ts)"/g;

const layerOf = (file) => LAYERS.find((layer) => `${file}${path.sep}`.startsWith(path.join(layer, path.sep)));

function problemsOf(file) {
  const rank = LAYERS.indexOf(layerOf(file));
  if (rank < 0) return [`src/${file} is in no known layer.`];
  const text = readFileSync(path.join("src", file), "utf8");
  return [...text.matchAll(RELATIVE_IMPORT)]
    .map(([, specifier]) => path.join(path.dirname(file), specifier))
    .filter((target) => !LAYERS.slice(0, rank + 1).includes(layerOf(target)))
    .map((target) => `src/${file} must not import src/${target}.`);
}

const files = readdirSync("src", { recursive: true }).filter((file) => file.endsWith(".ts"));
const problems = files.flatMap(problemsOf);
console.log(problems.join("\n") || `The imports of ${files.length} files run in one direction.`);
process.exitCode = problems.length > 0 ? 1 : 0;
