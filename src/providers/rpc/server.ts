import type { Duplex } from "node:stream";
import { Server, ServerCredentials, type sendUnaryData, status } from "@grpc/grpc-js";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import type { Method } from "./protobuf.ts";

/** Serves unary gRPC methods that are declared with protobuf.ts. */
export class GrpcServer {
  private readonly server = new Server({ "grpc.max_receive_message_length": -1 });

  handle<Request, Response>(method: Method<Request, Response>, handler: (request: Request) => Promise<Response>): void {
    const respond = ({ request }: { request: Request }, reply: sendUnaryData<Response>): void => {
      handler(request).then(
        (response) => reply(null, response),
        (cause) => reply({ code: status.UNKNOWN, details: messageOf(cause) }),
      );
    };
    const serialize = (response: Response): Buffer => Buffer.from(method.response.encode(response));
    this.server.register(method.path, respond, serialize, method.request.decode, "unary");
  }

  /** Listens without TLS on `unix:<path>` or `127.0.0.1:0`, and gives the port. */
  listen(address: string): Promise<number> {
    return new Promise((resolve, reject) => {
      this.server.bindAsync(address, ServerCredentials.createInsecure(), (cause, port) => {
        if (cause) reject(cause);
        else resolve(port);
      });
    });
  }

  /** Serves a connection that somebody else has accepted. */
  adopt(connection: Duplex): void {
    this.server.createConnectionInjector(ServerCredentials.createInsecure()).injectConnection(connection);
  }

  close(): void {
    this.server.forceShutdown();
  }
}
