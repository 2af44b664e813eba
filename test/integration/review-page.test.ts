import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { type Browser, chromium } from "playwright-core";
import { renderPage } from "../../src/render/review/page.ts";
import { startMoto } from "../support/backends/servers.ts";
import { block, COMPUTED, change, planOf, replacing, TEXT, UNKNOWN } from "../support/plans.ts";
import { findOnPath, MissingProgram } from "../support/programs.ts";
import { providerMirror } from "../support/providers.ts";
import { ReviewBench } from "../support/review-bench.ts";
import { sandbox } from "../support/sandbox.ts";

const MARKUP = `</script></pre><img src=x onerror='document.title=1'>`;

const CONFIG = `
variable "generation" { default = 1 }
variable "password" {
  default   = "hunter2"
  sensitive = true
}
resource "terraform_data" "network" { triggers_replace = var.generation }
resource "terraform_data" "subnet" { triggers_replace = terraform_data.network.id }
resource "terraform_data" "server" { triggers_replace = terraform_data.subnet.id }
resource "terraform_data" "login" { input = "\${var.password}-\${var.generation}" }
resource "terraform_data" "markup" {
  for_each = toset(var.generation == 1 ? [] : ["${MARKUP}"])
  input    = { (each.key) = "first\\n\${each.key}" }
}
output "password" {
  value     = "\${var.password}-\${var.generation}"
  sensitive = true
}
`;

let browser: Browser;

before(async () => {
  const executablePath = findOnPath("chromium") ?? findOnPath("chromium-browser") ?? findOnPath("google-chrome");
  if (!executablePath) throw new MissingProgram("chromium");
  const offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
  browser = await chromium.launch({ executablePath, args: [...offline, "--disable-gpu", "--no-first-run"] });
});

after(() => browser?.close());

/** Opens the text as a file, and collects everything that a self-contained page should never do. */
async function open(box, text, options = {}) {
  box.write({ "plan.html": text });
  const url = pathToFileURL(box.path("plan.html")).href;
  const page = await browser.newPage({ offline: true, ...options });
  const problems = [];
  page.on("request", (request) => request.url() === url || problems.push(request.url()));
  page.on("console", (message) => problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.message));
  await page.goto(url);
  return { page, problems, shown: () => page.locator(".change:not([hidden]) > summary code").allTextContents() };
}

test("the page of a saved plan", async (t) => {
  const box = await sandbox(t, { "main.tf": CONFIG });
  await box.tufa(["apply", "-auto-approve"]);
  await box.tufa(["plan", "-var", "generation=2", "-out", "tfplan"]);
  const { stdout } = await box.tufa(["show", "-html", "tfplan"]);
  const { page, problems, shown } = await open(box, stdout);
  const replaced = ["terraform_data.network", "terraform_data.server", "terraform_data.subnet"];

  await t.test("gives totals, and destructive changes first", async () => {
    assert.equal(await page.title(), "Plan: 4 to add, 1 to change, 3 to destroy.");
    assert.deepEqual((await shown()).slice(0, 3), replaced);
  });

  await t.test("holds no sensitive value", () => assert.doesNotMatch(stdout, /hunter2/));

  await t.test("shows markup in names and values as text", async () => {
    await page.click("details.create summary");
    assert.equal((await page.innerText("details.create pre")).split(MARKUP).length - 1, 3);
    assert.equal(await page.locator("img").count(), 0);
  });

  await t.test("traces a replacement to its cause", async () => {
    await page.click('details[data-resource="terraform_data.server"] summary');
    assert.deepEqual(await page.locator("details[open] .trail li").allInnerTexts(), [
      "terraform_data.subnet triggers_replace follows terraform_data.network.id",
      "terraform_data.network triggers_replace changed in the configuration or through var.generation",
    ]);
    assert.equal(await page.locator("svg path.edge.cause").count(), 2);
  });

  await t.test("filters by action, cause, resource and text", async () => {
    for (const [toggle, expected] of [
      [".to-change", ["terraform_data.login"]],
      [".root", [...replaced, "terraform_data.login", `terraform_data.markup["${MARKUP}"]`]],
      ['.node[data-resource="terraform_data.subnet"]', ["terraform_data.subnet"]],
    ]) {
      await page.click(toggle);
      assert.deepEqual(await shown(), expected);
      await page.click("#reset");
    }
    await page.fill("#search", "SENSITIVE input");
    assert.deepEqual(await shown(), ["terraform_data.login"]);
  });

  await t.test("loads nothing and logs nothing", () => assert.deepEqual(problems, []));
});

test("a page of 2,000 changes can be searched, and says that its graph is partial", async (t) => {
  const schema = block({ id: COMPUTED, parent: TEXT });
  const changes = Array.from({ length: 2000 }, (_, index) => {
    const parent = Math.floor(index / 20) * 20;
    const sides = [
      { id: `id-${index}.`, parent: `id-${parent}.` },
      { id: UNKNOWN, parent: UNKNOWN },
    ];
    return change(`vm.n${index}`, schema, sides, replacing("parent", ...(parent === index ? [] : [`vm.n${parent}`])));
  });
  const { page, problems, shown } = await open(await sandbox(t, {}), await renderPage(planOf(changes)));
  assert.equal(await page.innerText("#shown"), "2000 of 2000 shown");
  await page.fill("#search", "id-1999.");
  assert.deepEqual(await shown(), ["vm.n1999"]);
  assert.match(await page.innerText("#graph p.hint"), /Showing 120 of 2000 resources/);
  assert.deepEqual(problems, []);
});

const SCREENS = [
  { width: 375, height: 667 },
  { width: 800, height: 1000 },
  { width: 1280, height: 800 },
];

const CHAIN = [..."bcdefgh"].map(
  (name, at) => `resource "cloud_thing" "${name}" { name = cloud_thing.${"abcdefg"[at]}.id }`,
);

const busyConfig = (resource, more = "") => `
variable "env" { default = "test" }
resource "cloud_thing" "a" { name = var.env }
${CHAIN.join("\n")}
resource "cloud_thing" "fleet" { count = var.env == "test" ? 30 : 29 }
resource "cloud_thing" "wide" {
  count = 30
  note  = cloud_thing.a.id
}
resource "cloud_thing" "${resource}" {
  name = "reports/annual.pdf"
  note = var.env
}
check "up" {
  assert {
    condition     = var.env == "test"
    error_message = "The certificate has expired."
  }
}
${more}`;

test("the page of a busy plan", async (t) => {
  const bench = new ReviewBench();
  await bench.apply(busyConfig("old"));
  const moved = "moved {\nfrom = cloud_thing.old\nto = cloud_thing.file\n}";
  const { plan } = await bench.plan(busyConfig("file", moved), { variables: { env: "prod" }, refresh: false });
  const { page, problems, shown } = await open(await sandbox(t, {}), await renderPage(plan));

  await t.test("shows what is destroyed, and why, on the first screen", async () => {
    for (const screen of SCREENS) {
      await page.setViewportSize(screen);
      for (const summary of ["details.destroy > summary", "details.replace > summary"]) {
        const { y, height } = await page.locator(summary).first().boundingBox();
        assert.ok(y + height <= screen.height, `${summary} ends at ${y + height} of ${screen.height}`);
      }
      assert.equal(await page.evaluate("document.documentElement.scrollWidth"), screen.width);
    }
    assert.match(await page.innerText("details.destroy .cause"), /out of range for count, possibly through var.env/);
  });

  await t.test("tells of the failed check and of the skipped refresh", async () => {
    assert.match(await page.innerText("#notices"), /check.up The certificate has expired.*-refresh=false/s);
  });

  await t.test("reaches the search box in three presses of Tab, and never hides the focus under it", async () => {
    await page.setViewportSize(SCREENS[0]);
    let presses = 0;
    for (; presses <= 3 && (await page.evaluate("document.activeElement.id")) !== "search"; presses++) {
      await page.keyboard.press("Tab");
    }
    assert.ok(presses <= 3);
    await page.locator(".change > summary").nth(20).focus();
    for (let step = 0; step < 20; step++) {
      await page.keyboard.press("Shift+Tab");
      const [focused, controls] = [
        await page.locator(":focus").boundingBox(),
        await page.locator("#controls").boundingBox(),
      ];
      assert.ok(focused.y >= controls.y + controls.height, `the focus is at ${focused.y}`);
    }
    await page.setViewportSize(SCREENS[2]);
  });

  await t.test(
    "has the totals of the Plan: line, in which replacements destroy and a move that changes is a move",
    async () => {
      assert.equal(await page.title(), "Plan: 8 to add, 31 to change, 9 to destroy.");
      const totals = ["8 to add", "31 to change", "9 to destroy", "8 to replace", "1 to move"];
      assert.deepEqual(await page.locator(".total").allInnerTexts(), totals);
      await page.click(".to-destroy");
      assert.equal((await shown()).length, 9);
      await page.click("#reset");
      assert.deepEqual(await page.locator('[data-resource="cloud_thing.file"] .badge').allTextContents(), [
        "update",
        "move",
      ]);
    },
  );

  await t.test("finds a value that does not change", async () => {
    await page.fill("#search", "annual.pdf");
    assert.deepEqual(await shown(), ["cloud_thing.file"]);
    await page.click("#reset");
  });

  await t.test("unfolds a long trail", async () => {
    const last = page.locator('.change[data-resource="cloud_thing.h"]');
    await last.locator("> summary").click();
    assert.equal(await last.locator(".trail li:visible").count(), 3);
    await last.locator(".more summary").click();
    assert.equal(await last.locator(".trail li:visible").count(), 7);
  });

  await t.test("has a legend, and does not paint a box as deleted for one instance", async () => {
    assert.match(await page.innerText("#legend"), /destroy\s+replace\s+update\s+unchanged/);
    const fleet = page.locator('.node[data-resource="cloud_thing.fleet"]');
    assert.equal(await fleet.getAttribute("class"), "node mixed");
    assert.match(await fleet.textContent(), /1 to destroy, 29 unchanged.*fleet 1 of 30/s);
  });

  await t.test("loads nothing and logs nothing", () => assert.deepEqual(problems, []));
});

const awsConfig = (endpoint, { tags = '{ Env = "prod", Owner = "bob" }' } = {}) => `
provider "aws" {
  region                      = "us-east-1"
  access_key                  = "test"
  secret_key                  = "test"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  endpoints {
    ec2 = "${endpoint}"
    ssm = "${endpoint}"
    sts = "${endpoint}"
  }
  default_tags { tags = ${tags} }
}
variable "port" { default = 80 }
resource "aws_security_group" "web" {
  name = "web"
  ingress {
    from_port   = var.port
    to_port     = var.port
    protocol    = "tcp"
    cidr_blocks = ["10.0.0.0/8"]
  }
}
resource "aws_ssm_parameter" "timeout" {
  name           = "timeout"
  type           = "String"
  insecure_value = "30"
}`;

test("the page explains in-place drift, nested blocks and default tags of the AWS provider", async (t) => {
  const moto = await startMoto();
  t.after(() => moto.stop());
  const endpoint = `http://127.0.0.1:${moto.port}`;
  const box = await sandbox(t, { "main.tf": awsConfig(endpoint) });
  box.env.TF_CLI_CONFIG_FILE = (await providerMirror(["hashicorp/aws/6.46.0"])).cliConfig;
  await box.shell("tufa init && tufa apply -auto-approve");
  const headers = {
    "x-amz-target": "AmazonSSM.PutParameter",
    authorization: "AWS4-HMAC-SHA256 Credential=test/0/us-east-1/ssm/aws4_request",
  };
  const body = JSON.stringify({ Name: "timeout", Value: "99", Type: "String", Overwrite: true });
  assert.ok((await fetch(endpoint, { method: "POST", headers, body })).ok);
  box.write({ "main.tf": awsConfig(endpoint, { tags: '{ Env = "prod" }' }) });
  await box.tufa(["plan", "-var", "port=443", "-out", "tfplan"]);
  const { page, shown } = await open(box, (await box.tufa(["show", "-html", "tfplan"])).stdout);

  assert.deepEqual(await page.locator(".change .cause").allTextContents(), [
    "ingress changed in the configuration or through var.port; tags.Owner, tags_all.Owner changed by its provider",
    "insecure_value changed outside Tufa; tags.Owner, tags_all.Owner changed by its provider",
  ]);
  await page.click("#expand");
  const [group, parameter] = await page.locator(".change pre").allTextContents();
  assert.match(group, /- from_port += 80.*\+ from_port += 443/s);
  assert.match(parameter, /has changed.*"30" -> "99".*updated in-place.*"99" -> "30"/s);
  await page.fill("#search", "10.0.0.0/8");
  assert.deepEqual(await shown(), ["aws_security_group.web"]);
});
