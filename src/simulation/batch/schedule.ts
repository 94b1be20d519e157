// The times of a CronJob's schedule, in milliseconds since 1970.
import { type Range, rangesOf, scheduleProblem } from '../../machinery/cron.ts';
import { parseDurationMs } from '../../machinery/time.ts';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
/** As in Kubernetes, a schedule that has no time within five years has none. */
const HORIZON_MS = 5 * 366 * DAY;

const DESCRIPTORS = new Map(
  Object.entries({
    '@yearly': '0 0 1 1 *',
    '@annually': '0 0 1 1 *',
    '@monthly': '0 0 1 * *',
    '@weekly': '0 0 * * 0',
    '@daily': '0 0 * * *',
    '@midnight': '0 0 * * *',
    '@hourly': '0 * * * *',
  }),
);

export interface Schedule {
  /** The first time after `time`, or Infinity. */
  next(time: number): number;
  /** The last time that is after `since` and not after `time`. */
  last(since: number, time: number): number | undefined;
}

const has = (ranges: readonly Range[] | undefined, value: number): boolean =>
  ranges?.some(({ start, end, step }) => value >= start && value <= end && (value - start) % step === 0) ?? false;

/** Gives a Date whose UTC fields are what a clock in the zone shows. */
function clockIn(timeZone: string): (time: number) => Date {
  if (['', 'UTC', 'Local', 'Factory'].includes(timeZone)) return (time) => new Date(time);
  const format = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  return (time) => {
    const [, sign = '+', hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(time)) ?? [];
    return new Date(time + Number(`${sign}1`) * (Number(hours) * HOUR + Number(minutes) * MINUTE));
  };
}

function every(intervalMs: number): Schedule {
  const step = Math.max(Math.floor(intervalMs / 1000), 1) * 1000;
  return {
    next: (time) => time + step,
    last: (since, time) => (time - since >= step ? time - ((time - since) % step) : undefined),
  };
}

function atTimes(times: string, timeZone: string): Schedule {
  const [minutes, hours, days, months, weekdays] = rangesOf(times);
  const clockAt = clockIn(timeZone);
  const needsBoth = [days, weekdays].some((ranges) => ranges?.some(({ isAll }) => isAll));

  /** Walks from `start` in one direction, and takes the rest of an hour or most of a day at once where it can. */
  function search(start: number, direction: 1 | -1, end: number): number | undefined {
    for (let time = start; (end - time) * direction >= 0; ) {
      const clock = clockAt(time);
      const [isDay, isWeekday] = [has(days, clock.getUTCDate()), has(weekdays, clock.getUTCDay())];
      const isDate = has(months, clock.getUTCMonth() + 1) && (needsBoth ? isDay && isWeekday : isDay || isWeekday);
      const isHour = isDate && has(hours, clock.getUTCHours());
      if (isHour && has(minutes, clock.getUTCMinutes())) return time;
      const leftIn = (unit: number): number =>
        direction > 0 ? unit - (clock.getTime() % unit) : (clock.getTime() % unit) + MINUTE;
      // The clocks may change on the way, so the last hours of a day are taken one by one.
      time += direction * (isHour ? MINUTE : Math.max(leftIn(HOUR), isDate ? 0 : leftIn(DAY) - 2 * HOUR));
    }
    return undefined;
  }
  const minuteOf = (time: number): number => time - (time % MINUTE);
  return {
    next: (time) => search(minuteOf(time) + MINUTE, 1, time + HORIZON_MS) ?? Infinity,
    last: (since, time) => search(minuteOf(time), -1, Math.max(since + 1, time - HORIZON_MS)),
  };
}

/** Nothing for a text that is no schedule. Without a zone, times are in UTC. */
export function parseSchedule(text: string, timeZone = ''): Schedule | undefined {
  if (scheduleProblem(text)) return undefined;
  const [, zone = timeZone, times = text] = /^(?:CRON_)?TZ=(\S*)\s+(.*)$/s.exec(text) ?? [];
  if (times.startsWith('@every ')) return every(parseDurationMs(times.slice('@every '.length).trim()));
  return atTimes(DESCRIPTORS.get(times.trim()) ?? times, zone);
}
