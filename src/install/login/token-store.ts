import { normalizeHostname } from "../../addresses/hostname.ts";
import { replaceFile } from "../../backends/local/files.ts";
import { entriesOf, member, tryParseJson } from "../../support/untrusted-json.ts";
import { credentialsFile } from "../cli-config/locations.ts";
import { credentialsHelperOf } from "../credentials-helper.ts";
import { readOptionalText } from "../files.ts";
import type { Installation } from "../installation.ts";

/** Where `login` keeps one host's token. */
export interface TokenStore {
  /** Continues "in". */
  readonly place: string;
  save(token: string): Promise<void>;
  /** False if there is known to have been none. */
  forget(): Promise<boolean>;
}

/** The credentials helper, unless there is none or the credentials file has the host already. */
export function tokenStoreOf({ cli, env }: Installation, host: string): TokenStore {
  const file = credentialsFile(env);
  const current = cli.tokenFiles.get(host);
  if (current && current !== file) throw new Error(`its token is written by hand in ${current}. Remove it there first`);
  const helper = current ? undefined : credentialsHelperOf(cli, env);
  if (helper) {
    return {
      place: `the credentials helper "${helper.name}"`,
      save: async (token) => void (await helper.run("store", host, JSON.stringify({ token }))),
      forget: () => helper.run("forget", host).then(() => true),
    };
  }
  return {
    place: `${file}, as plain text`,
    save: async (token) => void (await rewrite(file, host, token)),
    forget: () => rewrite(file, host),
  };
}

/** Keeps all else that the file holds. Resolves to whether it changed. */
async function rewrite(file: string, host: string, token?: string): Promise<boolean> {
  const document = tryParseJson(readOptionalText(file)?.trim() || "{}");
  if (document === undefined) throw new Error(`${file} is not JSON`);
  const before = entriesOf(member(document, "credentials"));
  const others = before.filter(([name]) => normalizeHostname(name) !== host);
  if (!token && others.length === before.length) return false;
  const credentials = { ...Object.fromEntries(others), ...(token && { [host]: { token } }) };
  await replaceFile(file, `${JSON.stringify({ ...Object.fromEntries(entriesOf(document)), credentials }, null, 2)}\n`);
  return true;
}
