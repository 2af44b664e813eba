import * as pulumi from "@pulumi/pulumi";

interface PageState {
  path: string;
  html: string;
}

// The code of a dynamic provider is serialized and run in another process, so it loads what it needs by itself.
const pages: pulumi.dynamic.ResourceProvider = {
  async create(page: PageState) {
    const fs = await import("node:fs/promises");
    await fs.mkdir("public", { recursive: true });
    await fs.writeFile(page.path, page.html);
    return { id: page.path, outs: page };
  },

  async read(id: string, page: PageState) {
    const fs = await import("node:fs/promises");
    const html = await fs.readFile(id, "utf8").catch(() => undefined);
    return html === undefined ? {} : { id, props: { ...page, html } };
  },

  async diff(_id: string, old: PageState, page: PageState) {
    const moves = old.path !== page.path;
    return { changes: moves || old.html !== page.html, replaces: moves ? ["path"] : [] };
  },

  async update(id: string, _old: PageState, page: PageState) {
    const fs = await import("node:fs/promises");
    await fs.writeFile(id, page.html);
    return { outs: page };
  },

  async delete(id: string) {
    const fs = await import("node:fs/promises");
    await fs.unlink(id);
  },
};

export class Page extends pulumi.dynamic.Resource {
  readonly path!: pulumi.Output<string>;

  constructor(name: string, html: pulumi.Input<string>, options?: pulumi.CustomResourceOptions) {
    super(pages, name, { path: `public/${name}.html`, html }, options, "site", "Page");
  }
}
