import type { Command } from "./command.ts";

type Load = () => Promise<{ default: Command }>;

/** A subcommand's name holds a space. Each loads on demand, so that one command never pays for another. */
export const COMMANDS: ReadonlyMap<string, Load> = new Map<string, Load>([
  // In order of name.
  ["apply", () => import("./commands/apply.ts")],
  ["config get", () => import("./commands/config-get.ts")],
  ["config set", () => import("./commands/config-set.ts")],
  ["console", () => import("./commands/console.ts")],
  ["destroy", () => import("./commands/destroy.ts")],
  ["fmt", () => import("./commands/fmt.ts")],
  ["force-unlock", () => import("./commands/force-unlock.ts")],
  ["get", () => import("./commands/get.ts")],
  ["graph", () => import("./commands/graph.ts")],
  ["import", () => import("./commands/import.ts")],
  ["init", () => import("./commands/init.ts")],
  ["login", () => import("./commands/login.ts")],
  ["logout", () => import("./commands/logout.ts")],
  ["metadata functions", () => import("./commands/metadata-functions.ts")],
  ["output", () => import("./commands/output.ts")],
  ["plan", () => import("./commands/plan.ts")],
  ["providers", () => import("./commands/providers.ts")],
  ["providers lock", () => import("./commands/providers-lock.ts")],
  ["providers mirror", () => import("./commands/providers-mirror.ts")],
  ["providers schema", () => import("./commands/providers-schema.ts")],
  ["providers serve", () => import("./commands/providers-serve.ts")],
  ["query", () => import("./commands/query.ts")],
  ["refresh", () => import("./commands/refresh.ts")],
  ["show", () => import("./commands/show.ts")],
  ["state adopt", () => import("./commands/state-adopt.ts")],
  ["state export", () => import("./commands/state-export.ts")],
  ["state list", () => import("./commands/state-list.ts")],
  ["state mv", () => import("./commands/state-mv.ts")],
  ["state pull", () => import("./commands/state-pull.ts")],
  ["state push", () => import("./commands/state-push.ts")],
  ["state replace-provider", () => import("./commands/state-replace-provider.ts")],
  ["state rm", () => import("./commands/state-rm.ts")],
  ["state show", () => import("./commands/state-show.ts")],
  ["taint", () => import("./commands/taint.ts")],
  ["test", () => import("./commands/test.ts")],
  ["untaint", () => import("./commands/untaint.ts")],
  ["validate", () => import("./commands/validate.ts")],
  ["version", () => import("./commands/version.ts")],
  ["workspace delete", () => import("./commands/workspace-delete.ts")],
  ["workspace list", () => import("./commands/workspace-list.ts")],
  ["workspace new", () => import("./commands/workspace-new.ts")],
  ["workspace select", () => import("./commands/workspace-select.ts")],
  ["workspace show", () => import("./commands/workspace-show.ts")],
]);

/** Other spellings that scripts use. */
export const ALIASES: ReadonlyMap<string, string> = new Map([
  ["env", "workspace"],
  ["state ls", "state list"],
  ["state move", "state mv"],
  ["state remove", "state rm"],
]);

/** Commands of OpenTofu and Terraform that Tufa lacks, with what to do instead. */
export const REFUSED: ReadonlyMap<string, string> = new Map([
  ["push", "To upload a state file, use `tufa state push`."],
  ["modules", "It belongs to Terraform. The installed modules are listed in .terraform/modules/modules.json."],
  ["state identities", "It belongs to Terraform. `tufa state pull` shows each object's identity."],
  ["stacks", "It belongs to Terraform, and OpenTofu does not have it either."],
  ["rpcapi", "It belongs to Terraform, for the use of HashiCorp's own programs."],
]);

/** The names directly under a group such as `state`, or the top-level names when the group is empty. */
export function namesUnder(group: string): string[] {
  const prefix = group === "" ? "" : `${group} `;
  const below = [...COMMANDS.keys()].filter((name) => name.startsWith(prefix));
  return [...new Set(below.map((name) => name.slice(prefix.length).replace(/ .*/, "")))].sort();
}
