// OpenTofu changes case one code point at a time, by the simple mappings of Unicode 15. JavaScript's own mappings
// may look at context, change the length ("ß" to "SS") and come from a later version.

const NON_ASCII = /[^\0-\x7f]/;
const CASED_AFTER_UNICODE_15 =
  /[\u1c89\u1c8a\ua7cb-\ua7cf\ua7d2\ua7d4\ua7da-\ua7dc\u{10d50}-\u{10d85}\u{16ea0}-\u{16ed3}]/u;
const WITH_IOTA_SUBSCRIPT = /[\u1f80-\u1f87\u1f90-\u1f97\u1fa0-\u1fa7\u1fb3\u1fc3\u1ff3]/;
const GEORGIAN = /[\u10d0-\u10ff]/;
const TITLE_DIGRAPHS = "\u01c5\u01c8\u01cb\u01f2";
const WORD_START = /(?<=^|[\0-/:-@[-^`{-\x7f\p{White_Space}])./gsu;

function simple(character: string, mapped: string): string {
  return [...mapped].length > 1 || CASED_AFTER_UNICODE_15.test(character + mapped) ? character : mapped;
}

function upperCharacter(character: string): string {
  if (!WITH_IOTA_SUBSCRIPT.test(character)) return simple(character, character.toUpperCase());
  const [letter = "", ...accents] = character.normalize("NFD");
  return (letter.toUpperCase() + accents.join("")).normalize();
}

function lowerCharacter(character: string): string {
  return character === "\u0130" ? "i" : simple(character, character.toLowerCase());
}

function titleCharacter(character: string): string {
  if (GEORGIAN.test(character)) return character;
  const digraph = [...TITLE_DIGRAPHS].find((title) => title.toLowerCase() === character.toLowerCase());
  return digraph ?? upperCharacter(character);
}

export function upperCase(text: string): string {
  return NON_ASCII.test(text) ? text.replace(/\p{Cased}/gu, upperCharacter) : text.toUpperCase();
}

export function lowerCase(text: string): string {
  return NON_ASCII.test(text) ? text.replace(/\p{Cased}/gu, lowerCharacter) : text.toLowerCase();
}

export function titleCase(text: string): string {
  return text.replace(WORD_START, titleCharacter);
}
