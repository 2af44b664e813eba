import type { BlockSchema } from "../../providers/schema.ts";
import type { BackendHost, BackendType } from "../backend.ts";
import { type SettingNames, type Settings, settingsSchema } from "../settings.ts";
import { backendHostOf, Organization } from "./organization.ts";
import { WorkspaceStore } from "./workspace-store.ts";

function schemaWith(tags: SettingNames): BlockSchema {
  const workspaces = { strings: ["name", "project"], ...tags };
  return settingsSchema({ strings: ["hostname", "organization", "token"], blocks: { workspaces } });
}

function hostOf(settings: Settings): BackendHost {
  return backendHostOf(settings, "TF_CLOUD_HOSTNAME");
}

/** The `cloud` block. Unlike with `remote`, a workspace has the same name here as on the host. */
export const backendType: BackendType = {
  schema: schemaWith({ stringSets: ["tags"] }),
  terraformSchema: schemaWith({ stringMaps: ["tags"] }),
  hostOf,

  async open(settings, hosts) {
    const given = settings.object("workspaces") ?? settings.empty();
    const [tags, bindings] = [given.strings("tags") ?? [], given.pairs("tags")];
    const hasTags = tags.length + bindings.length > 0;
    const selected = settings.variable("TF_WORKSPACE");
    const only = given.string("name") ?? (hasTags ? undefined : selected);
    if (Boolean(only) === hasTags) {
      settings.invalid("workspaces", 'must have either a "name" or "tags", unless TF_WORKSPACE gives the name');
    }
    if (only && selected && only !== selected) given.invalid("name", `is "${only}", but TF_WORKSPACE is "${selected}"`);
    const membership = { tags, bindings, project: given.string("project", "TF_CLOUD_PROJECT") };
    const organizationName = settings.required("organization", "TF_CLOUD_ORGANIZATION");
    const organization = await Organization.open(settings, hosts, hostOf(settings), organizationName);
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
