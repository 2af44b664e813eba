import { normalizeHostname } from "../../addresses/hostname.ts";
import { ANSWER, successful } from "../../net/json.ts";
import { member, requiredString, stringsMember } from "../../support/untrusted-json.ts";
import type { Hosts } from "../backend.ts";
import type { Settings } from "../settings.ts";
import { API_SERVICES, attributeOf, DEFAULT_HOST, dataIn, HcpApi } from "./api.ts";

/** What the workspaces of a configuration have in common. */
export interface Membership {
  readonly tags?: readonly string[];
  readonly project?: string;
}

interface Names {
  readonly hostname: string | undefined;
  readonly organization: string;
}

/** An organization and its workspaces, by their names on the host. */
export class Organization {
  private readonly route: string;

  static async open(
    settings: Settings,
    hosts: Hosts,
    { hostname = DEFAULT_HOST, organization }: Names,
  ): Promise<Organization> {
    const host = normalizeHostname(hostname) ?? settings.invalid("hostname", "must be a host name, without a scheme");
    const given = settings.string("token");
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

  async namesOfMembers({ tags = [], project }: Membership): Promise<string[]> {
    const projectId = project && (await this.projectId(project));
    return this.names({ "search[tags]": tags.join(","), ...(projectId && { "filter[project][id]": projectId }) });
  }

  /** Creates the workspace, to run locally, or gives the one that exists the tags that it lacks. */
  async ensure(name: string, { tags = [], project }: Membership): Promise<unknown> {
    const tagged = { data: tags.map((tag) => ({ type: "tags", attributes: { name: tag } })) };
    const existing = await this.workspace(name);
    if (existing) {
      if (missingTags(existing, { tags }).length === 0) return existing;
      successful(await this.api.post(`workspaces/${idOf(existing)}/relationships/tags`, tagged));
      return existing;
    }
    const projectId = project && ((await this.projectId(project)) ?? (await this.createProject(project)));
    const relationships = {
      ...(tags.length > 0 && { tags: tagged }),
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

export function missingTags(workspace: unknown, { tags = [] }: Membership): string[] {
  const present = stringsMember(member(workspace, "attributes"), "tag-names");
  return tags.filter((tag) => !present.includes(tag));
}

export function idOf(resource: unknown): string {
  return requiredString(resource, "id", ANSWER);
}
