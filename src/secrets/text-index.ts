/** Half-open, in UTF-16 offsets. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** No shorter text can be indexed. */
export const SHORTEST_TEXT = 4;

/** Finds any of many texts inside another, in one pass however many there are. */
export class TextIndex {
  private readonly texts = new Set<string>();
  /** The lengths of the texts that begin alike. */
  private readonly lengths = new Map<number, Set<number>>();

  add(text: string): void {
    this.texts.add(text);
    const key = prefixKey(text, 0);
    this.lengths.set(key, (this.lengths.get(key) ?? new Set<number>()).add(text.length));
  }

  all(): string[] {
    return [...this.texts];
  }

  /** Every occurrence, overlapping ones too, in the order in which they start. */
  find(text: string): Span[] {
    const spans: Span[] = [];
    if (this.texts.size === 0) return spans;
    for (let start = 0; start + SHORTEST_TEXT <= text.length; start++) {
      const lengths = this.lengths.get(prefixKey(text, start));
      if (!lengths) continue;
      for (const length of lengths) {
        const end = start + length;
        if (end <= text.length && this.texts.has(text.slice(start, end))) spans.push({ start, end });
      }
    }
    return spans;
  }
}

function prefixKey(text: string, start: number): number {
  let key = 0;
  for (let offset = 0; offset < SHORTEST_TEXT; offset++) key = (key << 7) ^ text.charCodeAt(start + offset);
  return key;
}
