import net from "node:net";
import { listen } from "../ssh.ts";

/** `lost`: the server acts, and the connection closes in place of its answer. `throttled`: a 429, for plain HTTP. */
export type Fault = "lost" | "throttled";

const THROTTLED = "HTTP/1.1 429 Too Many Requests\r\nretry-after: 1\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";
const HTTP_REQUEST = /^[A-Z]+ \S+ HTTP\/1\.1\r\n/;

/** Passes connections on to a loopback port. Cutting it is, to a client, the server going away. */
export class Relay {
  port = 0;
  /** How often a client has begun to speak, which in plain HTTP is the number of requests. */
  requests = 0;
  /** What is to happen to a request, by its number. */
  readonly faults = new Map<number, Fault>();
  /** The first lines of plain HTTP requests that do not say that they are from Tufa. */
  readonly anonymous: string[] = [];
  private readonly sockets = new Set<net.Socket>();
  private readonly server: net.Server;

  static async to(port: number): Promise<Relay> {
    const relay = new Relay(port);
    await relay.mend();
    return relay;
  }

  private constructor(target: number) {
    this.server = net.createServer({ noDelay: true }, (client) => {
      const server = net.connect({ port: target, host: "127.0.0.1", noDelay: true });
      for (const [from, to] of [
        [client, server],
        [server, client],
      ] as const) {
        this.sockets.add(from);
        from.on("error", () => to.destroy()).on("end", () => to.end());
        from.on("close", () => this.sockets.delete(from));
      }
      this.pass(client, server);
    });
  }

  private pass(client: net.Socket, server: net.Socket): void {
    let isAnswered = true;
    let fault: Fault | undefined;
    client.on("data", (data) => {
      if (isAnswered) {
        isAnswered = false;
        fault = this.faults.get(this.requests++);
        const head = data.toString("latin1", 0, 4096);
        const line = HTTP_REQUEST.exec(head)?.[0];
        if (line && !/^user-agent: Tufa\//im.test(head)) this.anonymous.push(line);
        if (fault === "throttled" && line) client.end(THROTTLED);
      }
      if (!client.writableEnded) server.write(data);
    });
    server.on("data", (data) => {
      isAnswered = true;
      if (fault) for (const socket of [client, server]) socket.destroy();
      else client.write(data);
    });
  }

  async cut(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    for (const socket of this.sockets) socket.destroy();
    await closed;
  }

  async mend(): Promise<void> {
    this.port = await listen(this.server, this.port);
  }
}
