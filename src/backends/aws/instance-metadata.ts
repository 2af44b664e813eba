import { messageOf } from "../../diagnostics/diagnostic.ts";
import { sendDirectly, unexpected, withScheme } from "../../net/http-client.ts";
import { retrying } from "../../net/retry.ts";
import { Fields } from "../../state/fields.ts";
import type { Settings } from "../settings.ts";
import type { SharedConfig } from "./shared-config.ts";

/** Off EC2 nothing answers, and that must not take long to find out. */
const LIMIT_MS = 2000;
const ROLES = "/latest/meta-data/iam/security-credentials/";

export interface InstanceKeys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken: string;
  readonly expiration: Date;
}

/** The SDK's provider takes its address only from the process's environment and default files. */
export async function instanceKeys(settings: Settings, config: SharedConfig): Promise<InstanceKeys> {
  const isIpv6 = config.setting("ec2_metadata_service_endpoint_mode")?.toLowerCase() === "ipv6";
  const endpoint = config.setting("ec2_metadata_service_endpoint") ?? (isIpv6 ? "[fd00:ec2::254]" : "169.254.169.254");
  const ask = (method: string, route: string, headers: Record<string, string | undefined>): Promise<string> =>
    retrying({ retries: 2 }, async () => {
      const url = new URL(route, withScheme(endpoint, "http"));
      const answer = await sendDirectly(
        url,
        { method, headers, signal: AbortSignal.timeout(LIMIT_MS) },
        settings.surroundings,
      );
      if (answer.status !== 200) throw unexpected(answer);
      return answer.body.toString();
    });
  try {
    const token = await ask("PUT", "/latest/api/token", { "x-aws-ec2-metadata-token-ttl-seconds": "300" }).catch(
      // Inside a container the token's answer may not arrive, while the older protocol's does.
      (cause) => (config.flag("ec2_metadata_v1_disabled") ? Promise.reject(cause) : undefined),
    );
    const headers = { "x-aws-ec2-metadata-token": token };
    const [role = ""] = (await ask("GET", ROLES, headers)).split("\n");
    const keys = Fields.parse(await ask("GET", ROLES + role.trim(), headers), "the instance's credentials");
    return {
      accessKeyId: keys.string("AccessKeyId"),
      secretAccessKey: keys.string("SecretAccessKey"),
      sessionToken: keys.string("Token"),
      expiration: new Date(keys.string("Expiration")),
    };
  } catch (cause) {
    throw new Error(`no AWS credentials were found, and the instance metadata service gave none: ${messageOf(cause)}`);
  }
}
