import { md5, unexpected } from "../../net/http-client.ts";
import { ANSWER, successful } from "../../net/json.ts";
import { Outage } from "../../net/outage.ts";
import type { StateOutput } from "../../state/state.ts";
import { member, requiredString, tryParseJson } from "../../support/untrusted-json.ts";
import { toJson, typeToJson } from "../../values/json.ts";
import { RawJson, stringifyJson } from "../../values/json-text.ts";
import type { StateStore, StateVersion } from "../backend.ts";
import { checkLockId, LockHeld, type LockInfo, LockMismatch, type StateLock } from "../lock.ts";
import { attributeOf } from "./api.ts";
import { idOf, type Membership, type Organization } from "./organization.ts";

/** A workspace's state versions and its lock. One that does not exist is created when it is first locked. */
export class WorkspaceStore implements StateStore, StateLock {
  readonly location: string;
  readonly lock: StateLock = this;
  /** The host knows no lock IDs, so the workspace's full name stands for one. */
  readonly heldId: string;
  readonly runRefusal: string | undefined;
  private runId = "";
  /** Of the state that was last read or written. */
  private latest: { readonly lineage: unknown; readonly serial: number } | undefined;

  static async open(organization: Organization, name: string, membership: Membership = {}): Promise<WorkspaceStore> {
    const workspace = await organization.workspace(name);
    const missingTags = workspace ? await organization.missingTags(workspace, membership) : [];
    return new WorkspaceStore(organization, name, membership, workspace, missingTags);
  }

  private constructor(
    private readonly organization: Organization,
    private readonly name: string,
    private readonly membership: Membership,
    private workspace: unknown,
    missingTags: readonly string[],
  ) {
    this.heldId = `${organization.name}/${name}`;
    this.location = `${organization.host}/${this.heldId}`;
    this.runRefusal = workspace === undefined ? undefined : this.refusalOf(workspace, missingTags.join(", "));
  }

  private refusalOf(workspace: unknown, lacking: string): string | undefined {
    if (lacking) {
      return `The workspace ${this.location} lacks the tags ${lacking}, so it may belong to another configuration. If it is the right one, \`tufa workspace new ${this.name}\` adds them.`;
    }
    const mode = attributeOf(workspace, "execution-mode") ?? "local";
    if (mode === "local" || !this.organization.canRunRemotely) return undefined;
    return `The workspace ${this.location} has the execution mode "${mode}", and Tufa runs only on this machine. In the workspace's general settings, set the mode to Local. Its variables then no longer apply, so give them and the providers' credentials here.`;
  }

  async read(): Promise<Uint8Array | undefined> {
    if (!this.workspace) return undefined;
    const { api } = this.organization;
    const version = await api.get(`workspaces/${idOf(this.workspace)}/current-state-version`);
    if (!version) {
      const isHidden = member(member(member(this.workspace, "relationships"), "current-state-version"), "data");
      if (isHidden) throw new Error("the workspace has a state, but the token may not read it");
      return undefined;
    }
    const data = await api.download(requiredString(member(version, "attributes"), "hosted-state-download-url", ANSWER));
    const lineage = member(tryParseJson(data.toString()), "lineage");
    this.latest = { lineage, serial: Number(attributeOf(version, "serial")) };
    return data;
  }

  async write(data: Uint8Array, { lineage, serial, outputs }: StateVersion): Promise<void> {
    const { latest } = this;
    const attributes = {
      lineage,
      serial,
      md5: md5(data, "hex"),
      state: Buffer.from(data).toString("base64"),
      "json-state-outputs": outputs && Buffer.from(outputsText(outputs)).toString("base64"),
      // Only a forced push or a migration goes back on what it has read.
      force: latest !== undefined && (latest.lineage !== lineage || latest.serial >= serial),
    };
    const route = `${await this.route()}/state-versions`;
    successful(await this.organization.api.post(route, { data: { type: "state-versions", attributes } }));
    this.latest = { lineage, serial };
  }

  async acquire({ ID, Who, Operation }: LockInfo): Promise<void> {
    this.runId = ID;
    const reason = `Locked by Tufa for ${Who}: ${Operation} ${ID}`;
    const answer = await this.organization.api.post(`${await this.route()}/actions/lock`, { reason });
    if (answer.status !== 409) return void successful(answer);
    const holder = await this.holder();
    if (!holder?.Info?.includes(ID)) throw new LockHeld(holder ?? {});
  }

  /** To the host, all runs with one token are one holder. Only the reason tells them apart, where it is shown. */
  async isHeld(): Promise<boolean> {
    const holder = await this.holder();
    return holder !== undefined && (holder.Info?.includes(this.runId) ?? true);
  }

  async release(): Promise<void> {
    if (!(await this.isHeld())) throw new LockMismatch("this run no longer holds the lock");
    await this.unlock("unlock");
  }

  async breakOpen(id: string): Promise<void> {
    checkLockId(await this.holder(), id);
    await this.unlock("force-unlock");
  }

  private async unlock(action: string): Promise<void> {
    const answer = await this.organization.api.post(`${await this.route()}/actions/${action}`);
    if (answer.status >= 400 && answer.body.includes("still pending")) throw new Outage(unexpected(answer).message);
    successful(answer);
  }

  private async holder(): Promise<Partial<LockInfo> | undefined> {
    const workspace = await this.organization.workspace(this.name);
    if (attributeOf(workspace, "locked") !== true) return undefined;
    const reason = attributeOf(workspace, "locked-reason");
    return { ID: this.heldId, Path: this.location, Info: reason ? String(reason) : undefined };
  }

  private async route(): Promise<string> {
    this.workspace ??= await this.organization.ensure(this.name, this.membership);
    return `workspaces/${idOf(this.workspace)}`;
  }
}

/** What the host shows as the workspace's outputs, and serves to `tofu output` and other workspaces. */
function outputsText(outputs: ReadonlyMap<string, StateOutput>): string {
  const entries = [...outputs].map(([name, { value, sensitive }]) => {
    const described = { sensitive, value: new RawJson(toJson(value, value.type)), type: typeToJson(value.type) };
    return [name, described] as const;
  });
  return stringifyJson(new Map(entries));
}
