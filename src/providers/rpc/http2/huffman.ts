// The Huffman code of RFC 7541, appendix B. It is canonical, so the symbols of each length define it.

/** Stands for control characters and bytes beyond ASCII, which gRPC never puts in a header. */
const other = (count: number): string => "\ufffd".repeat(count);

const SYMBOLS_BY_LENGTH: Readonly<Record<number, string>> = {
  5: "012aceiost",
  6: " %-./3456789=A_bdfghlmnpru",
  7: ":BCDEFGHIJKLMNOPQRSTUVWYjkqvwxyz",
  8: "&*,;XZ",
  10: '!"()?',
  11: "'+|",
  12: "#>",
  13: `${other(1)}$@[]~`,
  14: "^}",
  15: "<`{",
  19: `\\${other(2)}`,
  20: other(8),
  21: other(13),
  22: other(26),
  23: other(29),
  24: other(12),
  25: other(4),
  26: other(15),
  27: other(19),
  28: other(29),
  30: other(4),
};

export function decodeHuffman(bytes: Uint8Array): string {
  let text = "";
  let length = 0;
  // Where the bits read so far stand among the codes of their length.
  let rank = 0;
  for (const byte of bytes) {
    for (let shift = 7; shift >= 0; shift--) {
      rank = rank * 2 + ((byte >> shift) & 1);
      const symbols = SYMBOLS_BY_LENGTH[++length] ?? "";
      if (rank < symbols.length) {
        text += symbols[rank];
        rank = length = 0;
      } else rank -= symbols.length;
    }
  }
  return text;
}
