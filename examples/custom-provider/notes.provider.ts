import { readFile, rm, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { defineProvider } from "tufa";

export default defineProvider({
  name: "notes",
  resources: {
    notes_file: {
      description: "A text file.",
      attributes: {
        path: { type: "string", required: true, forcesReplacement: true },
        text: { type: "string", required: true },
        size: { type: "number", computed: true },
      },
      async create({ path, text }, { dir }) {
        await writeFile(resolve(dir, path), text, { flag: "wx" });
        return { path, text, size: text.length };
      },
      async read({ path }, { dir }) {
        const text = await readFile(resolve(dir, path), "utf8").catch((error) => {
          if (error.code === "ENOENT") return null;
          throw error;
        });
        return text === null ? null : { path, text, size: text.length };
      },
      async update({ path, text }, { dir }) {
        await writeFile(resolve(dir, path), text);
        return { path, text, size: text.length };
      },
      async delete({ path }, { dir }) {
        await rm(resolve(dir, path), { force: true });
      },
      import: (path) => ({ path }),
    },
  },
  functions: {
    underline: {
      parameters: { title: "string" },
      returns: "string",
      call: ({ title }) => `${title}\n${"=".repeat(title.length)}\n`,
    },
  },
});
