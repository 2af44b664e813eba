import type { Provisioner } from "./provisioner.ts";

const PROVISIONERS = new Map<string, () => Promise<{ default: Provisioner }>>([
  ["file", () => import("./file.ts")],
  ["local-exec", () => import("./local-exec.ts")],
  ["remote-exec", () => import("./remote-exec.ts")],
]);

export const provisionerNames: readonly string[] = [...PROVISIONERS.keys()];

export async function findProvisioner(name: string): Promise<Provisioner | undefined> {
  return (await PROVISIONERS.get(name)?.())?.default;
}
