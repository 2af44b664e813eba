import { splitGetter } from "../../addresses/module-source.ts";
import { type ArchiveFormat, archiveFormat } from "../archive.ts";

/** A remote package's address, taken apart. */
export interface PackageAddress {
  /** The forced getter, or else the URL's scheme. */
  readonly getter: string;
  /** The URL as written, up to its query. */
  readonly base: string;
  readonly parameters: URLSearchParams;
  /** Without the `archive` and `checksum` parameters, which are not for the server. */
  readonly url: URL;
  readonly format?: ArchiveFormat;
}

export function parsePackageAddress(address: string): PackageAddress {
  const [forced, text] = splitGetter(address);
  if (!URL.canParse(text)) throw new Error("its address is not a valid URL");
  const url = new URL(text);
  const parameters = new URLSearchParams(url.search);
  // The other parameters stay byte for byte, since a signature may cover them.
  url.search = url.search
    .slice(1)
    .split("&")
    .filter((pair) => !/^(?:archive|checksum)=/.test(pair))
    .join("&");
  const getter = forced ?? url.protocol.slice(0, -1);
  return { getter, base: text.replace(/\?.*/s, ""), parameters, url, format: formatOf(url, parameters.get("archive")) };
}

function formatOf(url: URL, named: string | null): ArchiveFormat | undefined {
  if (!named) return archiveFormat(url.pathname);
  const format = archiveFormat(`.${named}`);
  if (format || /^(?:false|0)$/i.test(named)) return format;
  throw new Error(`the archive format ${JSON.stringify(named)} is not supported. Use zip, tar.gz, tar.bz2 or tar.xz`);
}
