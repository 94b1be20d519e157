import { quote } from '../../machinery/errors/status-error.ts';
import type { Meter } from '../run/meter.ts';
import { INT, STRING } from '../types.ts';
import { DURATION, HOUR, MILLISECOND, MINUTE, SECOND, TIMESTAMP } from '../values/time.ts';
import { CelError } from '../values/value.ts';
import { type Library, method, type Overload } from './declaration.ts';

const DAY_IN_MILLISECONDS = 86_400_000;
/** Loading a zone's rules, and applying them, are slow next to any other operation. */
const WORK_TO_LOAD_ZONE = 10_000;
const WORK_TO_APPLY_ZONE = 400;

/** Gives the milliseconds by which clocks are ahead of UTC. */
type Zone = (instant: number) => number;

function fixedZone(text: string): Zone | CelError {
  const colon = text.indexOf(':');
  const parts = [text.slice(0, colon), text.slice(colon + 1)];
  const invalid = parts.find((part) => !/^[+-]?\d{1,6}$/.test(part));
  if (invalid !== undefined) return new CelError(`strconv.Atoi: parsing ${quote(invalid)}: invalid syntax`);
  const [hours = 0, minutes = 0] = parts.map(Number);
  return () => (hours * 60 + (text.startsWith('-') ? -minutes : minutes)) * 60_000;
}

function namedZone(timeZone: string): Zone | CelError {
  try {
    const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
    return (instant) => {
      const [, sign, hours = 0, minutes = 0, seconds = 0] =
        /GMT(\D)(\d+):(\d+):?(\d*)/.exec(format.format(instant)) ?? [];
      return (sign === '+' ? 1000 : -1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
    };
  } catch {
    return new CelError(`unknown time zone ${timeZone}`);
  }
}

/** Loads zones, and keeps the last one: a rule nearly always names just one. */
function zoneLoader(): (name: string, meter: Meter) => Zone | CelError {
  let last: { name: string; zone: Zone | CelError } | undefined;
  return (name, meter) => {
    if (name === 'UTC' || name === '' || name === 'Local') return () => 0;
    if (name.includes(':')) return fixedZone(name);
    meter.spend(last?.name === name ? WORK_TO_APPLY_ZONE : WORK_TO_LOAD_ZONE);
    if (last?.name !== name) last = { name, zone: namedZone(name) };
    return last.zone;
  };
}

function dayOfYear(date: Date): number {
  return (date.getTime() - new Date(date).setUTCMonth(0, 1)) / DAY_IN_MILLISECONDS;
}

export function calendar(): Library {
  const loadZone = zoneLoader();
  const part = (name: string, read: (local: Date) => number, unit?: bigint): Overload[] => [
    method(name, [TIMESTAMP], INT, (time) => BigInt(read(new Date(time.milliseconds)))),
    method(name, [TIMESTAMP, STRING], INT, ({ milliseconds }, zoneName, meter) => {
      const zone = loadZone(zoneName, meter);
      return zone instanceof CelError ? zone : BigInt(read(new Date(milliseconds + zone(milliseconds))));
    }),
    ...(unit ? [method(name, [DURATION], INT, ({ nanos }) => nanos / unit)] : []),
  ];
  return {
    overloads: [
      ...part('getFullYear', (date) => date.getUTCFullYear()),
      ...part('getMonth', (date) => date.getUTCMonth()),
      ...part('getDayOfYear', dayOfYear),
      ...part('getDayOfMonth', (date) => date.getUTCDate() - 1),
      ...part('getDate', (date) => date.getUTCDate()),
      ...part('getDayOfWeek', (date) => date.getUTCDay()),
      ...part('getHours', (date) => date.getUTCHours(), HOUR),
      ...part('getMinutes', (date) => date.getUTCMinutes(), MINUTE),
      ...part('getSeconds', (date) => date.getUTCSeconds(), SECOND),
      ...part('getMilliseconds', (date) => date.getUTCMilliseconds(), MILLISECOND),
    ],
  };
}
