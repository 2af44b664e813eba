/** Every character of such a text is a grapheme of its own. A carriage return is left out: it joins a line feed. */
const ONE_UNIT_EACH = /^[^\u0300-\uffff\r]*$/;

/** `Intl.Segmenter` is quadratic in the length of its input on Node 20, so it gets short pieces. */
const CHUNK_LENGTH = 256;

let segmenter: Intl.Segmenter | undefined;

/** The text split into what a reader would call characters. */
export function graphemes(text: string): string[] {
  if (ONE_UNIT_EACH.test(text)) return text.split("");
  segmenter ??= new Intl.Segmenter("en", { granularity: "grapheme" });
  const found: string[] = [];
  let start = 0;
  let length = CHUNK_LENGTH;
  while (start < text.length) {
    const end = start + length + (splitsPair(text, start + length) ? 1 : 0);
    const pieces = Array.from(segmenter.segment(text.slice(start, end)), (piece) => piece.segment);
    // The last piece may go on past the chunk, so it is read again with the next one.
    if (end < text.length) pieces.pop();
    for (const piece of pieces) {
      found.push(piece);
      start += piece.length;
    }
    length = pieces.length === 0 ? length * 2 : CHUNK_LENGTH;
  }
  return found;
}

function splitsPair(text: string, offset: number): boolean {
  return (text.codePointAt(offset - 1) ?? 0) > 0xffff;
}

export function countGraphemes(text: string): number {
  return ONE_UNIT_EACH.test(text) ? text.length : graphemes(text).length;
}
