import { text } from "node:stream/consumers";
import { fail } from "../../diagnostics/diagnostic.ts";
import { setSetting } from "../../pulumi/project/config-file.ts";
import type { Context } from "../../workspace/context.ts";
import { selectedStack } from "../../workspace/programs/pulumi-stacks.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { inputFlag } from "../shared-flags.ts";

async function readValue({ ask }: Context, key: string, secret: boolean): Promise<string> {
  if (!process.stdin.isTTY) return (await text(process.stdin)).replace(/\r?\n$/, "");
  if (!ask) fail("Value required", "Give it as an argument or on standard input.");
  return ask({ title: key, description: "The new value of this setting.", secret });
}

export default defineCommand({
  summary: "Change a setting of a Pulumi stack.",
  description: "Without VALUE, it is read from standard input, which keeps it out of the shell's history.",
  arguments: ["KEY", "[VALUE]"],
  flags: {
    secret: flag.boolean("Encrypt the value with the stack's passphrase."),
    path: flag.boolean("KEY goes on into a structure, as in limits.ports[0]."),
    ...inputFlag,
  },
  takesFlagsAnywhere: true,
  async run({ args: [key = "", given], context, flags }) {
    const stack = await selectedStack(context);
    const value = given ?? (await readValue(context, key, flags.secret));
    await setSetting(stack, { key, isPath: flags.path }, value, flags.secret);
  },
});
