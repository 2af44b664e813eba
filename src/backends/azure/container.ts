import { AnonymousCredential, ContainerClient, StorageSharedKeyCredential } from "@azure/storage-blob";
import type { Settings } from "../settings.ts";
import { cloudOf } from "./cloud.ts";

const DEFAULT_TIMEOUT_SECONDS = 300;

/** The container, reached with an access key, a SAS token or an identity, in that order of preference. */
export async function containerOf(settings: Settings): Promise<ContainerClient> {
  const account = settings.required("storage_account_name");
  const container = settings.required("container_name");
  if (!/^[0-9a-z]{3,24}$/.test(account)) {
    settings.invalid("storage_account_name", "must be 3 to 24 lower-case letters and digits");
  }
  if (!/^(?=.{3,63}$)[0-9a-z]+(-[0-9a-z]+)*$/.test(container)) {
    settings.invalid(
      "container_name",
      "must be 3 to 63 lower-case letters and digits, with single hyphens between them",
    );
  }
  const cloud = await cloudOf(settings);
  const service =
    settings.variable("AZURE_STORAGE_SERVICE_ENDPOINT") ?? `https://${account}.blob.${cloud.storageSuffix}`;
  const url = `${service.replace(/\/$/, "")}/${container}`;
  const seconds = settings.count("timeout_seconds", "ARM_TIMEOUT_SECONDS") || DEFAULT_TIMEOUT_SECONDS;
  const options = { retryOptions: { maxTries: 4, retryDelayInMs: 500, tryTimeoutInMs: seconds * 1000 } };
  const withKey = (key: string): ContainerClient =>
    new ContainerClient(url, new StorageSharedKeyCredential(account, key), options);

  const accessKey = settings.string("access_key", "ARM_ACCESS_KEY");
  if (accessKey) return withKey(accessKey);
  const sasToken = settings.string("sas_token", "ARM_SAS_TOKEN");
  if (sasToken) return new ContainerClient(`${url}?${sasToken.replace(/^\?/, "")}`, new AnonymousCredential(), options);
  const { identityOf, lookUpAccessKey } = await import("./identity.ts");
  const identity = await identityOf(settings, cloud);
  if (settings.bool("use_azuread_auth", "ARM_USE_AZUREAD")) return new ContainerClient(url, identity, options);
  return withKey(await lookUpAccessKey(settings, cloud, identity));
}
