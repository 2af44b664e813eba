import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { type Browser, chromium } from "playwright-core";
import { renderPage } from "../../src/render/review/page.ts";
import { block, COMPUTED, change, planOf, replacing, TEXT, UNKNOWN } from "../support/plans.ts";
import { findOnPath, MissingProgram } from "../support/programs.ts";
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
async function open(box, text) {
  box.write({ "plan.html": text });
  const url = pathToFileURL(box.path("plan.html")).href;
  const page = await browser.newPage({ offline: true });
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
