// A stand-in on loopback for two AWS APIs, Parameter Store and CloudWatch Logs, with latency and quotas.
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** So that two resource types differ in cost. */
const LOGS_SLOWDOWN = 5;

export interface Quota {
  /** Requests a second, with as many again in a burst. */
  readonly perSecond?: number;
  readonly atOnce?: number;
  /** The only region that it holds for. */
  readonly region?: string;
}

export interface Tally {
  requests: number;
  refused: number;
  /** When the last request for each service and region was answered, in seconds. */
  readonly finished: Map<string, number>;
}

interface Input {
  readonly Name?: string;
  readonly Value?: string;
  readonly ParameterFilters?: readonly { readonly Values: readonly string[] }[];
  readonly logGroupName?: string;
  readonly logGroupNamePrefix?: string;
}

export class SlowApi {
  /** Values by name. */
  readonly parameters = new Map<string, string>();
  private readonly logGroups = new Set<string>();
  private delay = 0;
  private quota: Quota = {};
  private tally: Tally = { requests: 0, refused: 0, finished: new Map() };
  private began = 0;
  private open = 0;
  private tokens = 0;
  private refilled = 0;

  /** Gives the endpoint. */
  async listen(): Promise<string> {
    const server = createServer(async (request, response) => {
      const body = await this.respond(request).catch(() => ({ __type: "SerializationException" }));
      response.writeHead("__type" in body ? 400 : 200, { "content-type": "application/x-amz-json-1.1" });
      response.end(JSON.stringify(body));
    });
    await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }).unref(), "listening");
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }

  /** Sets the conditions for the next run, and gives the tally that it will fill. */
  begin(delay: number, quota: Quota = {}): Tally {
    this.delay = delay;
    this.quota = quota;
    this.tokens = quota.perSecond ?? 0;
    this.began = performance.now();
    this.refilled = this.began;
    this.tally = { requests: 0, refused: 0, finished: new Map() };
    return this.tally;
  }

  private async respond(request: IncomingMessage): Promise<object> {
    const { tally } = this;
    const input = (await json(request)) as Input;
    const [, region, service] =
      /Credential=[^/]*\/\d+\/([^/]+)\/([^/]+)/.exec(request.headers.authorization ?? "") ?? [];
    const isLimited = (this.quota.region ?? region) === region;
    const isRefused = isLimited && !this.admits();
    tally.requests++;
    if (isRefused) tally.refused++;
    if (isLimited) this.open++;
    await sleep(service === "logs" ? this.delay * LOGS_SLOWDOWN : this.delay);
    if (isLimited) this.open--;
    tally.finished.set(`${service} ${region}`, (performance.now() - this.began) / 1000);
    const action = String(request.headers["x-amz-target"]).replace(/.*\./, "");
    return isRefused ? { __type: "ThrottlingException", message: "Rate exceeded" } : this.act(action, input);
  }

  private admits(): boolean {
    const { perSecond, atOnce = Number.POSITIVE_INFINITY } = this.quota;
    if (perSecond === undefined) return this.open < atOnce;
    const now = performance.now();
    this.tokens = Math.min(perSecond, this.tokens + ((now - this.refilled) * perSecond) / 1000);
    this.refilled = now;
    if (this.tokens < 1) return false;
    this.tokens--;
    return true;
  }

  private act(action: string, input: Input): object {
    const name =
      input.Name ?? input.ParameterFilters?.[0]?.Values[0] ?? input.logGroupName ?? input.logGroupNamePrefix ?? "";
    const value = this.parameters.get(name);
    const parameter = { Name: name, Value: value, Type: "String", DataType: "text", Tier: "Standard", Version: 1 };
    const logGroup = {
      logGroupName: name,
      arn: `arn:aws:logs:us-east-1:1:log-group:${name}`,
      logGroupClass: "STANDARD",
    };
    switch (action) {
      case "PutParameter":
        this.parameters.set(name, input.Value ?? "");
        return { Version: 1 };
      case "GetParameter":
        if (value === undefined) return { __type: "ParameterNotFound" };
        return { Parameter: { ...parameter, ARN: `arn:aws:ssm:us-east-1:1:parameter${name}` } };
      case "DescribeParameters":
        return { Parameters: value === undefined ? [] : [parameter] };
      case "CreateLogGroup":
        this.logGroups.add(name);
        return {};
      case "DescribeLogGroups":
        return { logGroups: this.logGroups.has(name) ? [logGroup] : [] };
      case "ListTagsForResource":
        return {};
      default:
        return { __type: "InvalidAction" };
    }
  }
}
