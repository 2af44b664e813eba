import { once } from "node:events";
import { serveTypeScriptProvider } from "../../workspace/programs/typescript-providers.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";

export default defineCommand({
  summary: "Serve a provider written in TypeScript to OpenTofu or Terraform.",
  description: "Prints the TF_REATTACH_PROVIDERS setting that they need, and runs until it is interrupted.",
  arguments: ["FILE"],
  flags: { parameter: flag.string("VALUE", "Serve the provider that `parameterize` gives for this value.") },
  writesData: true,
  async run({ args: [file = ""], flags, context, terminal }) {
    const { reattach, close } = await serveTypeScriptProvider(context, file, flags.parameter);
    terminal.writeError("Serving until interrupted. Export this where the other tool runs:\n");
    // As a JSON escape, a quote cannot end the shell's string.
    terminal.print(`TF_REATTACH_PROVIDERS='${reattach.replaceAll("'", "\\u0027")}'`);
    if (!context.signal.aborted) await once(context.signal, "abort");
    await close();
  },
});
