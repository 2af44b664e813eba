const ASCII_NAME = /[A-Za-z_][\w-]*/y;
const NAME = /[\p{ID_Start}_][\p{ID_Continue}-]*/uy;
const SPACE = /\p{White_Space}/u;

function matchEnd(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : start;
}

/** The end of the identifier at `start`; `start` itself if there is none. */
export function identifierEnd(text: string, start: number): number {
  const end = matchEnd(ASCII_NAME, text, start);
  return text.charCodeAt(end) > 0x7f ? matchEnd(NAME, text, start) : end;
}

export function isIdentifier(text: string): boolean {
  return text !== "" && identifierEnd(text, 0) === text.length;
}

/** Trims Unicode white space, which is not quite the set that JavaScript trims. */
export function trimStart(text: string): string {
  let start = 0;
  while (SPACE.test(text.charAt(start))) start++;
  return text.slice(start);
}

export function trimEnd(text: string): string {
  let end = text.length;
  while (SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

const ADVICE: readonly (readonly [characters: string, advice: string])[] = [
  ["'`", 'Strings are written in double quotes (").'],
  ["“”„‘’", 'It is a typographic quote, as word processors make them. Use a straight double quote (").'],
  [";", "Arguments are separated by new lines, and the items of a list by commas."],
  ["&|^~", 'There are no bitwise operators. The logical ones are "&&", "||" and "!".'],
  ["$", 'An interpolation, "${...}", belongs inside a string. Elsewhere, write the expression alone.'],
  ["\r", "It is a carriage return with no line feed after it. Save the file with LF or CRLF line endings."],
  ["\0", "The file may be in UTF-16. Save it as UTF-8."],
  ["\ufeff", "It is a byte order mark, which belongs only at the very start of a file."],
];

export function describeInvalidCharacter(character: string): string {
  const code = `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}`;
  const name = /[\p{C}\p{Z}]/u.test(character) ? code : `${character} (${code})`;
  const general = SPACE.test(character) ? "It looks like a space, but only plain spaces and tabs count as one." : "";
  const advice = ADVICE.find(([characters]) => characters.includes(character))?.[1] ?? general;
  return `The character ${name} has no meaning here. ${advice}`.trimEnd();
}
