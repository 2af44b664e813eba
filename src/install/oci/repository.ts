import { resolveUrl } from "../../net/http-client.ts";
import { sha256 } from "../../support/sha256.ts";
import { listMember, stringMember, stringsMember } from "../../support/untrusted-json.ts";
import { Challenge, type Document, jsonOf, type Request } from "../downloader.ts";
import type { Installation } from "../installation.ts";
import { answerChallenge } from "./authorization.ts";

export const IMAGE_INDEX = "application/vnd.oci.image.index.v1+json";
const IMAGE_MANIFEST = "application/vnd.oci.image.manifest.v1+json";

const ADDRESS = /^([^/@\s]+)\/([a-z0-9]+(?:(?:[./]|__?|-+)[a-z0-9]+)*)$/;
const TAG = /^\w[\w.-]{0,127}$/;
const DIGEST = /^sha256:([0-9a-f]{64})$/;
const MAX_TAG_PAGES = 1000;

/** The zip file of an artifact. */
export interface Archive {
  readonly request: Request;
  /** In hexadecimal. Whoever downloads the file must check it. */
  readonly sha256: string;
}

export class OciRepository {
  private readonly host: string;
  private readonly name: string;
  private readonly base: URL;
  /** Each repository has its own, since a token may be good for one only. */
  private authorization: string | undefined;

  /** The address is `HOST/NAME`. */
  constructor(
    private readonly installation: Installation,
    address: string,
  ) {
    const [, host = "", name = ""] = ADDRESS.exec(address) ?? [];
    if (!name || !URL.canParse(`https://${host}`)) {
      throw new Error("an OCI repository is a host and a lower-case name with no tag, as in example.com/acme/vpc");
    }
    this.host = host;
    this.name = name;
    this.base = new URL(`https://${host === "docker.io" ? "registry-1.docker.io" : host}/v2/${name}/`);
  }

  async tags(): Promise<string[]> {
    const tags: string[] = [];
    let url = new URL("tags/list", this.base);
    for (let page = 0; page < MAX_TAG_PAGES; page++) {
      const document = await this.get(url, "application/json");
      tags.push(...stringsMember(jsonOf(document), "tags"));
      const next = /<([^>]*)>\s*;\s*rel="?next/.exec(document.header("link") ?? "")?.[1];
      if (next === undefined) return tags;
      url = resolveUrl(next, document.url);
    }
    throw new Error(`the list of tags goes on for more than ${MAX_TAG_PAGES} pages`);
  }

  /** The manifest or index with this tag or digest, which must be an artifact of the given type. */
  async manifest(reference: string, mediaType: string, artifactType: string): Promise<unknown> {
    const expected = DIGEST.exec(reference)?.[1];
    if (!expected && !TAG.test(reference)) throw new Error(`"${reference}" is neither a tag nor a SHA-256 digest`);
    // A registry answers 404 for a kind that is not accepted, which would hide what is wrong.
    const document = await this.get(new URL(`manifests/${reference}`, this.base), `${IMAGE_INDEX}, ${IMAGE_MANIFEST}`);
    if (expected && sha256(document.body) !== expected) {
      throw new Error(`the registry sent a manifest that does not have the digest ${reference}`);
    }
    const json = jsonOf(document);
    const found = stringMember(json, "artifactType");
    if (found !== artifactType) {
      throw new Error(
        `the artifact "${reference}" has ${found ? `the type ${found}` : "no type"}, not ${artifactType}`,
      );
    }
    if (stringMember(json, "mediaType") !== mediaType)
      throw new Error(`"${reference}" is not of the type ${mediaType}`);
    return json;
  }

  /** The one zip file among the layers of an image manifest. */
  async archive(reference: string, artifactType: string): Promise<Archive> {
    const layers = listMember(await this.manifest(reference, IMAGE_MANIFEST, artifactType), "layers");
    const zips = layers.filter((layer) => stringMember(layer, "mediaType") === "archive/zip");
    if (zips.length !== 1) throw new Error(`the artifact must have one layer of type archive/zip, not ${zips.length}`);
    const [digest, sha256] = DIGEST.exec(stringMember(zips[0], "digest") ?? "") ?? [];
    if (!sha256) throw new Error("the artifact's layer has no SHA-256 digest");
    return { request: { url: new URL(`blobs/${digest}`, this.base), authorization: this.authorization }, sha256 };
  }

  /** Credentials are looked for only once the registry has asked for them, and go to no other origin. */
  private async get(url: URL, accept: string): Promise<Document> {
    const { http } = this.installation;
    if (url.origin !== this.base.origin) return http.get({ url, accept });
    try {
      return await http.get({ url, accept, authorization: this.authorization });
    } catch (cause) {
      if (!(cause instanceof Challenge) || cause.url.origin !== url.origin) throw cause;
      const { host, name, installation } = this;
      const authorization = await answerChallenge(installation, { host, name }, cause.challenge).catch(explainRefusal);
      this.authorization = authorization;
      return http.get({ url, accept, authorization }).catch(explainRefusal);
    }
  }
}

function explainRefusal(cause: unknown): never {
  if (!(cause instanceof Challenge)) throw cause;
  throw new Error(
    `${cause.message}. Log in to the registry with a tool such as docker or oras, or add an oci_credentials block to the CLI configuration`,
  );
}
