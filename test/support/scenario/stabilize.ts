const UUID = /\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b/g;
const NUMERIC_ID = /(?<="id":"|id += "|id=)\d{12,19}\b/g;
const TIMESTAMP = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;
const HOUR = 3_600_000;

/** Replaces what differs between runs and between products. Generated ids are numbered as they first appear. */
export function createStabilizer(dir: string): (line: string) => string {
  const names = new Map<string, string>();
  const nameOf = (id: string): string => {
    const name = names.get(id) ?? `<id${names.size + 1}>`;
    names.set(id, name);
    return name;
  };
  return (line) =>
    line
      .replaceAll(dir, "<dir>")
      .replace(UUID, nameOf)
      .replace(NUMERIC_ID, nameOf)
      .replace(/\b\d{12,19}\b/g, (digits) => names.get(digits) ?? digits)
      .replace(TIMESTAMP, (time) => (Math.abs(Date.parse(time) - Date.now()) < HOUR ? "<now>" : time))
      .replace(/(?<=deposed object )[\da-f]{8}/g, "<key>")
      .replace(/registry\.(opentofu\.org|terraform\.io)/g, "<registry>")
      .replace(/\b(OpenTofu|Terraform|Tufa)\b/g, "<product>")
      .trimEnd();
}
