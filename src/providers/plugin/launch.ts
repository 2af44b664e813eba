import { mkdtempSync, statSync } from "node:fs";
import { tmpdir, totalmem } from "node:os";
import path from "node:path";
import type { InstanceAddress } from "../../addresses/resource.ts";
import { fail, messageOf } from "../../diagnostics/diagnostic.ts";
import type { Environment } from "../../support/environment.ts";
import { within } from "../../support/within.ts";
import type { Value } from "../../values/value.ts";
import type { BlockSchema } from "../schema.ts";
import { type ClientCertificate, createClientCertificate } from "./certificate.ts";
import { Child } from "./child.ts";
import { type Endpoint, parseHandshake } from "./endpoint.ts";
import { executableStem, findExecutable } from "./executable.ts";
import { type Censor, logLevel, ProviderOutput } from "./output.ts";

const MAGIC_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const DEFAULT_START_SECONDS = 60;
const SMALL_PROGRAM_BYTES = 64 << 20;
const MAX_HANDSHAKE = 16_384;
/** A socket's whole path may have about 100 bytes. Beyond that, a provider exits without a word. */
const MAX_SOCKET_PARENT = 60;
/** Each part of the SDK prepares its traces unless its own level is set, whatever the level of the whole. */
const SDK_LOGS_OFF = {
  TF_LOG_SDK: "off",
  TF_LOG_SDK_FRAMEWORK: "off",
  TF_LOG_SDK_HELPER_SCHEMA: "off",
  TF_LOG_SDK_MUX: "off",
  TF_LOG_SDK_PROTO: "off",
};

/** What keeps secrets out of all that a provider prints. */
export interface SecretsListener extends Censor {
  addDeclared(value: Value, block: BlockSchema): void;
  foresees(address: InstanceAddress): boolean;
  addForeseen(address: InstanceAddress, object: Value): void;
}

export interface LaunchOptions {
  /** Fully qualified: `registry.opentofu.org/hashicorp/aws`. */
  readonly source: string;
  /** The unpacked package. */
  readonly directory: string;
  readonly cwd: string;
  readonly env: Environment;
  readonly secrets?: SecretsListener;
}

/** A provider process that has said where it listens. */
export interface Launched {
  readonly endpoint: Endpoint;
  readonly child: Child;
  readonly output: ProviderOutput;
  readonly client?: ClientCertificate;
}

/** A unix socket is guarded by its folder. Anybody on the machine can reach a TCP port, so that takes mutual TLS. */
export async function launch(options: LaunchOptions, signal: AbortSignal): Promise<Launched> {
  const wantsTls = !options.env.TF_DISABLE_PLUGIN_TLS;
  if (process.platform !== "win32" || !wantsTls) {
    const plain = await launchWith(undefined, options, signal);
    if (!wantsTls || ("path" in plain.endpoint.address && !plain.endpoint.certificate)) return plain;
    await plain.child.close(0);
  }
  const secured = await launchWith(createClientCertificate(), options, signal);
  if (secured.endpoint.certificate) return secured;
  await secured.child.close(0);
  return failToStart(options, "it listens on TCP without TLS. Set TF_DISABLE_PLUGIN_TLS=1 to allow that.");
}

async function launchWith(
  client: ClientCertificate | undefined,
  options: LaunchOptions,
  signal: AbortSignal,
): Promise<Launched> {
  const output = new ProviderOutput(options.source, options.cwd, options.env, options.secrets);
  let child: Child | undefined;
  try {
    signal.throwIfAborted();
    const command = findExecutable(options.source, options.directory);
    if (command === undefined)
      throw new Error(`${options.directory} has no program named ${executableStem(options.source)}`);
    const scratch = makeSocketFolder();
    const env = { ...garbageCollection(command), ...providerEnvironment(options, scratch, client) };
    child = new Child({ command, cwd: options.cwd, env, scratch });
    child.stderr.on("data", output.sink());
    const endpoint = parseHandshake(await awaitHandshake(child, options.env, signal));
    child.stdout.on("data", output.sink());
    child.unref();
    return { endpoint, child, output, client };
  } catch (cause) {
    await child?.close(0);
    return failToStart(options, `${messageOf(cause)}.${output.describeTail()}`);
  }
}

function failToStart({ source }: LaunchOptions, reason: string): never {
  return fail("Provider failed to start", `The provider ${source} did not start: ${reason}`);
}

/** A new folder that only this user can enter, with a path short enough for a socket. */
export function makeSocketFolder(): string {
  const isShort = process.platform === "win32" || Buffer.byteLength(tmpdir()) <= MAX_SOCKET_PARENT;
  return mkdtempSync(path.join(isShort ? tmpdir() : "/tmp", "tufa-"));
}

/** Bounds on a provider's soft memory limit. Many keep a little of every call, which rare collections would multiply. */
const LEAST_MIB = 512;
const MOST_MIB = 800;

/** Fewer collections, for as long as memory is plentiful. A small program has a small heap, which may grow further. */
function garbageCollection(executable: string): Environment {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return {
    GOGC: statSync(executable).size < SMALL_PROGRAM_BYTES ? "600" : "400",
    GOMEMLIMIT: `${Math.min(MOST_MIB, Math.max(LEAST_MIB, Math.floor(memory / 4 / 2 ** 20)))}MiB`,
  };
}

function providerEnvironment(
  { source, env }: LaunchOptions,
  socketFolder: string,
  client?: ClientCertificate,
): Environment {
  const ownLog = `TF_LOG_PROVIDER_${path.posix.basename(source).toUpperCase().replaceAll("-", "_")}`;
  return {
    // Left alone, a provider formats a trace of every call, whether or not anybody reads it.
    ...(logLevel(env) === undefined && { ...SDK_LOGS_OFF, [ownLog]: "error" }),
    ...env,
    TF_PLUGIN_MAGIC_COOKIE: MAGIC_COOKIE,
    PLUGIN_PROTOCOL_VERSIONS: "5,6",
    PLUGIN_MIN_PORT: "10000",
    PLUGIN_MAX_PORT: "25000",
    PLUGIN_UNIX_SOCKET_DIR: socketFolder,
    PLUGIN_CLIENT_CERT: client?.cert,
  };
}

async function awaitHandshake(child: Child, env: Environment, signal: AbortSignal): Promise<string> {
  const seconds = Number(env.TUFA_PROVIDER_START_TIMEOUT) || DEFAULT_START_SECONDS;
  let onAbort = (): void => undefined;
  const firstLine = new Promise<string>((resolve, reject) => {
    let text = "";
    child.stdout.on("data", function collect(chunk: Buffer) {
      text += chunk.toString();
      if (!text.includes("\n") && text.length < MAX_HANDSHAKE) return;
      child.stdout.off("data", collect);
      resolve(text.split("\n", 1).join());
    });
    const awaitOutput = async (ending: string): Promise<void> => {
      await child.ending(500);
      reject(new Error(`it ${ending} before its handshake`));
    };
    child.ended.then(awaitOutput);
    onAbort = () => reject(new Error("the run was interrupted"));
    signal.addEventListener("abort", onAbort);
  });
  const line = await within(seconds * 1000, firstLine).finally(() => signal.removeEventListener("abort", onAbort));
  if (line === undefined) throw new Error(`it gave no handshake within ${seconds} s (TUFA_PROVIDER_START_TIMEOUT)`);
  return line;
}
