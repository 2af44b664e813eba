import { promisify } from "node:util";
import zlib from "node:zlib";
import { Outage } from "../../net/outage.ts";
import { sha256 } from "../../support/sha256.ts";
import { type BackendType, DEFAULT_WORKSPACE, type ObjectStore, type StateStore } from "../backend.ts";
import { settingsSchema } from "../settings.ts";
import { type LockSlot, SlotLock } from "../slot-lock.ts";
import { Cluster } from "./cluster.ts";
import { CLUSTER_SETTINGS } from "./settings.ts";

const MAX_SECRET_BYTES = 1024 * 1024;
const LOCK_ANNOTATION = "app.terraform.io/lock-info";
const MANAGER_LABEL = "app.kubernetes.io/managed-by";
const DNS_NAME = /^(?=.{1,248}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;
const [gzip, gunzip] = [promisify(zlib.gzip), promisify(zlib.gunzip)];

type Labels = Readonly<Record<string, string>>;

export const backendType: BackendType = {
  schema: settingsSchema({
    ...CLUSTER_SETTINGS,
    strings: [...CLUSTER_SETTINGS.strings, "secret_suffix", "namespace"],
    stringMaps: ["labels"],
  }),
  required: ["secret_suffix"],

  async open(settings) {
    const suffix = settings.required("secret_suffix");
    const ownLabels = Object.fromEntries(settings.pairs("labels"));
    const selector = { tfstate: "true", tfstateSecretSuffix: suffix };
    secretName(DEFAULT_WORKSPACE, suffix);
    const cluster = await Cluster.open(settings, settings.string("namespace", "KUBE_NAMESPACE") ?? "default");
    return {
      workspaces: {
        async list() {
          const names = (await cluster.list("secrets", selector)).flatMap(
            ({ metadata }) => metadata.labels?.tfstateWorkspace ?? [],
          );
          return names.filter((name) => name !== DEFAULT_WORKSPACE);
        },
        async delete(workspace) {
          await cluster.delete("secrets", secretName(workspace, suffix));
          await cluster.delete("leases", `lock-${secretName(workspace, suffix)}`);
        },
      },
      async store(workspace) {
        const labels = { ...selector, tfstateWorkspace: workspace, [MANAGER_LABEL]: "terraform", ...ownLabels };
        const name = secretName(workspace, suffix);
        return new SecretStore(cluster, name, labels, journalSecrets(cluster, name, ownLabels));
      },
      close: () => cluster.close(),
    };
  },
};

function secretName(workspace: string, suffix: string): string {
  const name = `tfstate-${workspace}-${suffix}`;
  if (DNS_NAME.test(name)) return name;
  throw new Error(
    `"${name}" cannot name a secret: the workspace and "secret_suffix" may hold only a-z, 0-9, "-" and "."`,
  );
}

class SecretStore implements StateStore {
  readonly location: string;
  readonly qualifier: string;
  readonly lock: SlotLock;
  /** What the secret held when it was last read or written. */
  private encoded: string | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly name: string,
    private readonly labels: Labels,
    readonly objects: ObjectStore,
  ) {
    this.location = `secret ${cluster.namespace}/${name}`;
    this.qualifier = cluster.server;
    this.lock = new SlotLock([leaseSlot(cluster, `lock-${name}`, labels)], `${cluster.namespace}/${name}`);
  }

  async read(): Promise<Uint8Array | undefined> {
    this.encoded = (await this.cluster.get("secrets", this.name))?.data?.tfstate;
    if (!this.encoded) return undefined;
    return gunzip(Buffer.from(this.encoded, "base64")).catch(() => {
      throw new Error(
        "it holds no whole gzip stream. Terraform splits a state over 1 MiB among secrets, which Tufa does not read",
      );
    });
  }

  async write(data: Uint8Array): Promise<void> {
    const { cluster, name, labels } = this;
    const compressed = await gzip(data);
    if (compressed.length > MAX_SECRET_BYTES) {
      throw new Error(`the state takes ${compressed.length} bytes compressed, and a secret holds at most 1 MiB`);
    }
    const tfstate = compressed.toString("base64");
    const secret = await cluster.get("secrets", name);
    if (secret?.data?.tfstate !== this.encoded) throw new Error("another run has changed it since it was read");
    const isStored = secret
      ? await cluster.update("secrets", { ...secret, data: { ...secret.data, tfstate } })
      : await cluster.create("secrets", {
          metadata: { name, labels, annotations: { encoding: "gzip" } },
          data: { tfstate },
        });
    // A controller may have changed only its metadata, which the next attempt will tell.
    if (!isStored) throw new Outage("the secret changed while it was being written");
    this.encoded = tfstate;
  }
}

/** The lease stays when the lock is released, without a holder. */
function leaseSlot(cluster: Cluster, name: string, labels: Labels): LockSlot {
  return {
    async claim(description) {
      const lease = await cluster.get("leases", name);
      if (lease?.spec?.holderIdentity) return false;
      const annotations = { ...lease?.metadata.annotations, [LOCK_ANNOTATION]: description };
      const metadata = { name, labels, ...lease?.metadata, annotations };
      const claimed = { ...lease, metadata, spec: { ...lease?.spec, holderIdentity: JSON.parse(description).ID } };
      return lease ? cluster.update("leases", claimed) : cluster.create("leases", claimed);
    },
    async read() {
      const lease = await cluster.get("leases", name);
      const ID = lease?.spec?.holderIdentity;
      return ID ? (lease.metadata.annotations?.[LOCK_ANNOTATION] ?? JSON.stringify({ ID })) : undefined;
    },
    async clear(description) {
      const lease = await cluster.get("leases", name);
      if (!lease || lease.spec?.holderIdentity !== JSON.parse(description).ID) return;
      const metadata = {
        ...lease.metadata,
        annotations: { ...lease.metadata.annotations, [LOCK_ANNOTATION]: undefined },
      };
      const isFreed = await cluster.update("leases", {
        ...lease,
        metadata,
        spec: { ...lease.spec, holderIdentity: undefined },
      });
      if (!isFreed) throw new Outage("the lease changed while it was being released");
    },
  };
}

/** They lack the label `tfstate`, by which OpenTofu and Terraform find states. */
function journalSecrets(cluster: Cluster, stateName: string, ownLabels: Labels): ObjectStore {
  // A label's value is too short for every name.
  const digest = sha256(stateName).slice(0, 20);
  const selector = { tufaJournal: digest };
  const labels = { [MANAGER_LABEL]: "tufa", ...ownLabels, ...selector };
  const prefix = `tufa-journal-${digest}-`;
  return {
    location: `secrets ${cluster.namespace}/${prefix}*`,
    maxBytes: MAX_SECRET_BYTES,
    list: async () =>
      (await cluster.list("secrets", selector)).map(({ metadata }) => metadata.name.slice(prefix.length)),
    async get(name) {
      const secret = await cluster.get("secrets", prefix + name);
      return secret && Buffer.from(secret.data?.journal ?? "", "base64");
    },
    async put(name, data) {
      const metadata = { name: prefix + name, labels, annotations: { state: stateName } };
      await cluster.create("secrets", { metadata, data: { journal: Buffer.from(data).toString("base64") } });
    },
    delete: (name) => cluster.delete("secrets", prefix + name),
  };
}
