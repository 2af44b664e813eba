/** In a text without these, every UTF-16 unit is a grapheme of its own. */
const MAY_JOIN = /\r|[\u0300-\uffff]/;

/** `Intl.Segmenter` is quadratic in the length of its input on Node 20, so it gets short pieces. */
const CHUNK_LENGTH = 256;

let segmenter: Intl.Segmenter | undefined;

/** The text split into what a reader would call characters. */
export function graphemes(text: string): string[] {
  if (!MAY_JOIN.test(text)) return text.split("");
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
  return MAY_JOIN.test(text) ? graphemes(text).length : text.length;
}
