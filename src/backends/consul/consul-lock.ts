import { Outage } from "../../net/outage.ts";
import { checkLockId, LockBroken, LockHeld, type LockInfo, parseLockInfo, type StateLock } from "../lock.ts";
import { below, type ConsulApi } from "./consul-api.ts";

/** Marks a key as a lock for Consul's client libraries. */
const LOCK_FLAGS = "3304740253564472344";
const SESSION = { Name: "Consul API Lock", TTL: "15s", LockDelay: "5s" };
const RENEWAL_MS = 5000;

/** A session on a key beside the state, renewed for as long as it is held. */
export class ConsulLock implements StateLock {
  private readonly key: string;
  private readonly infoKey: string;
  /** Made for an attempt to lock whose outcome is not known. */
  private pendingSession: string | undefined;
  private held: { session: string; info: LockInfo; renewal: NodeJS.Timeout } | undefined;

  constructor(
    private readonly api: ConsulApi,
    private readonly path: string,
  ) {
    this.key = below(path, ".lock");
    this.infoKey = below(path, ".lockinfo");
  }

  get heldId(): string | undefined {
    return this.held?.session;
  }

  /** The operations that make a transaction depend on still holding the lock. */
  conditions(): object[] {
    return this.held ? [{ Verb: "check-session", Key: this.key, Session: this.held.session }] : [];
  }

  async acquire(info: LockInfo): Promise<void> {
    this.pendingSession ??= await this.api.createSession(SESSION);
    const session = this.pendingSession;
    if (!(await this.api.put(this.key, "", { acquire: session, flags: LOCK_FLAGS }))) {
      this.pendingSession = undefined;
      await this.api.actOnSession("destroy", session);
      throw new LockHeld((await this.holder()) ?? {});
    }
    // The id is the session's, since that is what `force-unlock` ends.
    const described = { ...info, ID: session, Info: `consul session: ${session}`, Path: this.path };
    await this.api.put(this.infoKey, JSON.stringify(described));
    this.pendingSession = undefined;
    clearInterval(this.held?.renewal);
    // A session that cannot be renewed shows at the next write.
    const renew = (): Promise<void> => this.api.actOnSession("renew", session).catch(() => undefined);
    this.held = { session, info, renewal: setInterval(renew, RENEWAL_MS).unref() };
  }

  /** After an outage that outlasted the session. Consul keeps the key unavailable for a few seconds. */
  async regain(): Promise<void> {
    if (!this.held) return;
    // The description outlives a session, but neither `force-unlock` nor another run's turn.
    const { ID } = parseLockInfo((await this.api.get(this.infoKey))?.value.toString());
    if (!ID || (ID !== this.held.session && ID !== this.pendingSession)) throw new LockBroken();
    await this.acquire(this.held.info).catch((cause) => {
      throw cause instanceof LockHeld ? new Outage("the lock was lost, and cannot be taken again") : cause;
    });
  }

  async release(): Promise<void> {
    if (!this.held) return;
    const { session, renewal } = this.held;
    clearInterval(renewal);
    const removals = [this.infoKey, this.key].map((Key) => ({ Verb: "delete", Key }));
    await this.api.transact([...this.conditions(), ...removals]);
    await this.api.actOnSession("destroy", session);
    this.held = undefined;
  }

  async breakOpen(id: string): Promise<void> {
    checkLockId(await this.holder(), id);
    // Deleting the key first spares the next run the delay that follows a session's end.
    await this.api.delete(this.key);
    await this.api.delete(this.infoKey);
    await this.api.actOnSession("destroy", id);
  }

  private async holder(): Promise<Partial<LockInfo> | undefined> {
    const [info, lock] = [await this.api.get(this.infoKey), await this.api.get(this.key)];
    if (!info && !lock?.session) return undefined;
    return { ...parseLockInfo(info?.value.toString()), ...(lock?.session && { ID: lock.session }) };
  }
}
