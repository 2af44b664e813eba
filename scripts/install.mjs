// Installs the dependencies if any is missing, so that `npm start`, `npm test` and `npm pack` work on a fresh clone.
import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

// To build a git URL, npm runs `npm install` in a clone, and lets that inherit --global. It then puts a link to the
// clone where the outer npm is still unpacking, before any script runs. Going on would leave a broken command.
const { npm_config_global: isGlobal, npm_config_location: location, _PACOTE_NO_PREPARE_: gitUrls } = process.env;
if (gitUrls && (isGlobal === "true" || location === "global")) {
  const url = gitUrls.split("\n").at(-1);
  console.error(
    `npm cannot build a git URL with --global. Run instead:\n  npm install --global "$(npm pack --silent ${url})"`,
  );
  process.exit(1);
}

const { dependencies, devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const names = Object.keys({ ...dependencies, ...devDependencies });
if (!names.every((name) => existsSync(`node_modules/${name}`))) {
  // Under `npm install --global .`, it would inherit where to install.
  const here = "--no-global --location=project --prefix=.";
  execSync(`npm ci ${here} --include=dev --ignore-scripts --no-audit --no-fund`, { stdio: "inherit" });
}
