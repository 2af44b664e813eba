import path from "node:path";
import { fileURLToPath } from "node:url";

/** The folder of Tufa's own code: dist/, where the bundle gives its path as `import.meta.url`, or else src/. */
export const OWN_FOLDER = import.meta.url.startsWith("file:")
  ? path.resolve(fileURLToPath(import.meta.url), "../..")
  : path.dirname(import.meta.url);
