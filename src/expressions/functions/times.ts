import { parseNanoseconds } from "../../values/duration.ts";
import { numberType, stringType } from "../../values/type.ts";
import { intValue, unknownValue } from "../../values/value.ts";
import { declare, type FunctionTable, param, reject } from "./declare.ts";
import { formatMoment, formatOffset, LENIENT_RFC_3339, type Moment, padded, parseMoment, wallClock } from "./moment.ts";

const MONTHS = "January February March April May June July August September October November December".split(" ");
const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const DATE_TOKEN = /''|'(?:[^']|'')*'?|([a-zA-Z])\1*/g;

function momentOf(text: string, argument: number, layout?: RegExp): Moment {
  return (
    parseMoment(text, layout) ?? reject(`"${text}" is no RFC 3339 timestamp, such as "2030-01-31T12:00:00Z"`, argument)
  );
}

function dateFields(moment: Moment): ReadonlyMap<string, string> {
  const clock = wallClock(moment);
  const month = MONTHS[clock.getUTCMonth()] ?? "";
  const weekday = WEEKDAYS[clock.getUTCDay()] ?? "";
  const hour = clock.getUTCHours();
  const isUtc = moment.offsetMinutes === 0;
  const fields = new Map(
    Object.entries({
      YYYY: padded(clock.getUTCFullYear(), 4),
      YY: padded(clock.getUTCFullYear() % 100),
      MMMM: month,
      MMM: month.slice(0, 3),
      EEEE: weekday,
      EEE: weekday.slice(0, 3),
      AA: hour < 12 ? "AM" : "PM",
      aa: hour < 12 ? "am" : "pm",
      Z: isUtc ? "Z" : formatOffset(moment),
      ZZZ: isUtc ? "UTC" : formatOffset(moment, ""),
      ZZZZ: formatOffset(moment, ""),
      ZZZZZ: formatOffset(moment),
    }),
  );
  const numbers = {
    M: clock.getUTCMonth() + 1,
    D: clock.getUTCDate(),
    h: hour,
    H: hour % 12 || 12,
    m: clock.getUTCMinutes(),
    s: clock.getUTCSeconds(),
  };
  for (const [letter, number] of Object.entries(numbers)) {
    fields.set(letter, String(number)).set(letter + letter, padded(number));
  }
  return fields;
}

function formatDate(format: string, moment: Moment): string {
  const fields = dateFields(moment);
  return format.replace(DATE_TOKEN, (token: string, letter: string | undefined, offset: number) => {
    if (letter) {
      return fields.get(token) ?? reject(`the letters at offset ${offset} name no field; quote them, as in 'T'`, 0);
    }
    if (token.length === 1 || !token.endsWith("'")) reject(`the quote at offset ${offset} is never closed`, 0);
    return token === "''" ? "'" : token.slice(1, -1).replaceAll("''", "'");
  });
}

export function timeFunctions(planTimestamp: string | undefined): FunctionTable {
  return {
    formatdate: declare({
      description:
        "Writes an RFC 3339 timestamp in a format such as `YYYY-MM-DD hh:mm:ss ZZZ`. Other letters go between single quotes.",
      parameters: [param.string("format"), param.string("time")],
      returns: stringType,
      call: ([format, time]) => formatDate(format, momentOf(time, 1)),
    }),
    plantimestamp: declare({
      description: "Returns the time at which the plan was made, in UTC. It stays the same when the plan is applied.",
      parameters: [],
      returns: stringType,
      mayBeNull: true,
      call: () => planTimestamp ?? unknownValue(stringType),
    }),
    timeadd: declare({
      description: "Adds a duration such as `1h30m` or `-10s` to an RFC 3339 timestamp.",
      parameters: [param.string("timestamp"), param.string("duration")],
      returns: stringType,
      mayBeNull: true,
      call([timestamp, duration]) {
        const moment = momentOf(timestamp, 0);
        const step =
          parseNanoseconds(duration) ?? reject('a duration such as "1h30m", under 292 years, is required', 1);
        return formatMoment({ ...moment, epochNanoseconds: moment.epochNanoseconds + step });
      },
    }),
    timecmp: declare({
      description: "Returns -1, 0 or 1 as the first timestamp is before, at or after the second.",
      parameters: [param.string("timestamp_a"), param.string("timestamp_b")],
      returns: numberType,
      call([a, b]) {
        const instant = (text: string, index: number) => momentOf(text, index, LENIENT_RFC_3339).epochNanoseconds;
        return intValue(Math.sign(Number(instant(a, 0) - instant(b, 1))));
      },
    }),
    timestamp: declare({
      description: "Returns the current time in UTC, in RFC 3339 form. It is unknown until apply.",
      parameters: [],
      returns: stringType,
      call: () => formatMoment({ epochNanoseconds: BigInt(Date.now()) * 1_000_000n, offsetMinutes: 0 }),
    }),
  };
}
