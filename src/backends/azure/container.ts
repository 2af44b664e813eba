import {
  AnonymousCredential,
  ContainerClient,
  type StoragePipelineOptions,
  StorageSharedKeyCredential,
} from "@azure/storage-blob";
import type { HttpClient } from "../../net/http-client.ts";
import type { Settings } from "../settings.ts";
import { cloudOf } from "./cloud.ts";
import { storageTransport } from "./transport.ts";

/** The container, reached with an access key, a SAS token or an identity, in that order of preference. */
export async function containerOf(settings: Settings, client: HttpClient): Promise<ContainerClient> {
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
  const cloud = await cloudOf(settings, client);
  const usualEndpoint =
    settings.variable("AZURE_STORAGE_SERVICE_ENDPOINT") ?? `https://${account}.blob.${cloud.storageSuffix}`;
  const urlAt = (endpoint = usualEndpoint): string => `${endpoint.replace(/\/$/, "")}/${container}`;
  const silenceMs = (settings.count("timeout_seconds", "ARM_TIMEOUT_SECONDS") ?? 0) * 1000 || undefined;
  const optionsFor = (credentialSource: string | undefined): StoragePipelineOptions => ({
    httpClient: storageTransport(client, { credentialSource, silenceMs }),
    retryOptions: { maxTries: 1 },
  });
  const withKey = (key: string, source: string | undefined, url = urlAt()): ContainerClient =>
    new ContainerClient(url, new StorageSharedKeyCredential(account, key), optionsFor(source));

  const accessKey = settings.string("access_key", "ARM_ACCESS_KEY");
  if (accessKey) return withKey(accessKey, settings.sourceOf("access_key", "ARM_ACCESS_KEY"));
  const sasToken = settings.string("sas_token", "ARM_SAS_TOKEN")?.replace(/^\?/, "");
  if (sasToken) {
    const options = optionsFor(settings.sourceOf("sas_token", "ARM_SAS_TOKEN"));
    return new ContainerClient(`${urlAt()}?${sasToken}`, new AnonymousCredential(), options);
  }
  const [{ identityOf }, { lookUpAccessKey, lookUpBlobEndpoint }] = await Promise.all([
    import("./identity.ts"),
    import("./storage-account.ts"),
  ]);
  const identity = await identityOf(settings, cloud, client);
  const signedIn = { settings, cloud, identity, client };
  const looksUp = settings.bool("lookup_blob_endpoint", "ARM_USE_DNS_ZONE_ENDPOINT");
  const url = urlAt(looksUp ? await lookUpBlobEndpoint(signedIn) : undefined);
  if (settings.bool("use_azuread_auth", "ARM_USE_AZUREAD"))
    return new ContainerClient(url, identity, optionsFor(identity.source));
  return withKey(await lookUpAccessKey(signedIn), `the account's key, looked up with ${identity.source}`, url);
}
