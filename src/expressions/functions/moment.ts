/** An instant, and the UTC offset in which it was written. */
export interface Moment {
  readonly epochNanoseconds: bigint;
  readonly offsetMinutes: number;
}

const SECOND = 1_000_000_000n;

const RFC_3339 = /^(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)(?:\.(\d+))?(Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;

/** Also takes an hour of one digit, a decimal comma, and offsets up to 24:60, as `timecmp` does. */
export const LENIENT_RFC_3339 = /^(\d{4})-(\d\d)-(\d\d)T(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?(Z|[+-]\d\d:\d\d)$/;

/** The groups of `layout` are the year, month, day, hour, minute, second, fraction and zone. */
export function parseMoment(text: string, layout: RegExp = RFC_3339): Moment | undefined {
  const fields = layout.exec(text);
  if (!fields) return undefined;
  const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0] = fields
    .slice(1, 7)
    .map((f) => Number(f ?? 0));
  const [fraction = "", zone = "Z"] = fields.slice(7);
  const [zoneHours, zoneMinutes] = [Number(zone.slice(1, 3)), Number(zone.slice(4))];
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  const isRealDay = date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
  if (!isRealDay || hour > 23 || minute > 59 || second > 59 || zoneHours > 24 || zoneMinutes > 60) return undefined;

  const offsetMinutes = (zone.startsWith("-") ? -1 : 1) * (zoneHours * 60 + zoneMinutes);
  const seconds = date.setUTCHours(hour, minute - offsetMinutes, second) / 1000;
  return { epochNanoseconds: BigInt(seconds) * SECOND + BigInt(fraction.slice(0, 9).padEnd(9, "0")), offsetMinutes };
}

/** A date whose UTC fields show the moment's own wall clock, to the second. */
export function wallClock({ epochNanoseconds, offsetMinutes }: Moment): Date {
  const subsecond = ((epochNanoseconds % SECOND) + SECOND) % SECOND;
  return new Date((Number((epochNanoseconds - subsecond) / SECOND) + offsetMinutes * 60) * 1000);
}

export function padded(number: number, width = 2): string {
  return (number < 0 ? "-" : "") + String(Math.abs(number)).padStart(width, "0");
}

/** Such as `+05:30`. */
export function formatOffset({ offsetMinutes }: Moment, separator = ":"): string {
  const minutes = Math.abs(offsetMinutes);
  return `${offsetMinutes < 0 ? "-" : "+"}${padded(Math.floor(minutes / 60))}${separator}${padded(minutes % 60)}`;
}

export function formatMoment(moment: Moment): string {
  const clock = wallClock(moment);
  const afterYear = clock.toISOString().slice(-"-01-01T00:00:00.000Z".length, -".000Z".length);
  return padded(clock.getUTCFullYear(), 4) + afterYear + (moment.offsetMinutes === 0 ? "Z" : formatOffset(moment));
}
