import type { Dialect } from "../addresses/dialect.ts";
import type { ModuleConfig } from "../config/declarations.ts";
import type { ReadFolder } from "../config/reader.ts";
import { Secrets } from "../secrets/secrets.ts";
import { cached } from "../support/memoize.ts";

interface Closable {
  close(): Promise<void>;
}

/**
 * Owns what one command or library call has read and started, in however many root modules. A use case hands over
 * what it opens and closes none of it. support/memoize.ts has the rules for caches.
 */
export class Session {
  private readonly folders = new Map<string, ReturnType<ReadFolder>>();
  private readonly files = new Map<string, Uint8Array>();
  private readonly programs = new Map<string, Promise<ModuleConfig>>();
  /** Each with its closing, once that has begun. */
  private readonly owned = new Map<Closable, Promise<unknown> | undefined>();

  /** Whoever shows the session's results needs `secrets` for longer than the session lasts. */
  constructor(readonly secrets = new Secrets()) {}

  /** A command loads its configuration more than once, and must find the same files each time. */
  folder(rootDir: string, dir: string, dialect: Dialect, read: ReadFolder): ReturnType<ReadFolder> {
    return cached(this.folders, `${rootDir}\0${dir}\0${dialect.name}`, () => read(dir));
  }

  /** A variable file may be a pipe, which can be read only once. */
  file(rootDir: string, name: string, read: () => Uint8Array): Uint8Array {
    return cached(this.files, `${rootDir}\0${name}`, read);
  }

  /** A user's program is compiled and loaded only once, unless `init` finds that it took the wrong dialect for it. */
  program(rootDir: string, dir: string, load: () => Promise<ModuleConfig>, dialect?: Dialect): Promise<ModuleConfig> {
    return cached(this.programs, `${rootDir}\0${dir}\0${dialect?.name}`, load);
  }

  own<T extends Closable>(resource: T): T {
    this.owned.set(resource, undefined);
    return resource;
  }

  /** Says that nothing needs it any more, so that it can close while other work goes on. */
  release(resource: Closable): void {
    this.owned.set(resource, this.owned.get(resource) ?? Promise.allSettled([resource.close()]));
  }

  async close(): Promise<void> {
    for (const resource of this.owned.keys()) this.release(resource);
    await Promise.all(this.owned.values());
  }
}

export function withSession<T>(secrets: Secrets, use: (session: Session) => Promise<T>): Promise<T> {
  const session = new Session(secrets);
  return use(session).finally(() => session.close());
}
