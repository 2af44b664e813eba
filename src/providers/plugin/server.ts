import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import path from "node:path";
import type { InstanceAddress, ResourceMode } from "../../addresses/resource.ts";
import { type Diagnostic, fail, messageOf } from "../../diagnostics/diagnostic.ts";
import { formatPlace } from "../../diagnostics/range.ts";
import { identical } from "../../values/equality.ts";
import { dynamicType, type Type } from "../../values/type.ts";
import type { Value } from "../../values/value.ts";
import { notOffered } from "../in-process.ts";
import type { Answer, ObjectAnswer, Provider } from "../provider.ts";
import { GrpcServer } from "../rpc/server.ts";
import { blockType, type ProviderSchema } from "../schema.ts";
import { makeSocketFolder } from "./launch.ts";
import { providerService, type WireDiagnostic, type WireValue } from "./messages.ts";
import { encodeFunction, encodeSchema } from "./schema-messages.ts";
import { decodeValue, encodeDiagnostics, encodePath, encodeValue } from "./wire-values.ts";

const service = providerService(6);

export interface ServedProvider {
  /** Its member of TF_REATTACH_PROVIDERS. */
  readonly reattach: object;
  close(): Promise<void>;
}

interface Offer {
  readonly name: string;
  readonly schema: ProviderSchema;
  start(): Provider;
}

/** A provider, as one connection sees it. */
interface Served extends Pick<Offer, "name" | "schema"> {
  readonly provider: Provider;
  config?: Value;
}

/** Serves managed resources, data sources and functions over protocol 6, on a socket that only this user can reach. */
export async function serveProvider(offer: Offer): Promise<ServedProvider> {
  const summary = "Cannot serve the provider";
  if (process.platform === "win32") {
    const detail = "On Windows it could listen only on a port, where every local user could use your credentials.";
    fail(summary, `${detail} Serve it under WSL, or run the configuration with Tufa.`);
  }
  const connections = new Set<Socket>();
  const listener = createServer((connection) => {
    connections.add(connection.on("close", () => connections.delete(connection)));
    serveConnection(connection, offer);
  });
  const folder = makeSocketFolder();
  const close = async (): Promise<void> => {
    for (const connection of connections) connection.destroy();
    await new Promise((closed) => listener.close(closed));
    rmSync(folder, { recursive: true, force: true });
  };
  try {
    const address = { Network: "unix", String: path.join(folder, "provider") };
    await once(listener.listen(address.String), "listening");
    // "Test" tells the client that the server is not its to shut down.
    return { close, reattach: { Protocol: "grpc", ProtocolVersion: 6, Pid: process.pid, Test: true, Addr: address } };
  } catch (cause) {
    await close();
    return fail(summary, `${messageOf(cause)}.`);
  }
}

/** No call names a configuration, but a client opens a connection for each. So each gets a provider of its own. */
function serveConnection(connection: Socket, { name, schema, start }: Offer): void {
  const served = { name, schema, provider: start() };
  const server = new GrpcServer();
  handleProvider(server, served);
  handleResources(server, served);
  handleChanges(server, served);
  connection.on("close", () => served.provider.close().finally(() => server.close()));
  server.adopt(connection);
}

function configure(served: Served, config: Value): Promise<Answer> {
  if (served.config && !identical(served.config, config)) {
    fail("Provider is already configured", "One connection to a served provider cannot have two configurations.");
  }
  served.config = config;
  return served.provider.configure(config);
}

/** A client that has lost its connection opens another in silence, and defaults could lead to another account. */
function configured({ provider, config }: Served): Provider {
  return config ? provider : fail("Provider is not configured", "The connection was lost. Run the command again.");
}

/** The protocol has no field for a place in the provider's source. */
function placed({ range, detail }: Diagnostic): string {
  return range ? `${formatPlace(range)}: ${detail}` : detail;
}

function verdict({ diagnostics }: Answer): { diagnostics: WireDiagnostic[] } {
  return {
    diagnostics: encodeDiagnostics(diagnostics.map((diagnostic) => ({ ...diagnostic, detail: placed(diagnostic) }))),
  };
}

function handleProvider(server: GrpcServer, served: Served): void {
  const { name, schema, provider } = served;
  const table = <T>(names: readonly string[], find: (key: string) => T | undefined, encode: (item: T) => Uint8Array) =>
    names.map((key) => ({ key, value: encode(find(key) ?? notOffered(name, key)) }));
  const resources = (mode: ResourceMode) =>
    table(schema.resourceTypes(mode), (type) => schema.resource(mode, type), encodeSchema);
  const functions = table(schema.functionNames(), (key) => schema.function(key), encodeFunction);
  const configType = blockType(schema.config);

  server.handle(service.schema, async () => ({
    provider: encodeSchema({ version: 0, block: schema.config }),
    managed: resources("managed"),
    data: resources("data"),
    functions,
    capabilities: { schemaOptional: true },
  }));
  server.handle(service.identitySchemas, async () => ({}));
  server.handle(service.functions, async () => ({ functions }));
  server.handle(service.validateConfig, async ({ config }) =>
    verdict(await provider.validateConfig(decodeValue(config, configType))),
  );
  server.handle(service.configure, async ({ config }) =>
    verdict(await configure(served, decodeValue(config, configType))),
  );
  server.handle(service.stop, () => provider.stop().then(() => ({})));
  server.handle(service.callFunction, async ({ name: key = "", args = [] }) => {
    const { parameters, returnType } = schema.function(key) ?? notOffered(name, `function "${key}"`);
    const values = args.map((argument, index) => decodeValue(argument, parameters[index]?.type ?? dynamicType));
    const { value, diagnostics } = await provider.callFunction(key, values);
    return diagnostics[0] ? { error: { text: placed(diagnostics[0]) } } : { value: encodeValue(value, returnType) };
  });
}

function targetOf({ name, schema }: Served, type = "", mode: ResourceMode = "managed") {
  // The protocol does not say which instance a call is about.
  const address: InstanceAddress = { module: [], mode, type, name: "", key: undefined };
  const valueType: Type = blockType((schema.resource(mode, type) ?? notOffered(name, `type "${type}"`)).block);
  return {
    address,
    valueType,
    decode: (wire: WireValue | undefined) => decodeValue(wire, valueType),
    encode: (answer: ObjectAnswer) => ({ ...verdict(answer), value: encodeValue(answer.value, valueType) }),
  };
}

function handleResources(server: GrpcServer, served: Served): void {
  const { provider } = served;
  for (const mode of ["managed", "data"] as const) {
    server.handle(service.validate[mode], async ({ type, config }) => {
      const { address, decode } = targetOf(served, type, mode);
      return verdict(await provider.validate({ address, config: decode(config) }));
    });
  }
  server.handle(service.upgrade, async ({ type, version = 0, stored }) => {
    const { address, encode } = targetOf(served, type);
    return encode(
      await provider.upgrade({ address, stored: { schemaVersion: version, attributes: stored?.json ?? "" } }),
    );
  });
  server.handle(service.read, async ({ type, prior }) => {
    const { address, decode, encode } = targetOf(served, type);
    return encode(await configured(served).read({ address, prior: { value: decode(prior) } }));
  });
  server.handle(service.import, async ({ type, id = "" }) => {
    const { address, valueType } = targetOf(served, type);
    const answer = await configured(served).import({ address, id });
    return {
      ...verdict(answer),
      objects: answer.objects.map(({ value }) => ({ type, value: encodeValue(value, valueType) })),
    };
  });
  server.handle(service.move, async ({ type, fromSource = "", fromType = "", version = 0, stored }) => {
    const { address, encode } = targetOf(served, type);
    return encode(
      await provider.move({
        address,
        fromSource,
        fromType,
        stored: { schemaVersion: version, attributes: stored?.json ?? "" },
      }),
    );
  });
  server.handle(service.readData, async ({ type, config }) => {
    const { address, decode, encode } = targetOf(served, type, "data");
    return encode(await configured(served).readData({ address, config: decode(config) }));
  });
}

function handleChanges(server: GrpcServer, served: Served): void {
  const { provider } = served;
  server.handle(service.plan, async ({ type, prior, proposed, config }) => {
    const { address, valueType, decode, encode } = targetOf(served, type);
    const answer = await provider.plan({
      address,
      prior: { value: decode(prior) },
      proposed: decode(proposed),
      config: decode(config),
    });
    return { ...encode(answer), requiresReplace: answer.requiresReplace.map((steps) => encodePath(steps, valueType)) };
  });
  server.handle(service.apply, async ({ type, prior, planned, config }) => {
    const { address, decode, encode } = targetOf(served, type);
    return encode(
      await configured(served).apply({
        address,
        prior: decode(prior),
        planned: { value: decode(planned) },
        config: decode(config),
      }),
    );
  });
}
