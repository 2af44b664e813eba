import assert from "node:assert/strict";
import type { Sandbox } from "../sandbox.ts";

/** Has OpenTofu store an output in the folder's backend, and Tufa read it through `terraform_remote_state`. */
export async function assertReadsRemoteState(box: Sandbox) {
  const [[backend, config]] = Object.entries(JSON.parse(box.read("backend.tf.json")).terraform.backend);
  const reader = {
    data: { terraform_remote_state: { base: { backend, config } } },
    output: { seen: { value: "${data.terraform_remote_state.base.outputs.colour}" } },
  };
  box.write({ "main.tf": 'output "colour" { value = "ochre" }', "reader/main.tf.json": JSON.stringify(reader) });
  await box.tofu(["apply", "-auto-approve"]);
  assert.match((await box.tufa(["plan", "-no-color"], { cwd: "reader" })).stdout, /seen = "ochre"/);
}
