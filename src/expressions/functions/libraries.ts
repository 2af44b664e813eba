import { createRequire } from "node:module";

interface Libraries {
  bcryptjs: typeof import("bcryptjs");
  "node:crypto": typeof import("node:crypto");
  "node:zlib": typeof import("node:zlib");
  "csv-parse/sync": typeof import("csv-parse/sync");
  "iconv-lite": typeof import("iconv-lite");
  picomatch: typeof import("picomatch");
  re2js: typeof import("re2js");
  ssh2: typeof import("ssh2");
  yaml: typeof import("yaml");
}

const require = createRequire(import.meta.url);

/** Spelt out, so that the build sees each of them. */
const LOADERS: { readonly [Name in keyof Libraries]: () => Libraries[Name] } = {
  bcryptjs: () => require("bcryptjs"),
  "node:crypto": () => require("node:crypto"),
  "node:zlib": () => require("node:zlib"),
  "csv-parse/sync": () => require("csv-parse/sync"),
  "iconv-lite": () => require("iconv-lite"),
  picomatch: () => require("picomatch"),
  re2js: () => require("re2js"),
  ssh2: () => require("ssh2"),
  yaml: () => require("yaml"),
};

/** Evaluation is synchronous and most runs need none of these, so each is required when first used. */
export function library<Name extends keyof Libraries>(name: Name): Libraries[Name] {
  return LOADERS[name]();
}
