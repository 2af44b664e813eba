import { readdirSync } from "node:fs";
import path from "node:path";

/** How the name of a provider's program begins; a version or an extension may follow. */
export function executableStem(source: string): string {
  return `terraform-provider-${path.posix.basename(source)}`;
}

/** The program in an unpacked package, if it has one. */
export function findExecutable(source: string, directory: string): string | undefined {
  const stem = executableStem(source);
  const [name] = readdirSync(directory, { withFileTypes: true })
    .filter((entry) => !entry.isDirectory())
    .map((entry) => entry.name)
    .filter((file) => file === stem || file.startsWith(`${stem}_`) || file.startsWith(`${stem}.`))
    .sort();
  return name && path.resolve(directory, name);
}
