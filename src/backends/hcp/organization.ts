import { normalizeHostname } from "../../addresses/hostname.ts";
import { ANSWER, successful } from "../../net/json.ts";
import { member, requiredString, stringsMember } from "../../support/untrusted-json.ts";
import type { BackendHost, Hosts } from "../backend.ts";
import type { Settings } from "../settings.ts";
import { API_SERVICES, attributeOf, DEFAULT_HOST, dataIn, HcpApi } from "./api.ts";

type Binding = readonly [key: string, value: string];

/** What the workspaces of a configuration have in common. */
export interface Membership {
  readonly tags?: readonly string[];
  /** Tags with values. */
  readonly bindings?: readonly Binding[];
  readonly project?: string;
}

export function backendHostOf(settings: Settings, ...variables: string[]): BackendHost {
  const given = settings.string("hostname", ...variables) ?? DEFAULT_HOST;
  const name = normalizeHostname(given) ?? settings.invalid("hostname", "must be a host name, without a scheme");
  return { name, token: settings.string("token") };
}

/** An organization and its workspaces, by their names on the host. */
export class Organization {
  private readonly route: string;

  static async open(
    settings: Settings,
    hosts: Hosts,
    { name: host, token: given }: BackendHost,
    organization: string,
  ): Promise<Organization> {
    const token = given ? { text: given, source: 'the argument "token"' } : await hosts.token(host);
    if (!token)
      throw new Error(`there is no token for ${host}. Run \`tufa login ${host}\`, or set a TF_TOKEN_ variable`);
    const base = await hosts.serviceUrl(host, API_SERVICES);
    if (!base) throw new Error(`the host ${host} does not offer the API of HCP Terraform`);
    const api = new HcpApi(base, token, settings.surroundings);
    try {
      const entitlements = await api.get(`organizations/${encodeURIComponent(organization)}/entitlement-set`);
      if (!entitlements) throw new Error(`${host} has no organization "${organization}" that the token may see`);
      const canRunRemotely =
        attributeOf(entitlements, "operations") === true && !settings.variable("TF_FORCE_LOCAL_BACKEND");
      return new Organization(api, host, organization, canRunRemotely);
    } catch (cause) {
      await api.close();
      throw cause;
    }
  }

  private constructor(
    readonly api: HcpApi,
    readonly host: string,
    readonly name: string,
    /** If not, every workspace runs locally, whatever its mode. */
    readonly canRunRemotely: boolean,
  ) {
    this.route = `organizations/${encodeURIComponent(name)}`;
  }

  workspace(name: string): Promise<unknown> {
    return this.api.get(this.workspaceRoute(name));
  }

  async namesWithPrefix(prefix: string): Promise<string[]> {
    return (await this.names({ "search[name]": prefix })).filter((name) => name.startsWith(prefix));
  }

  async namesOfMembers({ tags = [], bindings = [], project }: Membership): Promise<string[]> {
    const filters: Record<string, string> = tags.length > 0 ? { "search[tags]": tags.join(",") } : {};
    for (const [index, [key, value]] of bindings.entries()) {
      filters[`filter[tagged][${index}][key]`] = key;
      filters[`filter[tagged][${index}][value]`] = value;
    }
    const projectId = project && (await this.projectId(project));
    return this.names({ ...filters, ...(projectId && { "filter[project][id]": projectId }) });
  }

  /** As they are shown: `name`, or `key=value`. A workspace also has the tags with values that its project has. */
  async missingTags(workspace: unknown, { tags = [], bindings = [] }: Membership): Promise<string[]> {
    const bound =
      bindings.length > 0 ? await this.api.list(`workspaces/${idOf(workspace)}/effective-tag-bindings`, {}) : [];
    const present = [
      ...stringsMember(member(workspace, "attributes"), "tag-names"),
      ...bound.map((each) => `${attributeOf(each, "key")}=${attributeOf(each, "value") ?? ""}`),
    ];
    return [...tags, ...bindings.map((binding) => binding.join("="))].filter((tag) => !present.includes(tag));
  }

  /** Creates the workspace, to run locally, or gives the one that exists the tags that it lacks. */
  async ensure(name: string, membership: Membership): Promise<unknown> {
    const { tags = [], bindings = [], project } = membership;
    const tagged = { data: tags.map((tag) => ({ type: "tags", attributes: { name: tag } })) };
    const bound = { data: bindings.map(([key, value]) => ({ type: "tag-bindings", attributes: { key, value } })) };
    const existing = await this.workspace(name);
    if (existing) {
      if ((await this.missingTags(existing, membership)).length === 0) return existing;
      const route = `workspaces/${idOf(existing)}`;
      if (tags.length > 0) successful(await this.api.post(`${route}/relationships/tags`, tagged));
      else await this.api.patch(`${route}/tag-bindings`, bound);
      return existing;
    }
    const projectId = project && ((await this.projectId(project)) ?? (await this.createProject(project)));
    const relationships = {
      ...(tags.length > 0 && { tags: tagged }),
      ...(bindings.length > 0 && { "tag-bindings": bound }),
      ...(projectId && { project: { data: { type: "projects", id: projectId } } }),
    };
    const data = { type: "workspaces", attributes: { name, "execution-mode": "local" }, relationships };
    const answer = await this.api.post(`${this.route}/workspaces`, { data });
    if (answer.status === 404) throw new Error(`the token may neither see nor create the workspace "${name}"`);
    return dataIn(answer);
  }

  delete(name: string): Promise<void> {
    return this.api.delete(this.workspaceRoute(name));
  }

  private workspaceRoute(name: string): string {
    return `${this.route}/workspaces/${encodeURIComponent(name)}`;
  }

  private async names(filters: Readonly<Record<string, string>>): Promise<string[]> {
    const workspaces = await this.api.list(`${this.route}/workspaces`, filters);
    return workspaces.map((workspace) => String(attributeOf(workspace, "name")));
  }

  private async projectId(name: string): Promise<string | undefined> {
    const projects = await this.api.list(`${this.route}/projects`, { "filter[names]": name });
    const project = projects.find((each) => attributeOf(each, "name") === name);
    return project === undefined ? undefined : idOf(project);
  }

  private async createProject(name: string): Promise<string> {
    return idOf(
      dataIn(await this.api.post(`${this.route}/projects`, { data: { type: "projects", attributes: { name } } })),
    );
  }
}

export function idOf(resource: unknown): string {
  return requiredString(resource, "id", ANSWER);
}
