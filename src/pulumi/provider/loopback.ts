// Tufa, a program and its plugins talk over gRPC on this machine alone.

import { connect } from "node:net";
import { GrpcClient } from "../../providers/rpc/client.ts";
import type { GrpcServer } from "../../providers/rpc/server.ts";
import type { Environment } from "../../support/environment.ts";

const LOOPBACK = "127.0.0.1";
/** How long to wait for the output of a process that has ended. */
export const LAST_WORDS_MS = 1000;

/** Gives the server's address. */
export async function listenOnLoopback(server: GrpcServer): Promise<string> {
  return `${LOOPBACK}:${await server.listen(`${LOOPBACK}:0`)}`;
}

export function loopbackClient(port: number): GrpcClient {
  return new GrpcClient((onread) => connect({ host: LOOPBACK, port, noDelay: true, onread }));
}

/** The SDK would otherwise send its calls to Tufa, secrets and all, through the user's HTTP proxy. */
export function withoutProxyForLoopback(env: Environment): Environment {
  return { ...env, no_grpc_proxy: [env.no_grpc_proxy || env.no_proxy, LOOPBACK].filter(Boolean).join(",") };
}
