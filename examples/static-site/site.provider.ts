import { createHash } from "node:crypto";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { defineProvider } from "tufa";

interface Place {
  readonly dir: string;
  readonly config: { readonly folder: string };
}

const fileOf = (name: string, { dir, config }: Place) => path.resolve(dir, config.folder, name);

function describe(name: string, content: string, place: Place) {
  const digest = createHash("sha256").update(content).digest("hex").slice(0, 8);
  return { name, content, digest, url: pathToFileURL(fileOf(name, place)).href };
}

async function publish({ name, content }: { name: string; content: string }, place: Place) {
  await mkdir(path.dirname(fileOf(name, place)), { recursive: true });
  await writeFile(fileOf(name, place), content);
  return describe(name, content, place);
}

export default defineProvider({
  name: "site",
  config: { folder: { type: "string", required: true, description: "Where the site's files go." } },
  resources: {
    site_file: {
      attributes: {
        name: { type: "string", required: true, forcesReplacement: true },
        content: { type: "string", required: true },
        digest: { type: "string", computed: true, description: "Changes whenever the content does." },
        url: { type: "string", computed: true, stable: true },
      },
      create: publish,
      update: publish,
      async read({ name }, place) {
        const content = await readFile(fileOf(name, place), "utf8").catch(() => null);
        return content === null ? null : describe(name, content, place);
      },
      delete: ({ name }, place) => rm(fileOf(name, place), { force: true }),
    },
  },
});
