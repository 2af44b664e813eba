import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import { stringify } from "yaml";
import { Cluster } from "../../src/backends/kubernetes/cluster.ts";
import { HttpClient } from "../../src/net/http-client.ts";
import { jsonIn, jsonRequest } from "../../src/net/json.ts";
import { loadRoot } from "../../src/workspace/config.ts";
import { deleteWorkspace } from "../../src/workspace/state/workspaces.ts";
import { backendContract } from "../support/backends/contract.ts";
import { assertReadsRemoteState } from "../support/backends/remote-state.ts";
import { eventually, startKubernetes } from "../support/backends/servers.ts";
import { terraformProgram } from "../support/programs.ts";
import { dataObject, LOCKED, open, store, stored } from "../support/states.ts";

const { project, server, port } = backendContract({
  type: "kubernetes",
  start: startKubernetes,
  interception: (cluster) => cluster,
  arguments: (name) => ({ secret_suffix: name }),
  env: (port) => ({
    KUBE_HOST: `https://127.0.0.1:${port}`,
    KUBE_TOKEN: "admin",
    // OpenTofu insists on a path, though not on a file.
    KUBE_CONFIG_PATH: "absent",
    KUBE_CLUSTER_CA_CERT_DATA: authority(),
  }),
});

const authority = () => readFileSync(server().certificate, "utf8");
const WITHOUT_VARIABLES = { KUBE_CONFIG_PATH: "", KUBE_HOST: "", KUBE_TOKEN: "", KUBE_CLUSTER_CA_CERT_DATA: "" };
const ADMIN = { authorization: "Bearer admin" };

async function api(route: string, content?: object) {
  const client = new HttpClient({ env: {} }, { ca: authority() });
  const request = content ? jsonRequest("POST", content, ADMIN) : { method: "GET", headers: ADMIN };
  return jsonIn(
    await client.send(new URL(`https://127.0.0.1:${port()}/${route}`), request).finally(() => client.close()),
  );
}

/** What the backend's documentation asks for, in a namespace of its own. */
async function namespaceFor(name: string) {
  await api("api/v1/namespaces", { metadata: { name } });
  const rbac = `apis/rbac.authorization.k8s.io/v1/namespaces/${name}`;
  const verbs = ["get", "list", "create", "update", "delete"];
  await api(`${rbac}/roles`, {
    metadata: { name },
    rules: [{ apiGroups: ["*"], resources: ["secrets", "leases"], verbs }],
  });
  const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name };
  await api(`${rbac}/rolebindings`, { metadata: { name }, roleRef, subjects: [{ kind: "User", name }] });
}

it("serves as terraform_remote_state", async (t) => assertReadsRemoteState((await project(t)).box));

it("reads merged kubeconfig files with a client certificate, as OpenTofu does", async (t) => {
  await namespaceFor("test");
  const { box, context, name } = await project(t, { namespace: "test", labels: { team: "net" } });
  const cluster = { server: `https://127.0.0.1:${port()}`, "certificate-authority": "ca.pem" };
  const user = { "client-certificate": server().certificate, "client-key-data": readFileSync(server().key, "base64") };
  const contexts = [{ name: "work", context: { cluster: "c", user: "u" } }];
  box.write({
    "my kube/first": stringify({ "current-context": "work", clusters: [{ name: "c", cluster }] }).replaceAll(
      "\n",
      "\r\n",
    ),
    "my kube/ca.pem": authority(),
    second: stringify({
      "current-context": "home",
      contexts,
      users: [{ name: "u", user }],
      clusters: [{ name: "c", cluster: {} }],
    }),
  });
  const env = { ...box.env, ...WITHOUT_VARIABLES, KUBE_CONFIG_PATHS: "my kube/first:absent:second" };
  await eventually(() => store({ ...context, env }, dataObject("a")));
  assert.equal((await box.tofu(["state", "list"], { env })).stdout, "terraform_data.a\n");
  const { items } = await api("api/v1/namespaces/test/secrets?labelSelector=team=net");
  assert.deepEqual(
    items.map(({ metadata }) => metadata.name),
    [`tfstate-default-${name}`],
  );

  await assert.rejects(stored({ ...context, env: { ...env, KUBE_CTX: "home" } }), /no context named "home"/);
  await assert.rejects(
    stored({ ...context, env: { ...env, KUBE_CONFIG_PATHS: "absent" } }),
    /names no file that exists/,
  );
  box.write({ second: "token: [marzipan" });
  await assert.rejects(stored({ ...context, env }), /second is not valid YAML$/);
});

it("runs a credential plugin, again when its token expires", async (t) => {
  const status = { token: "admin", expirationTimestamp: new Date().toISOString() };
  const CREDENTIAL = JSON.stringify({
    apiVersion: "client.authentication.k8s.io/v1beta1",
    kind: "ExecCredential",
    status,
  });
  const args = ["-c", 'echo "$KUBERNETES_EXEC_INFO" >> calls; echo "$CREDENTIAL"'];
  const exec = { api_version: "client.authentication.k8s.io/v1beta1", command: "sh", args, env: { CREDENTIAL } };
  const { box, context } = await project(t, { exec });
  const env = { ...box.env, KUBE_TOKEN: "" };
  await store({ ...context, env }, dataObject("a"));
  assert.match(box.read("calls"), /(.*"kind":"ExecCredential".*\n){2}/);
  assert.equal((await box.tofu(["state", "list"])).stdout, "terraform_data.a\n");
});

it("names a refusal and a bad name", async (t) => {
  await assert.rejects(project(t, { token: "guest" }), /403.*User "guest" cannot list/);
  await assert.rejects(project(t, { secret_suffix: "My_State" }), /cannot name a secret/);
});

const incompressible = (megabytes: number) => dataObject("large", randomBytes(megabytes * 500_000).toString("base64"));
const secretsOf = async (name: string) =>
  (await api(`api/v1/namespaces/default/secrets?labelSelector=team=${name}`)).items.map(
    ({ metadata }) => metadata.name,
  );

it("splits a large state among secrets as Terraform does, and follows it as it grows and shrinks", async (t) => {
  const { box, context, name } = await project(t, { labels: { team: "split" } });
  const terraform = async (...args: string[]) => (await box.run(await terraformProgram(), args)).stdout;
  await store(context, incompressible(2.5));
  assert.deepEqual(
    await secretsOf("split"),
    ["", "-part-1", "-part-2"].map((end) => `tfstate-default-${name}${end}`),
  );
  await terraform("init", "-reconfigure");
  await terraform("state", "mv", "terraform_data.large", "terraform_data.moved");
  assert.deepEqual(await stored(context), ["terraform_data.moved"]);
  await box.tufa(["state", "rm", "terraform_data.moved"]);
  assert.deepEqual(await secretsOf("split"), [`tfstate-default-${name}`]);
  await store(context, dataObject("small"));
  await box.tofu(["init", "-reconfigure"]);
  assert.equal((await box.tofu(["state", "list"])).stdout, "terraform_data.small\n");
});

it("keeps a split state whole at every moment of a write, and deletes all of it with its workspace", async (t) => {
  const { context } = await project(t, { labels: { team: "whole" } });
  const root = await loadRoot(context);
  const blue = { ...context, workspaceName: "blue" };
  await store(blue, incompressible(1.2));
  const holder = await open(blue, LOCKED);
  holder.state.put(dataObject("added"));
  const seen: number[] = [];
  for (const method of ["create", "update"]) {
    const write = Cluster.prototype[method];
    t.mock.method(Cluster.prototype, method, async function (...args) {
      const isStored = await write.apply(this, args);
      seen.push((await stored(blue)).length);
      return isStored;
    });
  }
  await holder.save().finally(() => t.mock.restoreAll());
  await holder.close();
  assert.deepEqual(seen, [1, 1, 2]);
  await deleteWorkspace(context, root, "blue", { ...LOCKED, force: true });
  assert.deepEqual(await secretsOf("whole"), []);
});

it("neither overwrites nor deletes another state whose name is that of a part", async (t) => {
  const { context } = await project(t, { secret_suffix: "shop" });
  const other = { ...(await project(t, { secret_suffix: "shop-part-1" })).context, workspaceName: "blue" };
  await store(other, dataObject("theirs"));
  await store({ ...context, workspaceName: "blue" }, dataObject("ours"));
  await deleteWorkspace(context, await loadRoot(context), "blue", { ...LOCKED, force: true });
  await assert.rejects(store({ ...context, workspaceName: "blue" }, incompressible(1.2)), /holds something else/);
  assert.deepEqual(await stored(other), ["terraform_data.theirs"]);
});
