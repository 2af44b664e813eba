/** Beyond this nobody reads a diff, and the white space would nearly double the cost of each read and write. */
const LONGEST_INDENTED = 1024 * 1024;

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\}|\[\]|[{}[\],:]/g;

/** A state's compact text, laid out for version control as the other tools do it. No number or string is touched. */
export function indentState(compact: string): string {
  if (compact.length > LONGEST_INDENTED) return compact;
  let margin = "\n";
  return compact.replace(TOKEN, (token) => {
    if (token === ":") return ": ";
    if (token === "{" || token === "[") margin += "  ";
    else if (token === "}" || token === "]") margin = margin.slice(0, -2);
    else if (token !== ",") return token;
    return token === "}" || token === "]" ? margin + token : token + margin;
  });
}
