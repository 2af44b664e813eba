import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { pinnedProgram } from "../support/programs.ts";
import { filesUnder, Registry, registrySandbox, sha256, unwrapped, zipOf } from "../support/registry.ts";
import { type Sandbox, sandbox } from "../support/sandbox.ts";
import { freePort, newKey, openSsh, startAgent, startSshd, USER } from "../support/ssh.ts";

const saying = (text: string): string => `output "o" { value = "${text}" }\n`;
const call = (name: string, source: string, version = ""): string =>
  `module "${name}" {\n  source = "${source}"\n${version && `  version = "${version}"\n`}}\n`;
const COMMIT = "git add . && git -c user.name=t -c user.email=t@example.test commit -qm change";

function manifest(box: Sandbox): Record<string, { Source: string; Dir: string; Version?: string }> {
  const { Modules } = JSON.parse(box.read(".terraform/modules/modules.json"));
  return Object.fromEntries(Modules.map(({ Key, ...entry }) => [Key, entry]));
}

/** Installs with both tools, and insists on the same manifest and the same `main.tf` in each module. */
async function installWithBoth(box: Sandbox): Promise<Record<string, string>> {
  const installed = () => ({
    entries: manifest(box),
    texts: Object.fromEntries(Object.entries(manifest(box)).map(([key, { Dir }]) => [key, box.read(`${Dir}/main.tf`)])),
  });
  await box.tofu(["get"]);
  const expected = installed();
  await box.shell("rm -r .terraform");
  await box.tufa(["get"]);
  assert.deepEqual(installed(), expected);
  return expected.texts;
}

test("registry modules resolve as under tofu, download once, and stay until upgraded", async (t) => {
  const { registry, box } = await registrySandbox(t);
  const publish = (version: string): void =>
    registry.publishModule("acme/net/any", version, {
      "main.tf": saying(version),
      "sub/main.tf": call("up", "../other"),
      "other/main.tf": saying(`other ${version}`),
    });
  for (const version of ["1.0.0", "1.2.0", "2.0.0", "3.0.0-rc1"]) publish(version);
  registry.serveJson("/modules/acme/net/any/2.0.0/download", {
    location: "../../../../../files/acme/net/any-2.0.0.zip",
  });
  const source = `${registry.host}/acme/net/any`;
  box.write({
    "main.tf":
      call("a", source, "~> 1.0") +
      call("b", `${source}//sub`, "~> 1.0") +
      call("c", source) +
      call("d", source, "3.0.0-rc1"),
  });
  const texts = await installWithBoth(box);
  assert.deepEqual(
    [texts.a, texts["b.up"], texts.c, texts.d],
    ["1.2.0", "other 1.2.0", "2.0.0", "3.0.0-rc1"].map(saying),
  );
  registry.requests.length = 0;
  await box.tufa(["get", "-update"]);
  assert.equal(registry.count("/files/acme/net/any-1.2.0.zip"), 1);

  publish("1.3.0");
  await box.tufa(["init"]);
  assert.equal(manifest(box).a?.Version, "1.2.0");
  assert.match((await box.tufa(["get", "-update"])).stdout, new RegExp(`Downloading ${source} 1.3.0 for a\\.\\.\\.`));

  box.write({ "main.tf": call("a", source, ">= 9.0") + call("z", `${registry.host}/acme/absent/any`) });
  const problems = unwrapped((await box.tufa(["get"], { status: 1 })).stderr);
  assert.match(problems, /no version matches ">= 9.0.0". The newest is 2.0.0/);
  assert.equal(box.read(".terraform/modules/a/main.tf"), saying("1.3.0"));
});

test("HTTP archives of each format, X-Terraform-Get and its meta tag install as under tofu", async (t) => {
  const { registry, box } = await registrySandbox(t);
  box.write({ "src/pkg-1.0/main.tf": saying("tar") });
  for (const program of ["xz", "bzip2"]) await pinnedProgram(program);
  await box.shell("for kind in gz xz bz2; do tar caf m.tar.$kind -C src pkg-1.0; done");
  for (const kind of ["gz", "xz", "bz2"]) registry.serve(`/m.tar.${kind}`, readFileSync(box.path(`m.tar.${kind}`)));
  const zip = zipOf({ "main.tf": saying("zip"), "dé jà/main.tf": saying("inner") });
  const base = `https://${registry.host}`;
  registry.serve("/blob", zip);
  registry.serve("/header", "", { "x-terraform-get": `${base}/m.tar.gz//pkg-1.0` });
  registry.serve("/meta", `<html><head><meta name="terraform-get" content="${base}/blob?archive=zip" /></head></html>`);
  const sources = {
    gz: "/m.tar.gz//*",
    xz: "/m.tar.xz//pkg-1.0",
    bz: "/m.tar.bz2//pkg-*",
    blob: `/blob//dé jà?archive=zip&checksum=sha256:${sha256(zip)}`,
    header: "/header",
    meta: "/meta",
  };
  box.write({
    "main.tf": Object.entries(sources)
      .map(([name, rest]) => call(name, base + rest))
      .join(""),
  });
  const texts = await installWithBoth(box);
  assert.deepEqual([texts.xz, texts.blob, texts.header, texts.meta], ["tar", "inner", "tar", "zip"].map(saying));
});

test("a URL's password and signature reach its own server only, and no output", async (t) => {
  const { registry, box } = await registrySandbox(t);
  const elsewhere = await Registry.start(t);
  registry.serve("/m.zip", "", { location: `https://${elsewhere.host}/m.zip?signature=hush` }, 307);
  box.write({ "main.tf": `variable "s" {}\nmodule "m" { source = var.s }\n` });
  const source = `https://me:hush@${registry.host}/m.zip?token=hush%20`;
  const { stdout, stderr } = await box.tufa(["init", `-var=s=${source}`], { status: 1 });
  assert.doesNotMatch(stdout + stderr, /hush/);
  assert.deepEqual(registry.requests, [
    { path: "/m.zip", url: "/m.zip?token=hush%20", authorization: `Basic ${btoa("me:hush")}` },
  ]);
  assert.equal(elsewhere.requests[0]?.authorization, undefined);

  box.write({ "../home/.netrc": "machine other login x password y\nmachine 127.0.0.1\n  login net\n  password rc\n" });
  registry.serve("/m.zip", zipOf({ "main.tf": "" }));
  await box.tufa(["init", `-var=s=https://${registry.host}/m.zip`]);
  assert.equal(registry.requests.at(-1)?.authorization, `Basic ${btoa("net:rc")}`);
});

test("git clones shallowly, and from behind a shorthand", async (t) => {
  const box = await sandbox(t, { "repo.git/main.tf": saying("one") });
  await box.shell(`cd repo.git && git init -q && ${COMMIT} && echo '# two' >> main.tf && ${COMMIT} && git tag v2`);
  await box.shell(`git config --global url.file://${box.dir}/.insteadOf https://github.com/acme/`);
  box.write({ "main.tf": call("short", "github.com/acme/repo?ref=v2&depth=1") });
  const { stdout } = await box.tufa(["get"], { env: { GIT_DIR: "/nowhere" } });
  assert.match(stdout, /Downloading git::https:\/\/github.com\/acme\/repo.git\?ref=v2&depth=1 for short/);
  assert.equal((await box.shell("git -C .terraform/modules/short rev-list --count HEAD")).stdout, "1\n");
});

test("git clones from a real SSH server with a given key or the agent, and reports a refused login", async (t) => {
  const box = await sandbox(t, { "repo.git/sub/main.tf": saying("one") });
  await box.shell(`cd repo.git && git init -q && ${COMMIT} && git tag v1`);
  for (const name of ["host", "user"]) await newKey(box, name);
  const port = await freePort();
  box.write({
    authorized_keys: box.read("user.pub"),
    known_hosts: `[127.0.0.1]:${port} ${box.read("host.pub")}`,
    ssh_config: `BatchMode yes\nIdentityFile none\nUserKnownHostsFile ${box.path("known_hosts")}\n`,
  });
  await startSshd(box, port, "host");
  const env = { GIT_SSH_COMMAND: `${await openSsh("ssh")} -F ${box.path("ssh_config")}` };
  const repository = `git::ssh://${USER}@127.0.0.1:${port}${box.dir}/repo.git`;

  box.write({ "main.tf": call("m", `${repository}//sub?ref=v1`) });
  assert.match(unwrapped((await box.tufa(["get"], { env, status: 1 })).stderr), /Permission denied/);
  await box.tufa(["get"], { env: { ...env, SSH_AUTH_SOCK: await startAgent(box, ["user"]) } });
  assert.equal(box.read(".terraform/modules/m/sub/main.tf"), saying("one"));

  const key = encodeURIComponent(btoa(box.read("user")));
  box.write({ "main.tf": call("keyed", `${repository}?sshkey=${key}`) });
  assert.match((await box.tufa(["get"], { env })).stdout, /repo.git\?sshkey=redacted for keyed/);
  assert.equal(box.read(".terraform/modules/keyed/sub/main.tf"), saying("one"));
  assert.equal(filesUnder(box, ".terraform").filter((name) => name.endsWith(".key")).length, 0);
});

test("bad sources are refused by name, run nothing and leave nothing", async (t) => {
  const box = await sandbox(t, { "repo/main.tf": "", "m.zip": zipOf({ "main.tf": "" }), "src/main.tf": "" });
  await box.shell(
    `(cd repo && git init -q && ${COMMIT}) && tar czPf up.tgz src/../src/main.tf && ln -s ../../.. src/out && tar czf link.tgz src`,
  );
  box.write({ SUMS: `${"0".repeat(64)}  m.zip` });
  const here = `file://${box.dir}`;
  const cases: [string, RegExp][] = [
    [`git::${here}/repo?ref=--orphan=x`, /cannot start with "-"/],
    [`git::ssh://-oProxyCommand=x/repo`, /cannot start with "-"/],
    [`git::${here}/repo?ref=$(touch%20${box.dir}/ran)`, /git checkout failed/],
    [`git::${here}/repo?depth=--bare`, /"depth" must be a whole number/],
    [`git::${here}/repo//absent`, /no subdirectory "absent"/],
    ["hg::https://example.test/repo", /"hg" sources are not supported, although OpenTofu/],
    ["oci://127.0.0.1:1/repo:v1", /a lower-case name with no tag/],
    ["gcs::https://example.test/bucket/m.zip", /a Cloud Storage address has the form/],
    [`${here}/m.zip?checksum=md5:${"0".repeat(32)}`, /md5 checksum is \w+, not 0000/],
    [`${here}/m.zip?checksum=file:${here}/SUMS`, /sha256 checksum is \w+, not 0000/],
    ["git::ext::true://repo", /must start with/],
    [`${here}/up.tgz`, /would land outside its folder/],
    [`${here}/link.tgz`, /linkpath/],
  ];
  for (const [index, [source]] of cases.entries()) box.write({ [`m${index}.tf`]: call(`m${index}`, source) });
  const problems = unwrapped((await box.tufa(["get"], { status: 1 })).stderr).split("Error:");
  for (const [index, [, message]] of cases.entries()) {
    assert.match(problems.find((each) => each.includes(`the module "m${index}"`)) ?? "", message);
  }
  assert.deepEqual(filesUnder(box, ".terraform"), ["modules.json"]);
  assert.equal(box.exists("ran"), false);
});

test("a git address may name a remote helper, and an archive's checksum may be in a file", async (t) => {
  const zip = zipOf({ "main.tf": saying("zip") });
  const box = await sandbox(t, { "repo/main.tf": saying("git"), "m.zip": zip, SUMS: `${sha256(zip)}  m.zip\n` });
  await box.shell(`cd repo && git init -q && ${COMMIT}`);
  const helper = `read -r _; printf 'connect\\n\\n'; read -r _ service; echo; exec git "\${service#git-}" ${box.path("repo")}`;
  box.addCommand("git-remote-codecommit", ["sh", "-c", helper]);
  const sources = {
    plain: "git::codecommit://repo",
    regional: "git::codecommit::eu-west-1://profile@repo",
    zip: `file://${box.dir}/m.zip?checksum=file:file://${box.dir}/SUMS`,
  };
  for (const [name, source] of Object.entries(sources)) box.write({ [`${name}.tf`]: call(name, source) });
  await box.tufa(["get"]);
  const texts = Object.keys(sources).map((name) => box.read(`.terraform/modules/${name}/main.tf`));
  assert.deepEqual(texts, ["git", "git", "zip"].map(saying));
});

test("-from-module fills an empty folder only", async (t) => {
  const { registry, box } = await registrySandbox(t);
  const files = { "start/main.tf": call("kid", "./kid"), "start/kid/main.tf": saying("kid"), "start/.hidden": "" };
  registry.publishModule("acme/app/any", "1.0.0", files);
  const flag = `-from-module=${registry.host}/acme/app/any//start`;
  await box.tufa(["init", flag]);
  assert.deepEqual(filesUnder(box, ".").sort(), ["main.tf", "main.tf", "modules.json"]);
  assert.equal(manifest(box).kid?.Dir, "kid");
  assert.match((await box.tufa(["init", flag], { status: 1 })).stderr, /not empty/);

  box.write({ "../notes/README.md": "mine", "kid/README.md": "theirs" });
  const refused = await box.tufa(["init", "-from-module=../work/kid"], { cwd: "../notes", status: 1 });
  assert.match(unwrapped(refused.stderr), /holds README\.md/);
  assert.equal(box.read("../notes/README.md"), "mine");

  await box.shell("mkdir ../copy");
  await box.tufa(["init", "-from-module=../work/kid"], { cwd: "../copy" });
  assert.equal(box.read("../copy/main.tf"), saying("kid"));
});

test("the modules of test files, and their providers, are installed as under tofu", async (t) => {
  const run = (name: string, source: string): string =>
    `run "${name}" {\n  module {\n    source = "${source}"\n  }\n}\n`;
  const box = await sandbox(t, {
    "main.tf": "",
    "top.tftest.hcl": run("first", "./setup"),
    "tests/deep.tftest.hcl": `${run("second", "./setup")}run "plain" {}\nprovider "random" {}\n`,
    "setup/main.tf": `${call("kid", "../kid")}resource "null_resource" "a" {}\n`,
    "kid/main.tf": "",
  });
  assert.ok("test.tests.deep.second.kid" in (await installWithBoth(box)));
  await box.tufa(["init"]);
  assert.match(box.read(".terraform.lock.hcl"), /hashicorp\/null[\s\S]*hashicorp\/random/);
  await box.tofu(["init", "-lockfile=readonly"]);
});

test("an S3 archive and an S3 folder install, and a missing key is named", async (t) => {
  const box = await sandbox(t);
  const moto = await pinnedProgram("moto_server", "moto=5.1.22", "flask", "flask-cors");
  const [, endpoint] = await box.start(moto, ["-H", "127.0.0.1", "-p", "0"]).waitFor(/Running on (http:\S+)/);
  const objects = {
    "": "",
    "/m.zip": zipOf({ "main.tf": saying("zip") }),
    "/dir/main.tf": saying("dir"),
    "/dir2/x": "",
  };
  for (const [key, body] of Object.entries(objects)) {
    const headers = { "content-type": "application/octet-stream" };
    assert.ok((await fetch(`${endpoint}/modules${key}`, { method: "PUT", headers, body })).ok);
  }
  const base = `s3::${endpoint}/modules`;
  box.write({
    "main.tf":
      call("zip", `${base}/m.zip?aws_access_key_id=id&aws_access_key_secret=hush`) + call("dir", `${base}/dir`),
  });
  const env = { AWS_ACCESS_KEY_ID: "test", AWS_SECRET_ACCESS_KEY: "test" };
  assert.doesNotMatch((await box.tufa(["get"], { env })).stdout, /hush/);
  assert.equal(box.read(".terraform/modules/zip/main.tf"), saying("zip"));
  assert.deepEqual(filesUnder(box, ".terraform/modules/dir"), ["main.tf"]);

  box.write({ "main.tf": call("gone", `${base}/gone.zip`) });
  assert.match(
    unwrapped((await box.tufa(["get"], { env, status: 1 })).stderr),
    /gone.zip: The specified key does not exist/,
  );
});

test("a relative source that leaves its package is refused, though another installed module lies there", async (t) => {
  const box = await sandbox(t, { "lib/app/main.tf": 'module "inner" { source = "../base" }', "other/main.tf": "" });
  const call = (name, folder) => `module "${name}" { source = ${JSON.stringify(box.path(folder))} }\n`;
  box.write({ "root/main.tf": call("base", "other") + call("web", "lib/app") });
  const { stderr } = await box.tufa(["init"], { cwd: "root", status: 1 });
  assert.match(stderr, /Local module path escapes module package/);
});
