import { Outage } from "../../net/outage.ts";
import { type BackendType, DEFAULT_WORKSPACE, type ObjectStore } from "../backend.ts";
import { settingsSchema } from "../settings.ts";
import { type LockSlot, SlotLock } from "../slot-lock.ts";
import { Cluster, type Labels } from "./cluster.ts";
import { CLUSTER_SETTINGS } from "./settings.ts";
import { digestOf, MAX_SECRET_BYTES, StateSecrets } from "./state-secrets.ts";

const LOCK_ANNOTATION = "app.terraform.io/lock-info";
const MANAGER_LABEL = "app.kubernetes.io/managed-by";
const DNS_NAME = /^(?=.{1,248}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;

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
    const tufaLabels = { [MANAGER_LABEL]: "tufa", ...ownLabels };
    const labelsOf = (workspace: string): Labels => ({
      ...selector,
      tfstateWorkspace: workspace,
      [MANAGER_LABEL]: "terraform",
      ...ownLabels,
    });
    const secretsOf = (workspace: string): StateSecrets =>
      new StateSecrets(cluster, secretName(workspace, suffix), { state: labelsOf(workspace), copy: tufaLabels });
    return {
      workspaces: {
        async list() {
          const names = (await cluster.list("secrets", selector)).flatMap(
            ({ metadata }) => metadata.labels?.tfstateWorkspace ?? [],
          );
          return names.filter((name) => name !== DEFAULT_WORKSPACE);
        },
        async delete(workspace) {
          await secretsOf(workspace).delete();
          await cluster.delete("leases", `lock-${secretName(workspace, suffix)}`);
        },
      },
      async store(workspace) {
        const name = secretName(workspace, suffix);
        const path = `${cluster.namespace}/${name}`;
        const secrets = secretsOf(workspace);
        return {
          location: `secret ${path}`,
          qualifier: cluster.server,
          read: () => secrets.read(),
          write: (data) => secrets.write(data),
          lock: new SlotLock([leaseSlot(cluster, `lock-${name}`, labelsOf(workspace))], path),
          objects: journalSecrets(cluster, name, tufaLabels),
        };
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
function journalSecrets(cluster: Cluster, stateName: string, tufaLabels: Labels): ObjectStore {
  const digest = digestOf(stateName);
  const selector = { tufaJournal: digest };
  const labels = { ...tufaLabels, ...selector };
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
