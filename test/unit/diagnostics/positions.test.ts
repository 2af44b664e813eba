import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { positionAt } from "../../../src/diagnostics/range.ts";
import { countGraphemes, graphemes } from "../../../src/support/graphemes.ts";
import { SEEDED } from "../../support/arbitrary-values.ts";

test("a position counts lines, graphemes and UTF-8 bytes", () => {
  const file = { name: "main.tf", text: "é\r\n\n👨‍👩‍👧 = x\n" };
  assert.deepEqual(positionAt(file, 0), { line: 1, column: 1, byte: 0 });
  assert.deepEqual(positionAt(file, 3), { line: 2, column: 1, byte: 4 });
  assert.deepEqual(positionAt(file, file.text.indexOf("x")), { line: 3, column: 5, byte: 26 });
  assert.deepEqual(positionAt(file, file.text.length), { line: 4, column: 1, byte: 28 });
});

test("text is split into the same graphemes in chunks as in one piece", () => {
  const pieces = fc.constantFrom("a", "\r", "\n", "\u0301", "🇩🇪", "🇫", "👨‍👩‍👧", "\u200d", "한", "\u0301".repeat(300));
  const texts = fc.array(pieces, { maxLength: 200, size: "max" }).map((parts) => parts.join(""));
  const segmenter = new Intl.Segmenter("en");
  const sameAsWhole = (text: string) => {
    const whole = Array.from(segmenter.segment(text), ({ segment }) => segment);
    assert.deepEqual(graphemes(text), whole);
    assert.equal(countGraphemes(text), whole.length);
  };
  fc.assert(fc.property(texts, sameAsWhole), { ...SEEDED, numRuns: 50 });
});
