import { createHash } from "node:crypto";
import { link, mkdir, readdir, writeFile } from "node:fs/promises";
import path from "node:path";
import { unzipSync } from "fflate";
import { cachedFolder } from "./cache.ts";
import { condaPrefix, hasMicromamba, MissingProgram } from "./programs.ts";

/** The first of each type is the default. All speak protocol 5, except restapi, which speaks 6. */
const PINS = [
  "hashicorp/archive/2.8.0",
  "hashicorp/cloudinit/2.4.0",
  "hashicorp/external/2.4.0",
  "hashicorp/http/3.6.0",
  "hashicorp/local/2.9.0",
  "hashicorp/null/3.3.0",
  "hashicorp/random/3.9.0",
  "hashicorp/random/3.7.2",
  "hashicorp/time/0.14.0",
  "hashicorp/tls/4.3.0",
  "mastercard/restapi/3.0.0",
];
const HOSTS = ["registry.opentofu.org", "registry.terraform.io"];
/** Where providers come from on a machine without micromamba. */
const REGISTRY = process.env.TUFA_TEST_REGISTRY || `https://${HOSTS[0]}`;
export const PLATFORM = `${process.platform}_${process.arch === "x64" ? "amd64" : process.arch}`;

/** Failures too, so that a machine without a network does not wait for it in every test. */
const mirrors = new Map<string, Promise<string>>();

const sha256 = (data: string | Uint8Array): string => createHash("sha256").update(data).digest("hex");

async function download(url: string | URL): Promise<Response> {
  const response = await fetch(url).catch((cause) => {
    throw new MissingProgram("providers (from micromamba or their registry)", cause);
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}

/** Unpacks a provider, such as `hashicorp/null/3.3.0`, from a provider registry into a folder. */
export async function downloadProvider(registry: string, pin: string, folder: string): Promise<void> {
  const answer = await download(`${registry}/v1/providers/${pin}/download/${PLATFORM.replace("_", "/")}`);
  const release = (await answer.json()) as { download_url: string; shasum: string };
  const archive = await download(new URL(release.download_url, answer.url));
  const bytes = new Uint8Array(await archive.arrayBuffer());
  if (sha256(bytes) !== release.shasum) throw new Error(`The download of ${pin} does not match its checksum.`);
  await mkdir(folder, { recursive: true });
  for (const [name, content] of Object.entries(unzipSync(bytes))) {
    if (/^terraform-provider-[^/]+$/.test(name)) await writeFile(path.join(folder, name), content, { mode: 0o755 });
  }
}

/** The provider's executable, alone in its folder. */
async function obtain(pin: string): Promise<string> {
  const [, type, version] = pin.split("/");
  const folder = hasMicromamba
    ? path.join(await condaPrefix(`terraform-provider-${type}=${version}`), "plugins")
    : await cachedFolder(pin.replaceAll("/", "-"), (target) => downloadProvider(REGISTRY, pin, target));
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const executable = entries.find((entry) => entry.isFile() && entry.name.startsWith("terraform-provider-"));
  if (!executable) throw new Error(`${folder} holds no provider.`);
  return path.join(executable.parentPath, executable.name);
}

async function fillMirror(folder: string, pins: readonly string[]): Promise<void> {
  const mirror = path.join(folder, "mirror");
  for (const pin of pins) {
    const executable = await obtain(pin);
    for (const host of HOSTS) {
      const target = path.join(mirror, host, pin, PLATFORM);
      await mkdir(target, { recursive: true });
      await link(executable, path.join(target, path.basename(executable)));
    }
  }
  const configuration = `provider_installation {\n  filesystem_mirror {\n    path = ${JSON.stringify(mirror)}\n  }\n}\n`;
  await writeFile(path.join(folder, "cli.tfrc"), configuration);
}

/** A filesystem mirror of the pinned providers and any others, and a CLI configuration that names it and nothing else. */
export async function providerMirror(others: readonly string[] = []): Promise<{ mirror: string; cliConfig: string }> {
  const pins = [...PINS, ...others];
  const name = `providers-${sha256(pins.join()).slice(0, 8)}`;
  const filling = mirrors.get(name) ?? cachedFolder(name, (target) => fillMirror(target, pins));
  mirrors.set(name, filling);
  const folder = await filling;
  return { mirror: path.join(folder, "mirror"), cliConfig: path.join(folder, "cli.tfrc") };
}

/** The unpacked package of a pinned provider: `providerDirectory("random", "3.7.2")`. */
export async function providerDirectory(type: string, version = ""): Promise<string> {
  const pin = PINS.find((candidate) => candidate.includes(`/${type}/${version}`));
  if (!pin) throw new Error(`The provider ${type} ${version} is not pinned.`);
  return path.join((await providerMirror()).mirror, "registry.opentofu.org", pin, PLATFORM);
}
