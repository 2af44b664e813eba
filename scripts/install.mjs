// Installs the dependencies if any is missing, so that `npm start` and `npm test` work on a fresh clone.
import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const { dependencies, devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const names = Object.keys({ ...dependencies, ...devDependencies });
if (!names.every((name) => existsSync(`node_modules/${name}`))) {
  // An `npm install --global` of the repository hands its flag down to here.
  execSync("npm ci --global=false --include=dev --ignore-scripts --no-audit --no-fund", { stdio: "inherit" });
}
