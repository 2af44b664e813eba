import path from "node:path";
import type { Dialect } from "../addresses/dialect.ts";
import type { Report } from "../diagnostics/diagnostic.ts";
import type { LateDeclarations } from "../loader/late-declarations.ts";
import type { UserCode } from "../loader/load.ts";
import type { Environment } from "../support/environment.ts";
import type { PlainObject } from "../values/plain.ts";
import type { Session } from "./session.ts";

export type { Environment };

/** A question for the user. */
export interface Question {
  readonly title: string;
  readonly description: string;
  readonly secret?: boolean;
}

/** Everything that a use case may know about its surroundings. */
export interface Context {
  /** The root module's folder, absolute. */
  readonly dir: string;
  /** Where the user stood before `-chdir`; the value of `path.cwd`. */
  readonly originalDir: string;
  readonly env: Environment;
  readonly session: Session;
  /** Overrides TF_WORKSPACE and the selected workspace. */
  readonly workspaceName?: string;
  /** Set once a command has asked the state, in place of what the folder's files say. */
  readonly dialect?: Dialect;
  /** Arguments to add to the backend block. With them, what `init` remembers of a backend is neither read nor written. */
  readonly backendConfig?: PlainObject;
  /** What `defineModule` gave, to be the root module in place of the folder's files. */
  readonly inlineModule?: object;
  /** Asks for a graceful stop. */
  readonly signal: AbortSignal;
  /** Receives warnings. Errors are thrown. */
  readonly report: Report;
  /** Is given the user's own code as it loads, to trace an error that it throws where nothing can catch it. */
  readonly onUserCode?: (code: UserCode) => void;
  /** Collects what a program declares after its `run`. Whoever gives it fails the command or call by it. */
  readonly lateDeclarations?: LateDeclarations;
  /** Is told that the command has begun to wait for the state lock, and who holds it if the backend says. */
  readonly onLockWait?: (holder: string | undefined) => void;
  /** Is told, now and then, what the command is waiting for when the backend is slow to answer. */
  readonly onStateWait?: (notice: string) => void;
  /** No outage of a backend is waited out, because the command can do without its answer. */
  readonly triesOnce?: boolean;
  /** Is given a line for each request to a backend or a registry, which holds no secret. */
  readonly onRequest?: (line: string) => void;
  /** Absent when there is nobody to ask. */
  readonly ask?: (question: Question) => Promise<string>;
}

/** `.terraform`, or wherever TF_DATA_DIR puts it. */
export function dataDir(context: Context): string {
  return path.resolve(context.dir, context.env.TF_DATA_DIR || ".terraform");
}
