import assert from "node:assert/strict";
import { test } from "node:test";
import { error, warning } from "../../../src/diagnostics/diagnostic.ts";
import { renderDiagnostics } from "../../../src/render/diagnostics.ts";
import { diagnosticJson } from "../../../src/render/json/diagnostic.ts";
import { createStyle } from "../../../src/render/style.ts";

const plain = createStyle(false);
const SOURCE = 'locals {}\nresource "a" "b" {\n  x = "é${var.size}"\n}\n';

function rangeOf(part, text = SOURCE) {
  return { file: { name: "main.tf", text }, start: text.indexOf(part), end: text.indexOf(part) + part.length };
}

test("an error shows its place, source, values and detail, whatever the line ends", () => {
  for (const text of [SOURCE, SOURCE.replaceAll("\n", "\r\n")]) {
    const values = [{ traversal: "var.size", statement: "is 3" }];
    const diagnostic = { ...error("Too big", "Use less.", rangeOf("var.size", text)), address: "a.b", values };
    assert.deepEqual(renderDiagnostics([diagnostic], plain).split("\n"), [
      "",
      "Error: Too big",
      "",
      "  with a.b,",
      '  on main.tf line 3, in resource "a" "b":',
      '   3:   x = "é${var.size}"',
      "    ├────────────────",
      "    │ var.size is 3",
      "",
      "Use less.",
      "",
    ]);
  }
});

test("similar warnings are folded, unless only their details tell them apart", () => {
  const placed = [warning("Old", "1", rangeOf("x")), warning("Old", "2", rangeOf("var"))];
  assert.match(renderDiagnostics(placed, plain), /\n1\n\n\(and 1 more similar warning elsewhere\)\n$/);
  assert.match(renderDiagnostics(placed, plain, { consolidateWarnings: false }), /\n2\n$/);
  assert.match(renderDiagnostics([warning("Old", "1"), warning("Old", "2")], plain), /\n1\n[\s\S]*\n2\n/);
});

test("warnings are compact only when there is no error", () => {
  const warnings = [warning("Old", "detail", rangeOf("x")), warning("Old", "detail", rangeOf("var"))];
  const options = { compactWarnings: true };
  assert.match(renderDiagnostics(warnings, plain, options), /^- Old\n {2}on main.tf line 3 \(and 1 more\)$/m);
  assert.match(renderDiagnostics([...warnings, error("Bad", "")], plain, options), /^detail$/m);
});

test("the JSON form counts its highlight in bytes", () => {
  const { snippet } = diagnosticJson(error("Bad", "", rangeOf("var.size")));
  const highlighted = Buffer.from(snippet.code).subarray(snippet.highlight_start_offset, snippet.highlight_end_offset);
  assert.equal(highlighted.toString(), "var.size");
});

test("a very long line is clipped around the fault", () => {
  const text = `${"(".repeat(100_000)}fault${")".repeat(100_000)}`;
  assert.match(renderDiagnostics([error("Bad", "", rangeOf("fault", text))], plain), /: …\({200}fault\){200}…\n$/);
});
