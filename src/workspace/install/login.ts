import { normalizeHostname } from "../../addresses/hostname.ts";
import { API_SERVICES, DEFAULT_HOST, HcpApi } from "../../backends/hcp/api.ts";
import { READ_POLICY } from "../../backends/retrier.ts";
import { fail, warning } from "../../diagnostics/diagnostic.ts";
import { attempt, type Installation } from "../../install/installation.ts";
import { authorize } from "../../install/login/oauth.ts";
import { tokenStoreOf } from "../../install/login/token-store.ts";
import { retrying } from "../../net/retry.ts";
import { member } from "../../support/untrusted-json.ts";
import type { Context } from "../context.ts";
import { withInstallation } from "./installation.ts";

type Ask = NonNullable<Context["ask"]>;

function hostNamed(name = DEFAULT_HOST): string {
  return (
    normalizeHostname(name) ??
    fail("Invalid host name", `${JSON.stringify(name)} is not a host name. Leave out any scheme or path.`)
  );
}

/** Gets a token through the browser, and saves it. `visit` sends the user to a page. Resolves to where it is kept. */
export async function login(
  context: Context,
  hostname: string | undefined,
  visit: (url: URL) => void,
): Promise<string> {
  const host = hostNamed(hostname);
  const ask = context.ask ?? fail("Login is interactive", "Where nobody can be asked, set a TF_TOKEN_ variable.");
  const { place, token } = await withInstallation(context, {}, (installation) =>
    attempt({ summary: "Login failed", goal: `log in to ${host}` }, async () => {
      const store = tokenStoreOf(installation, host);
      const obtain = await loginMethod(installation, host, ask, visit);
      const description = `Tufa will get a token for ${host} through your browser, and keep it in ${store.place}.\nOnly 'yes' will be accepted to confirm.`;
      if ((await ask({ title: "Do you want to proceed?", description })).toLowerCase() !== "yes") {
        fail("Login cancelled", "No token was requested.");
      }
      const token = await obtain();
      await store.save(token);
      return { place: store.place, token };
    }),
  );
  if ((await withInstallation(context, {}, ({ services }) => services.token(host))) !== token) {
    const detail =
      "A TF_TOKEN_ variable comes first, or TF_CLI_CONFIG_FILE names the only file that is read. Unset it.";
    context.report(warning("The saved token is not in use", detail));
  }
  return place;
}

async function loginMethod(
  installation: Installation,
  host: string,
  ask: Ask,
  visit: (url: URL) => void,
): Promise<() => Promise<string>> {
  const { url: base, services } = await installation.services.discover(host);
  const description = member(services, "login.v1");
  if (description) return () => authorize(installation, { description, base }, visit);
  const api = await installation.services.serviceUrl(host, API_SERVICES);
  if (!api) throw new Error("it offers no way to log in. Get a token from it, and put that in a TF_TOKEN_ variable");
  return async () => {
    visit(new URL("/app/settings/tokens?source=terraform-login", api));
    const pasted = await ask({
      title: `Token for ${host}`,
      description: "Create one on that page, and paste it here.",
      secret: true,
    });
    return checkedToken(installation, api, pasted.trim());
  };
}

async function checkedToken(installation: Installation, base: URL, token: string): Promise<string> {
  if (!/^[!-~]+$/.test(token)) throw new Error("that is not a token");
  const api = new HcpApi(base, { text: token, source: "the prompt" }, installation);
  const account = await retrying(READ_POLICY, () => api.get("account/details")).finally(() => api.close());
  if (!account) throw new Error("it knows no account for that token");
  return token;
}

/** Forgets the saved token, which stays valid. Resolves to whether there was one. */
export function logout(context: Context, hostname: string | undefined): Promise<boolean> {
  const host = hostNamed(hostname);
  return withInstallation(context, {}, (installation) =>
    attempt({ summary: "Logout failed", goal: `log out of ${host}` }, () => tokenStoreOf(installation, host).forget()),
  );
}
