import { type Report, warning } from "../../diagnostics/diagnostic.ts";
import type { StateOutput } from "../../state/state.ts";
import { decodeJson, typeFromJson } from "../../values/json.ts";
import { parseJson } from "../../values/json-text.ts";
import { sealedTextOf } from "../properties/values.ts";
import { Keyring } from "./keyring.ts";
import { type PassphraseSource, SET_PASSPHRASE } from "./passphrase.ts";

const DOCUMENT = "the remote state";

/** For a reader that is no Pulumi program. An output that its passphrase does not open is left out. */
export async function openSealedOutputs(
  outputs: ReadonlyMap<string, StateOutput>,
  reader: PassphraseSource & { readonly report: Report },
): Promise<Map<string, StateOutput>> {
  const keyring = new Keyring(reader);
  const opened = new Map<string, StateOutput>();
  for (const [name, output] of outputs) {
    const sealed = sealedTextOf(output.value);
    if (sealed === undefined) opened.set(name, output);
    else if (await keyring.canOpen(sealed, DOCUMENT)) {
      const pair = parseJson(await keyring.open(sealed, DOCUMENT));
      const [value = null, type = null] = Array.isArray(pair) ? pair : [];
      opened.set(name, { ...output, value: decodeJson(value, typeFromJson(type)) });
    } else {
      const detail = `The output "${name}" of a Pulumi stack is left out. ${SET_PASSPHRASE} to its passphrase to read it.`;
      reader.report(warning("Secrets stay encrypted", detail));
    }
  }
  return opened;
}
