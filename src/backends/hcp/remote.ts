import type { BackendType } from "../backend.ts";
import { settingsSchema } from "../settings.ts";
import { backendHostOf, Organization } from "./organization.ts";
import { WorkspaceStore } from "./workspace-store.ts";

export const backendType: BackendType = {
  schema: settingsSchema({
    strings: ["hostname", "organization", "token"],
    blocks: { workspaces: { strings: ["name", "prefix"] } },
  }),
  required: ["organization"],
  hostOf: backendHostOf,

  async open(settings, hosts) {
    const given = settings.object("workspaces");
    const [only, prefix = ""] = [given?.string("name"), given?.string("prefix")];
    if (Boolean(only) === Boolean(prefix)) settings.invalid("workspaces", 'must have either a "name" or a "prefix"');
    const organization = await Organization.open(
      settings,
      hosts,
      backendHostOf(settings),
      settings.required("organization"),
    );
    const close = (): Promise<void> => organization.api.close();
    const ensure = async (name: string): Promise<void> => void (await organization.ensure(name, {}));
    if (only) return { initialize: () => ensure(only), store: () => WorkspaceStore.open(organization, only), close };

    const fullName = (name: string): string => (name.startsWith(prefix) ? name : prefix + name);
    return {
      workspaces: {
        lacksDefault: true,
        list: async () =>
          (await organization.namesWithPrefix(prefix)).map((name) => name.slice(prefix.length)).filter(Boolean),
        create: (name) => ensure(fullName(name)),
        delete: (name) => organization.delete(fullName(name)),
      },
      store: (name) => WorkspaceStore.open(organization, fullName(name)),
      close,
    };
  },
};
