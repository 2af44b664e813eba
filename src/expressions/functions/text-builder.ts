import { checkLimit, LIMITS } from "../../diagnostics/limits.ts";

/** Collects the pieces of a string, and refuses one that grows past the limit. */
export class TextBuilder {
  text = "";

  add(piece: string): void {
    checkLimit(LIMITS.stringLength, this.text.length + piece.length);
    this.text += piece;
  }
}

export function repeated(character: string, count: number): string {
  checkLimit(LIMITS.stringLength, count);
  return character.repeat(Math.max(0, count));
}
