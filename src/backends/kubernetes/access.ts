import type { Tls } from "../../net/connections.ts";

/** A program that prints credentials, by Kubernetes' ExecCredential protocol. */
export interface CredentialPlugin {
  readonly apiVersion: string;
  readonly command: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** What to tell it of the cluster, if it asks to be told. */
  readonly cluster?: object;
}

/** Where a cluster is, and how to sign in to it. */
export interface ClusterAccess {
  /** Where the credentials come from, for the log. */
  readonly source?: string;
  readonly server?: string;
  readonly proxy?: string;
  readonly tls?: Tls;
  readonly token?: string;
  /** Read again and again, since the token in it is replaced before it expires. */
  readonly tokenFile?: string;
  readonly username?: string;
  readonly password?: string;
  readonly plugin?: CredentialPlugin;
  /** The user to act as. */
  readonly impersonated?: string;
}
