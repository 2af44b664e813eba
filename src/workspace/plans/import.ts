import { formatInstance, formatLocalResource, type InstanceAddress } from "../../addresses/resource.ts";
import { moduleAt } from "../../config/module-node.ts";
import { firstProgram } from "../../config/program.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { adopt } from "../../engine/planning/adopt.ts";
import { HintingRecorder } from "../../secrets/hinting-recorder.ts";
import type { Context } from "../context.ts";
import { withProject, withProjectState } from "../project.ts";
import { learnRunSecrets } from "../state/learn-secrets.ts";
import type { RunOptions } from "./plan.ts";

export function importObject(
  context: Context,
  address: InstanceAddress,
  id: string,
  options: RunOptions = {},
): Promise<void> {
  const name = formatInstance(address);
  if (address.mode !== "managed") fail("Invalid import address", `${name} is not a managed resource.`);
  return withProject(context, { ...options, unset: "ask" }, (project) => {
    const names = address.module.map((step) => step.name);
    // What a program declares is known only once it has run.
    const { root } = project.config;
    if (!firstProgram(root) && !moduleAt(root, names)?.module.resources.has(formatLocalResource(address))) {
      fail(
        "Resource not in the configuration",
        `Before importing into ${name}, add a resource block that declares it.`,
      );
    }
    return withProjectState(context, project, options, async (opened) => {
      if (opened.state.get({ address })) {
        fail(
          "Resource already managed by Tufa",
          `${name} has an object already. To import another, first run tufa state rm.`,
        );
      }
      await learnRunSecrets(project, opened, { evaluatesAll: false });
      const { runtime, source } = project;
      await adopt(runtime, source, new HintingRecorder(opened, runtime.secrets), address, id);
      await opened.save();
    });
  });
}
