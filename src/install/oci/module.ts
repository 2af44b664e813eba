import { extract } from "../archive.ts";
import type { Installation } from "../installation.ts";
import type { PackageAddress } from "../modules/address.ts";
import { OciRepository } from "./repository.ts";

/** Unpacks the module package at `oci://HOST/NAME`, with its `tag` or `digest`, into `target`. */
export async function pullModule(
  installation: Installation,
  { base, parameters }: PackageAddress,
  target: string,
): Promise<void> {
  const [[name, reference] = ["tag", "latest"], other] = parameters;
  if (other || (name !== "tag" && name !== "digest")) throw new Error('it can have one parameter: "tag" or "digest"');
  if (reference.includes(":") !== (name === "digest")) throw new Error(`"${reference}" is not a ${name}`);
  const address = base.replace(/^\w+:\/\//, "");
  const repository = new OciRepository(installation, address);
  const { request, sha256 } = await repository.archive(reference, "application/vnd.opentofu.modulepkg");
  const file = `${target}.archive`;
  if ((await installation.http.download({ ...request, name: address }, file)) !== sha256) {
    throw new Error("the archive does not have the digest that its manifest gives");
  }
  await extract(file, "zip", target, installation.signal);
}
