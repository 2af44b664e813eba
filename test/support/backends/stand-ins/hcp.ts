import { createHash } from "node:crypto";
import { zipSync } from "fflate";
import type { Answer, Request } from "./stand-in.ts";

export const HCP = { hostname: "hcp.example.test", organization: "acme" };
/** Where states are uploaded and downloaded, by addresses that are their own authorization. */
const ARCHIVE = "archive.example.test";
/** Small, so that clients have to follow pages. */
const PAGE_SIZE = 2;

interface StateVersion {
  readonly id: string;
  readonly serial: number;
  readonly lineage?: string;
  readonly md5: string;
  readonly outputs: Record<string, { value: unknown; type: unknown; sensitive: boolean }>;
  data?: Buffer;
}

export interface Workspace {
  readonly id: string;
  readonly name: string;
  mode: string;
  tags: string[];
  readonly bindings: Map<string, string>;
  project?: string;
  lock?: { user: string; reason: string };
  readonly versions: StateVersion[];
}

function document(data: unknown, status = 200, more = {}): Answer {
  return { status, headers: { "content-type": "application/vnd.api+json" }, json: { data, ...more } };
}

function failure(status: number, detail: string): Answer {
  return { status, json: { errors: [{ status: `${status}`, title: "error", detail }] } };
}

const NOT_FOUND = failure(404, "not found");

function workspaceResource(workspace: Workspace) {
  const { id, name, mode, tags, lock } = workspace;
  const version = current(workspace);
  const relationships = {
    "current-state-version": { data: version ? { type: "state-versions", id: version.id } : null },
  };
  const attributes = {
    name,
    "execution-mode": mode,
    "tag-names": tags,
    "terraform-version": "latest",
    permissions: {},
  };
  return {
    type: "workspaces",
    id,
    relationships,
    attributes: { ...attributes, locked: Boolean(lock), "locked-reason": lock?.reason },
  };
}

function versionResource({ id, serial }: StateVersion) {
  const url = `https://${ARCHIVE}/${id}`;
  const uploads = { "hosted-state-upload-url": url, "hosted-json-state-upload-url": `${url}/json` };
  const download = `https://${HCP.hostname}/api/state-versions/${id}/hosted_state`;
  return { type: "state-versions", id, attributes: { serial, "hosted-state-download-url": download, ...uploads } };
}

const current = (workspace: Workspace) => workspace.versions.findLast((version) => version.data);

/** The part of the HCP Terraform API that keeps state. A token is "token-of-" and a user's name. */
export class HcpTerraform {
  readonly workspaces = new Map<string, Workspace>();
  readonly projects: string[] = [];
  /** The execution mode of a new workspace that asks for none. */
  defaultMode = "local";
  discovery: object = {
    "tfe.v2": "/api/v2/",
    "tfe.v2.1": "/api/v2/",
    "state.v2": "/api/v2/",
    "modules.v1": "/api/modules/",
  };
  private ids = 0;

  readonly services = {
    [HCP.hostname]: (request: Request) => this.api(request),
    [ARCHIVE]: (request: Request) => this.archive(request),
  };

  add(name: string, more: Partial<Workspace> = {}): Workspace {
    const workspace = {
      id: `ws-${++this.ids}`,
      name,
      mode: this.defaultMode,
      tags: [],
      bindings: new Map(),
      versions: [],
      ...more,
    };
    this.workspaces.set(name, workspace);
    return workspace;
  }

  private version(id: string): StateVersion | undefined {
    return [...this.workspaces.values()].flatMap(({ versions }) => versions).find((version) => version.id === id);
  }

  private archive({ method, url, body }: Request): Answer {
    const [, id, isJson] = url.pathname.split("/");
    if (id === "module.zip")
      return { body: Buffer.from(zipSync({ "main.tf": Buffer.from('output "from" { value = "registry" }') })) };
    const version = this.version(id);
    if (!version || isJson) return { status: version ? 200 : 404 };
    if (method === "GET") return { body: version.data };
    if (createHash("md5").update(body).digest("hex") !== version.md5) return { status: 422 };
    version.data = body;
    return {};
  }

  private api(request: Request): Answer {
    const { url, headers } = request;
    if (url.pathname === "/.well-known/terraform.json") return { json: this.discovery };
    const user = /^Bearer token-of-(\w+)$/.exec(headers.authorization ?? "")?.[1];
    if (!user) return failure(401, "unauthorized");
    if (request.body.length > 0 && headers["content-type"] !== "application/vnd.api+json") return { status: 415 };
    const [kind, id, ...rest] = url.pathname.replace(/^\/api\/(v2\/)?/, "").split("/");
    if (kind === "modules") return this.registry(rest);
    if (kind === "ping") return { status: 204, headers: { "tfp-api-version": "2.6" } };
    if (kind === "account") return document({ type: "users", id: user, attributes: { username: user } });
    if (kind === "organizations") return id === HCP.organization ? this.inOrganization(request, rest) : NOT_FOUND;
    if (kind === "state-versions") {
      const version = this.version(id);
      if (!version) return NOT_FOUND;
      if (rest.length === 0) return document(versionResource(version));
      return { status: 307, headers: { location: `https://${ARCHIVE}/${id}` } };
    }
    const workspace = [...this.workspaces.values()].find((each) => each.id === id);
    return workspace ? this.inWorkspace(request, workspace, rest.join("/"), user) : NOT_FOUND;
  }

  /** Every module has one version, whose archive has an output. */
  private registry(steps: string[]): Answer {
    if (steps.at(-1) === "versions") return { json: { modules: [{ versions: [{ version: "1.0.0" }] }] } };
    return { status: 204, headers: { "x-terraform-get": `https://${ARCHIVE}/module.zip` } };
  }

  private inOrganization({ method, url, body }: Request, [kind, name]: string[]): Answer {
    const data = body.length > 0 ? JSON.parse(body.toString()).data : undefined;
    if (kind === "entitlement-set")
      return document({ type: "entitlement-sets", id: "1", attributes: { operations: true } });
    if (kind === "projects") {
      const resource = (name: string) => ({ type: "projects", id: `prj-${name}`, attributes: { name } });
      if (data) this.projects.push(data.attributes.name);
      if (data) return document(resource(data.attributes.name), 201);
      const found = this.projects.filter((name) => name === url.searchParams.get("filter[names]"));
      return document(found.map(resource), 200, { meta: { pagination: { "current-page": 1, "total-pages": 1 } } });
    }
    if (!name) return data ? this.create(data) : this.list(url.searchParams);
    const workspace = this.workspaces.get(name);
    if (!workspace) return NOT_FOUND;
    if (method === "GET") return document(workspaceResource(workspace));
    this.workspaces.delete(name);
    return { status: 204 };
  }

  private create({ attributes, relationships = {} }): Answer {
    if (this.workspaces.has(attributes.name)) return failure(422, "Name has already been taken");
    const related = (name: string) => relationships[name]?.data?.map((item) => item.attributes) ?? [];
    const workspace = this.add(attributes.name, {
      mode: attributes["execution-mode"] ?? this.defaultMode,
      tags: related("tags").map(({ name }) => name),
      bindings: new Map(related("tag-bindings").map(({ key, value }) => [key, value])),
      project: relationships.project?.data?.id,
    });
    return document(workspaceResource(workspace), 201);
  }

  private list(query: URLSearchParams): Answer {
    const tags = query.get("search[tags]")?.split(",") ?? [];
    const bound = [...query]
      .filter(([name]) => /^filter\[tagged]\[\d+]\[key]$/.test(name))
      .map(([name, key]) => [key, query.get(name.replace("key", "value"))]);
    const found = [...this.workspaces.values()]
      .filter(({ bindings }) => bound.every(([key, value]) => bindings.get(key) === value))
      .filter(({ name }) => name.includes(query.get("search[name]") ?? ""))
      .filter((workspace) => tags.every((tag) => workspace.tags.includes(tag) || workspace.bindings.has(tag)))
      .filter(({ project }) => project === (query.get("filter[project][id]") ?? project));
    const [page, pages] = [Number(query.get("page[number]") ?? 1), Math.ceil(found.length / PAGE_SIZE)];
    const pagination = { "current-page": page, "next-page": page < pages ? page + 1 : null, "total-pages": pages };
    return document(found.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map(workspaceResource), 200, {
      meta: { pagination },
    });
  }

  private inWorkspace({ body }: Request, workspace: Workspace, route: string, user: string): Answer {
    const given = body.length > 0 ? JSON.parse(body.toString()) : undefined;
    const version = current(workspace);
    switch (route) {
      case "actions/lock":
        if (workspace.lock) return failure(409, "Unable to lock workspace. The workspace is already locked.");
        workspace.lock = { user, reason: given?.reason ?? given?.data?.attributes?.reason };
        break;
      case "actions/unlock":
      case "actions/force-unlock":
        if (!workspace.lock) return failure(409, "Unable to unlock workspace. The workspace is already unlocked.");
        if (route === "actions/unlock" && workspace.lock.user !== user) return failure(409, "It is locked by User");
        workspace.lock = undefined;
        break;
      case "relationships/tags":
        workspace.tags = [...new Set([...workspace.tags, ...given.data.map((tag) => tag.attributes.name)])];
        return { status: 204 };
      case "tag-bindings":
      case "effective-tag-bindings":
        for (const { attributes } of given?.data ?? []) workspace.bindings.set(attributes.key, attributes.value);
        return document(
          [...workspace.bindings].map(([key, value]) => ({ type: route, id: key, attributes: { key, value } })),
          200,
          { meta: { pagination: { "current-page": 1, "total-pages": 1 } } },
        );
      case "state-versions":
        return this.addVersion(workspace, given.data.attributes, user);
      case "current-state-version":
        return version ? document(versionResource(version)) : NOT_FOUND;
      case "current-state-version-outputs":
        return document(
          Object.entries(version?.outputs ?? {}).map(([name, { value, type }]) => ({
            type: "state-version-outputs",
            id: name,
            attributes: { name, value, "detailed-type": type },
          })),
          200,
          { meta: { pagination: { "current-page": 1, "total-pages": 1 } } },
        );
    }
    return document(workspaceResource(workspace));
  }

  private addVersion(workspace: Workspace, attributes, user: string): Answer {
    const { serial, lineage, md5, force, state } = attributes;
    if (workspace.lock?.user !== user) return failure(409, "The workspace must be locked by the user.");
    const last = current(workspace);
    if (
      last &&
      !force &&
      (last.lineage !== lineage || serial < last.serial || (serial === last.serial && md5 !== last.md5))
    ) {
      return failure(409, "The serial or the lineage conflicts with the current state.");
    }
    const data = state && Buffer.from(state, "base64");
    if (data && createHash("md5").update(data).digest("hex") !== md5) return failure(422, "The MD5 does not match.");
    const outputs = JSON.parse(Buffer.from(attributes["json-state-outputs"] ?? "e30=", "base64").toString()) ?? {};
    // Only the last is ever read, and they can be large.
    workspace.versions.splice(0, Infinity, ...(last ? [last] : []), {
      id: `sv-${++this.ids}`,
      serial,
      lineage,
      md5,
      outputs,
      data,
    });
    return document(versionResource(workspace.versions.at(-1)), 201);
  }
}
