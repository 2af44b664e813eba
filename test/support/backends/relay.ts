import net from "node:net";
import { listen } from "../ssh.ts";

/** Passes connections on to a loopback port. Cutting it is, to a client, the server going away. */
export class Relay {
  port = 0;
  readonly #sockets = new Set<net.Socket>();
  readonly #server: net.Server;

  static async to(port: number): Promise<Relay> {
    const relay = new Relay(port);
    await relay.mend();
    return relay;
  }

  private constructor(target: number) {
    this.#server = net.createServer({ noDelay: true }, (client) => {
      const server = net.connect({ port: target, host: "127.0.0.1", noDelay: true });
      for (const [from, to] of [
        [client, server],
        [server, client],
      ] as const) {
        this.#sockets.add(from);
        from.on("error", () => to.destroy()).on("close", () => this.#sockets.delete(from));
        from.pipe(to);
      }
    });
  }

  async cut(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    for (const socket of this.#sockets) socket.destroy();
    await closed;
  }

  async mend(): Promise<void> {
    this.port = await listen(this.#server, this.port);
  }
}
