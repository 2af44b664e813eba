import type { Answer, Provider, ProviderPackage, ResolvePackage } from "../../providers/provider.ts";

/** Its providers find no fault in any arguments, and start a process only for a function or a move between types. */
export function withoutProcesses(resolve: ResolvePackage): ResolvePackage {
  return async (request) => {
    const installed = await resolve(request);
    return {
      schema: () => installed.schema(),
      checksum: () => installed.checksum(),
      start: async () => unstarted(installed),
      close: async () => undefined,
    };
  };
}

function unstarted(installed: ProviderPackage): Provider {
  let started: Promise<Provider> | undefined;
  const real = (): Promise<Provider> => (started ??= installed.start());
  const accept = async (): Promise<Answer> => ({ diagnostics: [] });
  const unused = (): never => {
    throw new Error("A provider that only stands behind a mock was asked about an object.");
  };
  return {
    validateConfig: accept,
    validate: accept,
    callFunction: async (name, args) => (await real()).callFunction(name, args),
    move: async (call) => (await real()).move(call),
    stop: async () => (await started)?.stop(),
    close: async () => (await started)?.close(),
    configure: unused,
    upgrade: unused,
    read: unused,
    plan: unused,
    apply: unused,
    import: unused,
    readData: unused,
    open: unused,
    renew: unused,
    release: unused,
  };
}
