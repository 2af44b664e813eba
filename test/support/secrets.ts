// Every secret in these tests has "walnut" in it.
import assert from "node:assert/strict";
import { sandbox } from "./sandbox.ts";

export const APPLY = ["apply", "-auto-approve"];
export const KEY = 'variable "key" { sensitive = true }\n';

export async function open(t, files, key = 'walnut "key"') {
  const box = await sandbox(t, files);
  box.env.TF_VAR_key = key;
  const hides = async (args, options = {}) => {
    const { stdout, stderr } = await box.tufa(args, options);
    assert.doesNotMatch(stdout + stderr, /walnut/, `tufa ${args.join(" ")}`);
    return stdout + stderr;
  };
  const shows = async (args) => (await box.tufa(args)).stdout;
  return { box, hides, shows };
}
