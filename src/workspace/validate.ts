import { validateSource } from "../engine/validate.ts";
import type { Context } from "./context.ts";
import { type ProjectOptions, withProject } from "./project.ts";

export function validate(
  context: Context,
  options: Pick<ProjectOptions, "variables" | "deprecation"> = {},
): Promise<void> {
  return withProject(
    { ...context, ask: undefined },
    { ...options, unset: "unknown", anyVersion: true },
    ({ runtime, source }) => validateSource(runtime, source),
  );
}
