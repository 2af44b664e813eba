/** One line of the log, which Tufa and its providers share. */
export function logLine(level: string, message: string, asJson: boolean, date = new Date()): string {
  const time = date.toISOString();
  if (!asJson) return `${time} [${level.toUpperCase()}] ${message}\n`;
  return `${JSON.stringify({ "@level": level.toLowerCase(), "@message": message, "@timestamp": time })}\n`;
}
