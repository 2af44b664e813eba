// Spreadsheets in many countries save "CSV" with semicolons or tabs, which `csvdecode` reads as a single column.

export function otherSeparator(header: string): string | undefined {
  if (header.includes(";")) return "semicolons";
  return header.includes("\t") ? "tabs" : undefined;
}

/** A sentence with a leading space, if how a spreadsheet saved its header explains the missing name; otherwise nothing. */
export function csvHeaderHint(missing: string, given: Iterable<string>): string {
  const names = [...given];
  if (names.includes(`\uFEFF${missing}`)) {
    return ' It has that name after a byte order mark, which spreadsheets put first in a CSV file. Use csvdecode(trimprefix(TEXT, "\\ufeff")).';
  }
  const header = names.find((name) => name !== missing && name.split(/\s*[;\t]\s*/).includes(missing));
  if (header === undefined) return "";
  return ` It has ${JSON.stringify(header)}, which looks like a CSV header split by ${otherSeparator(header)}. csvdecode splits only at commas.`;
}
