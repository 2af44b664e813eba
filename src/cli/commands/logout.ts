import { logout } from "../../workspace/install/login.ts";
import { defineCommand } from "../command.ts";

export default defineCommand({
  summary: "Forget the saved token for a host.",
  description: "The host is app.terraform.io unless given. The token stays valid until it is revoked there.",
  arguments: ["[HOSTNAME]"],
  flags: {},
  async run({ args: [hostname], context, terminal }) {
    const wasSaved = await logout(context, hostname);
    terminal.print(wasSaved ? "Success! The saved token is removed." : "No token is saved for this host.");
  },
});
