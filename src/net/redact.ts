const HIDDEN = "redacted";
/** Parameters that say what to fetch. Any other may be a key, a token or a signature. */
const PUBLIC_PARAMETERS = new Set(["ref", "depth", "archive", "checksum", "region", "version", "aws_profile", "tag"]);

/** The address without its credentials. An SSH user's name is no secret; an HTTP one may be. */
export function redact(address: string): string {
  return address
    .replace(/^([^/]+\/\/)([^/]*)@/, (whole, scheme: string, user: string) =>
      scheme.includes("ssh") && !user.includes(":") ? whole : `${scheme}${HIDDEN}@`,
    )
    .replace(/([?&])([^=&?]+)=[^&]*/g, (whole, mark: string, name: string) =>
      PUBLIC_PARAMETERS.has(name) ? whole : `${mark}${name}=${HIDDEN}`,
    );
}

/** The same for every URL in a program's output. */
export function redactOutput(text: string): string {
  return text.replace(/\b[a-z][a-z0-9+.-]{0,20}:\/\/\S+/gi, redact);
}

/** Where a request went, for messages. */
export function describeUrl(url: URL): string {
  return `${url.protocol}//${url.host}${url.pathname}`;
}
