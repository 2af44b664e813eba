import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { readdirSync, symlinkSync } from "node:fs";
import http from "node:http";
import net from "node:net";
import { after, before, describe, it } from "node:test";
import ssh2 from "ssh2";
import { findProvisioner } from "../../src/provisioners/registry.ts";
import { readPrivateKey } from "../../src/provisioners/ssh/keys.ts";
import { fromPlain } from "../../src/values/plain.ts";
import { Sandbox } from "../support/sandbox.ts";
import { freePort, keygen, listen, newKey, startAgent, startSshd, USER } from "../support/ssh.ts";

describe("provisioners over SSH", () => {
  let box: Sandbox;
  let port: number;

  before(async () => {
    box = await Sandbox.open();
    for (const name of ["host", "bastion", "user", "stranger", "authority"]) await newKey(box, name);
    box.write({ authorized_keys: box.read("user.pub") });
    port = await freePort();
    await startSshd(box, port, "host", "MaxAuthTries 3");
  });
  after(() => box.close());

  async function provision(
    name,
    config,
    connection = {},
    { env = {}, onLine = (_line) => {}, signal = undefined } = {},
  ) {
    const lines: string[] = [];
    const defaults = { host: "127.0.0.1", port, user: USER, private_key: box.read("user"), timeout: "20s" };
    await (await findProvisioner(name)).run({
      config: fromPlain(config),
      connection: fromPlain({ ...defaults, script_path: box.path("run_%RAND%.sh"), ...connection }),
      dir: box.dir,
      env,
      signal: signal ?? new AbortController().signal,
      output(line) {
        lines.push(line);
        onLine(line);
      },
    });
    return lines;
  }

  async function assertLogsIn(connection, options = {}) {
    assert.equal((await provision("remote-exec", { inline: ["echo $((6 * 7))"] }, connection, options)).at(-1), "42");
  }

  it("runs scripts in order on a terminal, and removes them afterwards", async () => {
    box.write({ "one.sh": "test -t 1 && echo one", "two.sh": "#!/bin/bash\necho ${BASH_VERSION:+two} >&2" });
    const lines = await provision("remote-exec", { scripts: ["one.sh", "two.sh"] }, { host_key: box.read("host.pub") });
    assert.deepEqual(lines.slice(-2), ["one", "two"]);
    assert.ok(!readdirSync(box.dir).some((name) => name.startsWith("run_")));
  });

  it("names the script that fails, its status and a likely cause, and runs no later one", async () => {
    box.write({ "crlf.sh": "true\r\nexit 3\n", "later.sh": `touch ${box.path("ran")}` });
    await assert.rejects(
      provision("remote-exec", { scripts: ["crlf.sh", "later.sh"] }),
      /crlf.sh.*status 3.*line endings/,
    );
    assert.ok(!box.exists("ran"));
  });

  it("keeps paths as text", async () => {
    const odd = "it's $(echo a) `b` é;";
    await assertLogsIn({ script_path: box.path(`${odd}.sh`) });
    await provision("file", { content: "text\n", destination: box.path(odd) });
    assert.equal(box.read(odd), "text\n");
  });

  it("copies files, folders and the contents of folders", async () => {
    box.write({ "site/a.txt": "a", "site/deep/empty": "", "existing/kept": "k" });
    symlinkSync("deep", box.path("site/link"));
    await provision("file", { source: "site/a.txt", destination: box.path("renamed") });
    await provision("file", { source: "site", destination: box.path("fresh") });
    await provision("file", { source: "site", destination: box.path("existing") });
    await provision("file", { source: "site/", destination: box.path("existing") });
    const copies = ["renamed", "fresh/a.txt", "fresh/link/empty", "existing/site/a.txt", "existing/a.txt"];
    assert.deepEqual(copies.map(box.read, box), ["a", "a", "", "a", "a"]);
    await assert.rejects(provision("file", { content: "", destination: box.path("no/such") }), /no\/such on the host/);
    await assert.rejects(provision("file", { source: "absent", destination: box.path("x") }), /no such file.*absent/);
    await assert.rejects(provision("file", { content: "", destination: box.path("existing") }), /must name a file/);
    const intoNothing = { source: "site/a.txt", destination: `${box.path("absent")}/` };
    await assert.rejects(provision("file", intoNothing), /has no folder .*absent/);
  });

  it("finds a private key among other text", async () => {
    await assertLogsIn({ private_key: `\uFEFFBag Attributes\n  name: user\n${box.read("user")}# rotated in May\n` });
  });

  it("waits for many hosts at once without a warning from Node", async () => {
    const main = `
      resource "terraform_data" "host" {
        count = 12
        provisioner "remote-exec" {
          connection {
            host    = "127.0.0.1"
            port    = ${await freePort()}
            agent   = false
            timeout = "600ms"
          }
          inline     = ["true"]
          on_failure = continue
        }
      }`;
    box.write({ "many/main.tf": main });
    const { stderr } = await box.tufa(["apply", "-auto-approve", "-parallelism=12"], { cwd: "many" });
    assert.equal(stderr, "");
  });

  it("refuses a wrong host key at once", async () => {
    await assert.rejects(assertLogsIn({ host_key: box.read("stranger.pub") }), /Wrong SSH host key.*presented SHA256:/);
    await newKey(box, "other-type", "ecdsa");
    await assert.rejects(assertLogsIn({ host_key: box.read("other-type.pub") }), /Wrong SSH host key/);
  });

  it("gives up at the timeout, with the last reason", async () => {
    const connection = { private_key: box.read("stranger"), timeout: "300ms" };
    await assert.rejects(assertLogsIn(connection), /timed out.*authentication methods failed/);
  });

  it("says once why it keeps trying", async () => {
    const lines: string[] = [];
    const connection = { port: await freePort(), timeout: "900ms" };
    const onLine = (line) => lines.push(line);
    await assert.rejects(provision("remote-exec", { inline: ["true"] }, connection, { onLine }), /timed out/);
    assert.equal(lines.filter((line) => /^Not yet: .*ECONNREFUSED/.test(line)).length, 1);
  });

  it("waits for a server that starts late", async () => {
    const late = await freePort();
    await Promise.all([assertLogsIn({ port: late }), startSshd(box, late, "host")]);
  });

  for (const [type, options] of [["ed25519"], ["ec", { namedCurve: "P-256" }], ["rsa", { modulusLength: 2048 }]]) {
    it(`logs in with a PKCS #8 ${type} key`, async () => {
      const pem = generateKeyPairSync(type, options).privateKey.export({ type: "pkcs8", format: "pem" });
      const key = readPrivateKey(pem);
      box.write({ authorized_keys: `${box.read("user.pub")}${key.type} ${key.getPublicSSH().toString("base64")}\n` });
      await assertLogsIn({ private_key: pem });
    });
  }

  for (const type of ["ed25519", "ecdsa", "rsa"]) {
    it(`logs in with an ${type} certificate`, async () => {
      await newKey(box, type, type);
      await keygen(box, "-s", "authority", "-I", "test", "-n", USER, `${type}.pub`);
      await assertLogsIn({ private_key: box.read(type), certificate: box.read(`${type}-cert.pub`) });
    });
  }

  it("offers the preferred key of the agent first, and forwards the agent where it may", async () => {
    const env = { SSH_AUTH_SOCK: await startAgent(box, ["stranger", "host", "bastion", "authority", "user"]) };
    const connection = { private_key: null, agent_identity: "user" };
    const lines = await provision("remote-exec", { inline: ['test -S "$SSH_AUTH_SOCK" && echo sent'] }, connection, {
      env,
    });
    assert.equal(lines.at(-1), "sent");
    const strict = await freePort();
    await startSshd(box, strict, "host", "AllowAgentForwarding no");
    await assertLogsIn({ ...connection, port: strict }, { env });
  });

  it("goes through a bastion, whose host key is checked on its own", async () => {
    const bastionPort = await freePort();
    const bastion = await startSshd(box, bastionPort, "bastion");
    const route = { bastion_host: "127.0.0.1", bastion_port: bastionPort, host_key: box.read("host.pub") };
    await assertLogsIn({ ...route, bastion_host_key: box.read("bastion.pub") });
    await bastion.waitFor(/Accepted publickey/);
    await assert.rejects(assertLogsIn({ ...route, bastion_host_key: box.read("host.pub") }), /Wrong SSH host key/);
  });

  it("goes through an HTTP proxy, and reports a connection that it drops", async (t) => {
    const sockets: net.Socket[] = [];
    const proxy = http.createServer().on("connect", (request, socket) => {
      assert.deepEqual([request.url, request.headers["proxy-authorization"]], [`127.0.0.1:${port}`, "Basic dTpw"]);
      const upstream = net.connect(port, "127.0.0.1");
      sockets.push(socket, upstream);
      for (const end of [socket, upstream]) end.on("error", () => undefined);
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(upstream).pipe(socket);
    });
    t.after(() => proxy.close());
    const route = {
      proxy_host: "127.0.0.1",
      proxy_port: await listen(proxy),
      proxy_user_name: "u",
      proxy_user_password: "p",
    };
    await assertLogsIn(route);
    const onLine = (line) => line === "started" && sockets.map((socket) => socket.destroy());
    const script = { inline: ["echo started", "sleep 30"] };
    await assert.rejects(provision("remote-exec", script, route, { onLine }), /connection was dropped/);
  });

  it("stops when interrupted", async () => {
    const stop = new AbortController();
    const options = { signal: stop.signal, onLine: (line) => line === "started" && stop.abort() };
    await assert.rejects(
      provision("remote-exec", { inline: ["echo started", "sleep 30"] }, {}, options),
      /interrupted/,
    );
  });

  it("provisions in an apply, and taints what fails", async () => {
    const resource = (name, hostKey, command) => `
      resource "terraform_data" "${name}" {
        connection {
          host        = "127.0.0.1"
          port        = ${port}
          user        = "${USER}"
          private_key = sensitive(file("../user"))
          host_key    = file("../${hostKey}.pub")
        }
        provisioner "file" {
          content     = self.id
          destination = abspath("${name}.id")
        }
        provisioner "remote-exec" {
          connection {
            host        = "127.0.0.1"
            script_path = abspath("${name}.sh")
          }
          inline = ["${command}"]
        }
      }`;
    const main = [
      resource("good", "host", "echo $((6 * 7))"),
      resource("failing", "host", "exit 3"),
      resource("impostor", "stranger", "true"),
    ];
    box.write({ "stack/main.tf": main.join("\n") });
    const { stdout, stderr } = await box.tufa(["apply", "-auto-approve"], { cwd: "stack", status: 1 });
    assert.match(stdout, /terraform_data\.good \(remote-exec\): 42/);
    assert.match(stderr, /failed with exit status 3/);
    assert.match(stderr, /Wrong SSH host key/);
    const { resources } = JSON.parse(box.read("stack/terraform.tfstate"));
    const instances = Object.fromEntries(resources.map(({ name, instances }) => [name, instances[0]]));
    assert.deepEqual(
      ["good", "failing", "impostor"].map((name) => instances[name].status),
      [undefined, "tainted", "tainted"],
    );
    assert.equal(box.read("stack/good.id"), instances.good.attributes.id);
  });

  // A real sshd checks passwords against the machine's accounts, which a test must not touch.
  for (const method of ["password", "keyboard-interactive"]) {
    it(`gives the password by the ${method} method`, async (t) => {
      const server = new ssh2.Server({ hostKeys: [box.read("host")] }, (client) => {
        client.on("error", () => undefined);
        client.on("authentication", (attempt) => {
          const decide = (given) => (given === "sésame" ? attempt.accept() : attempt.reject());
          if (attempt.method !== method) attempt.reject([method]);
          else if (method === "password") decide(attempt.password);
          else attempt.prompt([{ prompt: "Password:", echo: false }], ([answer]) => decide(answer));
        });
        client.on("tcpip", (accept) => {
          const [channel, upstream] = [accept(), net.connect(port, "127.0.0.1")];
          client.on("close", () => upstream.destroy());
          channel.pipe(upstream).pipe(channel);
        });
      });
      t.after(() => server.close());
      await assertLogsIn({ bastion_host: "127.0.0.1", bastion_port: await listen(server), bastion_password: "sésame" });
    });
  }
});
