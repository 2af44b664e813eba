import { explaining } from "../backends/explain.ts";
import type { Settings } from "../backends/settings.ts";
import { runProgram } from "../support/run-program.ts";
import { member, requiredString, stringMember, tryParseJson } from "../support/untrusted-json.ts";
import { type Json, parseJson } from "../values/json-text.ts";
import type { KeyProviderType } from "./key-provider.ts";
import type { MethodType } from "./method.ts";

const PROTOCOL_VERSION = 1;
const TIMEOUT_MS = 60_000;
const OUTPUT = "its output";

/** Runs a program on some JSON text, and passes on the JSON text that it prints after its header line. */
type Exchange = <T>(input: string, read: (output: string) => T) => Promise<T>;

function programOf(settings: Settings, argument: string, magic: string): Exchange {
  const command = settings.strings(argument) ?? [];
  const program = command[0] || settings.invalid(argument, "must name a program");
  const { dir, env } = settings.surroundings;

  async function run(input: string): Promise<string> {
    const text = await runProgram(command, { dir, env, input, timeout: TIMEOUT_MS });
    const end = text.indexOf("\n");
    const header = tryParseJson(text.slice(0, end));
    if (member(header, "magic") !== magic || member(header, "version") !== PROTOCOL_VERSION) {
      throw new Error(`its first line must be ${JSON.stringify({ magic, version: PROTOCOL_VERSION })}`);
    }
    return text.slice(end);
  }
  return (input, read) => explaining("The external encryption program failed", program, run(input).then(read));
}

/** The `external` key provider. */
export const keyProviderType: KeyProviderType = {
  names: { stringLists: ["command"] },

  async build(settings) {
    const exchange = programOf(settings, "command", "OpenTofu-External-Key-Provider");
    const input = (data = "null"): string => `{"external_data":${data}}`;
    const keysIn = (output: string): unknown => member(tryParseJson(output), "keys");
    return {
      decryptsWithAnotherKey: true,
      create: () =>
        exchange(input(), (output) => ({
          key: Buffer.from(requiredString(keysIn(output), "encryption_key", OUTPUT), "base64"),
          facts: { external_data: externalDataIn(output) },
        })),
      recover: (facts) =>
        exchange(input(facts.text("external_data")), (output) => {
          const key = stringMember(keysIn(output), "decryption_key");
          return key ? Buffer.from(key, "base64") : undefined;
        }),
    };
  },
};

/** With every digit of its numbers, since the program needs it back to find the key. */
function externalDataIn(output: string): Json {
  const document = parseJson(output);
  const meta = document instanceof Map ? document.get("meta") : undefined;
  return (meta instanceof Map && meta.get("external_data")) || null;
}

/** The `external` method. */
export const methodType: MethodType = {
  names: { stringLists: ["encrypt_command", "decrypt_command"] },

  build(settings) {
    const transform = (argument: string): ((data: Uint8Array, key?: Buffer) => Promise<Buffer>) => {
      const exchange = programOf(settings, argument, "OpenTofu-External-Encryption-Method");
      return (data, key) => {
        const input = JSON.stringify({ key: key?.toString("base64"), payload: Buffer.from(data).toString("base64") });
        return exchange(input, (output) =>
          Buffer.from(requiredString(tryParseJson(output), "payload", OUTPUT), "base64"),
        );
      };
    };
    return { encrypt: transform("encrypt_command"), decrypt: transform("decrypt_command") };
  },
};
