import type { BackendType } from "../backend.ts";
import { settingsSchema } from "../settings.ts";
import { Organization } from "./organization.ts";
import { WorkspaceStore } from "./workspace-store.ts";

/** The `cloud` block. Unlike with `remote`, a workspace has the same name here as on the host. */
export const backendType: BackendType = {
  schema: settingsSchema({
    strings: ["hostname", "organization", "token"],
    blocks: { workspaces: { strings: ["name", "project"], stringSets: ["tags"] } },
  }),

  async open(settings, hosts) {
    const given = settings.object("workspaces") ?? settings.empty();
    const tags = given.strings("tags") ?? [];
    const selected = settings.variable("TF_WORKSPACE");
    const only = given.string("name") ?? (tags.length === 0 ? selected : undefined);
    if (Boolean(only) === tags.length > 0) {
      settings.invalid("workspaces", 'must have either a "name" or "tags", unless TF_WORKSPACE gives the name');
    }
    if (only && selected && only !== selected) given.invalid("name", `is "${only}", but TF_WORKSPACE is "${selected}"`);
    const membership = { tags, project: given.string("project", "TF_CLOUD_PROJECT") };
    const organization = await Organization.open(settings, hosts, {
      hostname: settings.string("hostname", "TF_CLOUD_HOSTNAME"),
      organization: settings.required("organization", "TF_CLOUD_ORGANIZATION"),
    });
    const workspaces = {
      lacksDefault: true,
      list: () => organization.namesOfMembers(membership),
      create: async (name: string) => void (await organization.ensure(name, membership)),
      delete: (name: string) => organization.delete(name),
    };
    return {
      ...(only ? { soleWorkspace: only, initialize: () => workspaces.create(only) } : { workspaces }),
      store: (name) => WorkspaceStore.open(organization, name, membership),
      close: () => organization.api.close(),
    };
  },
};
