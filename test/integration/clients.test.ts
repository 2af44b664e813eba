import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { pinnedProgram } from "../support/programs.ts";
import { sandbox } from "../support/sandbox.ts";

const UNITS = {
  "network/terragrunt.hcl": 'inputs = { cidr = "10.0.0.0/16" }',
  "network/main.tf": `
    variable "cidr" {}
    resource "null_resource" "net" {
      triggers = { subnet = cidrsubnet(var.cidr, 8, 1) }
      provisioner "local-exec" {
        when    = destroy
        command = "echo network >> $DESTROYED"
      }
    }
    output "subnet" { value = null_resource.net.triggers.subnet }`,
  "app/terragrunt.hcl": `
    dependency "network" { config_path = "../network" }
    inputs = { subnet = dependency.network.outputs.subnet }`,
  "app/main.tf": `
    variable "subnet" {}
    resource "terraform_data" "app" {
      input = cidrhost(var.subnet, 5)
      provisioner "local-exec" {
        when    = destroy
        command = "echo app >> $DESTROYED"
      }
    }
    output "address" { value = terraform_data.app.output }`,
};

async function synthesize(outdir: string): Promise<void> {
  const cdk = await import("cdktn");
  class RandomProvider extends cdk.TerraformProvider {}
  class RandomInteger extends cdk.TerraformResource {
    bound: number;
    synthesizeAttributes() {
      return { min: this.bound, max: this.bound };
    }
  }

  const app = new cdk.App({ outdir, stackTraces: false });
  const stack = new cdk.TerraformStack(app, "demo");
  new cdk.LocalBackend(stack, { path: "demo.tfstate" });
  new RandomProvider(stack, "random", {
    terraformResourceType: "random",
    terraformProviderSource: "hashicorp/random",
    terraformGeneratorMetadata: { providerName: "random", providerVersionConstraint: "3.9.0" },
  });
  const size = new cdk.TerraformVariable(stack, "size", { type: "number", default: 1 });
  const drawn = new RandomInteger(stack, "drawn", { terraformResourceType: "random_integer" });
  drawn.bound = size.numberValue;
  const label = cdk.Fn.upper(`size-${drawn.getStringAttribute("result")}`);
  new cdk.TerraformOutput(stack, "label", { value: label });
  app.synth();
}

describe("tools that drive the command", { concurrency: 2 }, () => {
  it("Terragrunt applies and destroys units that depend on one another", async (t) => {
    const program = await pinnedProgram("terragrunt", "terragrunt=1.0.6");
    const box = await sandbox(t, UNITS);
    const env = { TG_TF_PATH: "tufa", TG_NON_INTERACTIVE: "true", DESTROYED: box.path("destroyed") };
    const terragrunt = (args, cwd = ".") => box.run(program, args, { env, cwd });

    await terragrunt(["run", "--all", "apply"]);
    assert.equal((await terragrunt(["output", "-raw", "address"], "app")).stdout.trim(), "10.0.1.5");
    await terragrunt(["run", "--all", "--", "plan", "-detailed-exitcode"]);
    await terragrunt(["run", "--all", "destroy"]);
    assert.equal(box.read("destroyed"), "app\nnetwork\n");
  });

  it("a stack that CDK Terrain synthesizes applies, and OpenTofu agrees with the result", async (t) => {
    const box = await sandbox(t);
    await synthesize(box.path("out"));
    const options = { cwd: "out/stacks/demo", env: { TF_VAR_size: "7" } };
    await box.tufa(["init", "-input=false"], options);
    assert.match((await box.tufa(["apply", "-auto-approve"], options)).stdout, /Apply complete! Resources: 1 added/);
    assert.equal(JSON.parse((await box.tufa(["output", "-json"], options)).stdout).label.value, "SIZE-7");
    await box.tofu(["plan", "-detailed-exitcode"], options);
    assert.match(
      (await box.tufa(["destroy", "-auto-approve"], options)).stdout,
      /Destroy complete! Resources: 1 destroyed/,
    );
  });
});
