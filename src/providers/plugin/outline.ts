const FIELD_NAME = /^[a-z]+(?:[_.][a-z]+)+=/;
/** A short word, a name that is made of such words, or a small number, with the punctuation of a sentence. */
const PLAIN = /^["(]?(?:[A-Z]{2,5}|[a-z]{1,10}(?:[_.][a-z]{1,10})*|(?:[A-Z][a-z]{2,10})+|\d{1,3})[")]?[:,.]?$/;

/** Leaves out whatever looks like a generated password, token or key. */
export function outline(message: string): string {
  const words = message.split(/\s+/).map((word) => {
    const name = FIELD_NAME.exec(word)?.[0] ?? "";
    return PLAIN.test(word.slice(name.length)) ? word : `${name}…`;
  });
  return `(outline) ${words.join(" ").replace(/…(?: …)+/g, "…")}`;
}
