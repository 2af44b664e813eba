import { BlockList, isIP } from "node:net";
import type { Environment } from "../support/environment.ts";

/** The proxy for a URL, by the rules that Go programs follow. Loopback addresses are always dialled directly. */
export function proxyFor(url: URL, env: Environment): URL | undefined {
  const secure = url.protocol === "https:";
  const proxy = secure ? env.HTTPS_PROXY || env.https_proxy : env.HTTP_PROXY || env.http_proxy;
  if (!proxy) return undefined;
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const port = url.port || (secure ? "443" : "80");
  const rules = ["127.0.0.0/8", "::1", ...(env.NO_PROXY || env.no_proxy || "").toLowerCase().split(",")];
  if (host === "localhost" || rules.some((rule) => exempts(rule.trim(), host, port))) return undefined;
  const address = proxy.includes("://") ? proxy : `http://${proxy}`;
  const variable = secure ? "HTTPS_PROXY" : "HTTP_PROXY";
  if (/^socks/i.test(address)) {
    throw new Error(`${variable} names a SOCKS proxy, which OpenTofu and Terraform can use and Tufa cannot`);
  }
  if (!URL.canParse(address) || !/^https?:/i.test(address))
    throw new Error(`${variable} must hold an http or https URL`);
  return new URL(address);
}

function exempts(rule: string, host: string, port: string): boolean {
  if (rule === "*" || rule === host) return true;
  const [network = "", bits] = rule.split("/");
  if (bits !== undefined) return inSubnet(host, network, Number(bits));
  const [, name = "", rulePort = port] = /^\*?\[?(.*?)\]?(?::(\d+))?$/.exec(rule) ?? [];
  if (name === "" || rulePort !== port) return false;
  return host === name || host.endsWith(name.startsWith(".") ? name : `.${name}`);
}

function inSubnet(host: string, network: string, bits: number): boolean {
  const version = isIP(host);
  if (version === 0 || version !== isIP(network) || !(bits >= 0 && bits <= (version === 4 ? 32 : 128))) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const subnet = new BlockList();
  subnet.addSubnet(network, bits, family);
  return subnet.check(host, family);
}
