import { readFile } from "node:fs/promises";
import path from "node:path";
import ssh2, { type BaseAgent, type ParsedKey } from "ssh2";
import { readPublicLine } from "./keys.ts";
import type { Agent } from "./settings.ts";

/** The public key in a key file or in the .pub file beside it. */
async function publicKeyAt(file: string): Promise<Buffer | undefined> {
  for (const name of [file, `${file}.pub`]) {
    const text = await readFile(name, "utf8").catch(() => "");
    const key = ssh2.utils.parseKey(text);
    const blob = key instanceof Error ? readPublicLine(text)?.blob : key.getPublicSSH();
    if (blob) return blob;
  }
  return undefined;
}

/** The agent, with the preferred identity offered first: servers give up after a few wrong keys. */
export async function openAgent({ address, identity }: Agent, dir: string): Promise<BaseAgent> {
  const agent = ssh2.createAgent(address) as BaseAgent<ParsedKey>;
  if (identity === undefined) return agent;
  const blob = await publicKeyAt(path.resolve(dir, identity));
  const rank = (key: ParsedKey): number => {
    if (blob?.equals(key.getPublicSSH()) || key.comment === identity) return 0;
    return key.comment.endsWith(identity) ? 1 : 2;
  };
  const list = agent.getIdentities.bind(agent);
  agent.getIdentities = (done) =>
    list((cause, keys) =>
      done(
        cause,
        (keys as ParsedKey[] | undefined)?.toSorted((a, b) => rank(a) - rank(b)),
      ),
    );
  return agent;
}
