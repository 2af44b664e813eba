// Spreadsheets in many countries save "CSV" with semicolons or tabs, which `csvdecode` reads as a single column.

export function otherSeparator(header: string): string | undefined {
  if (header.includes(";")) return "semicolons";
  return header.includes("\t") ? "tabs" : undefined;
}

/** A sentence with a leading space, if the missing name is part of such a column's; otherwise nothing. */
export function unsplitHeaderHint(missing: string, names: Iterable<string>): string {
  const header = [...names].find((name) => name !== missing && name.split(/\s*[;\t]\s*/).includes(missing));
  if (header === undefined) return "";
  return ` It has ${JSON.stringify(header)}, which looks like a CSV header split by ${otherSeparator(header)}. csvdecode splits only at commas.`;
}
