// Flags in the syntax of Go's pflag, which kube-apiserver's command lines are written in.
import { isIP } from 'node:net';
import { StartError } from '../../machinery/errors/start-error.ts';
import { messageOf, quote } from '../../machinery/errors/status-error.ts';
import { deepEqual, getOwn } from '../../machinery/json/value.ts';
import { parseDurationMs } from '../../machinery/time.ts';

export interface Flag<T> {
  /** What `--help` calls its value. A boolean has none, and takes one only after `=`. */
  readonly type: string;
  readonly help: string;
  /** As it would be written on the command line. */
  readonly default?: string;
  readonly shorthand?: string;
  /** Absent for a flag that does what it does in kube-apiserver. */
  readonly effect?: 'none' | 'refused';
  /** `earlier` is what the same flag has given so far. Throws with the reason. */
  parse(text: string, earlier: T | undefined): T;
}

export type FlagTable = Readonly<Record<string, Flag<unknown>>>;

export type FlagValues<Table extends FlagTable> = {
  [Name in keyof Table]: Table[Name] extends Flag<infer T>
    ? Table[Name] extends { default: string }
      ? T
      : T | undefined
    : never;
};

export interface FlagMaker<T> {
  (help: string): Flag<T>;
  (help: string, byDefault: string): Flag<T> & { default: string };
}

export const flagType = <T>(type: string, parse: Flag<T>['parse']): FlagMaker<T> =>
  ((help: string, byDefault?: string) => ({ type, help, default: byDefault, parse })) as FlagMaker<T>;

export const text: FlagMaker<string> = flagType('string', (value) => value);

export const boolean: FlagMaker<boolean> = flagType('', (value) => {
  if (!/^(?:[1tT0fF]|true|TRUE|True|false|FALSE|False)$/.test(value)) throw new Error('it must be true or false');
  return /^[1tT]/.test(value);
});

export const choice = (...allowed: string[]): FlagMaker<string> =>
  flagType('string', (value) => {
    if (!allowed.includes(value)) throw new Error(`it must be one of ${allowed.join(', ')}`);
    return value;
  });

export const integer = (least: number, most: number): FlagMaker<number> =>
  flagType('int', (value) => {
    if (!/^[+-]?\d+$/.test(value) || Number(value) < least || Number(value) > most)
      throw new Error(`it must be a whole number from ${least} to ${most}`);
    return Number(value);
  });

/** In milliseconds. */
export const duration: FlagMaker<number> = flagType('duration', (value) => {
  if (value.startsWith('-')) throw new Error('it must not be negative');
  return parseDurationMs(value);
});

export const ip: FlagMaker<string> = flagType('ip', (value) => {
  if (!isIP(value.trim())) throw new Error('it must be an IP address');
  return value.trim();
});

/** Separated by commas, in one use of the flag or in several. An item in double quotes may hold commas. */
export const list: FlagMaker<string[]> = flagType<string[]>('strings', (value, earlier = []) => {
  const items = value === '' ? [] : [...`${value},`.matchAll(/(?:"((?:[^"]|"")*)"|([^,]*)),/gy)];
  return [...earlier, ...items.map(([, quoted, plain]) => quoted?.replaceAll('""', '"') ?? plain ?? '')];
});

/** One item for each use of the flag. */
export const repeated: FlagMaker<string[]> = flagType<string[]>('stringArray', (value, earlier = []) => [
  ...earlier,
  value,
]);

/** A flag that is checked and then ignored. Never one that bears on security. */
export const noEffect = <T>(type: FlagMaker<T>, why: string): Flag<T> => ({
  ...type(`No effect: ${why}.`),
  effect: 'none',
});

/** A flag that is taken only with a value that asks for what keelson does anyway. */
export function refused<T>(type: FlagMaker<T>, why: string, ...accepted: string[]): Flag<T> {
  const unless = accepted.map((value) => value || 'empty').join(' or ');
  const flag = type(`Refused unless it is ${unless}: ${why}.`);
  return {
    ...flag,
    effect: 'refused',
    parse(value) {
      const parsed = flag.parse(value, undefined);
      if (!accepted.some((each) => deepEqual(flag.parse(each, undefined), parsed))) throw new Error(why);
      return parsed;
    },
  };
}

/** The value of a flag that must be given. `when` ends the sentence that says so. */
export function required<Values, Name extends keyof Values & string>(
  flags: Values,
  name: Name,
  when = '',
): NonNullable<Values[Name]> {
  const value = flags[name];
  if (!value || (Array.isArray(value) && !value[0])) throw new StartError(`--${name} is required${when}`);
  return value;
}

export const optionalFile = (path: string | undefined): { path: string } | undefined => (path ? { path } : undefined);

/** The files of a certificate and its key, which is required once the certificate is given. */
export function optionalKeyPair<Name extends string>(
  flags: Readonly<Record<NoInfer<Name>, string | undefined>>,
  certificateFlag: Name,
  keyFlag: Name,
): { certificate: { path: string }; key: { path: string } } | undefined {
  const certificate = optionalFile(flags[certificateFlag]);
  return certificate && { certificate, key: { path: required(flags, keyFlag, ` with --${certificateFlag}`) } };
}

/** Each use of a flag, with its value as text. Throws a StartError that names the flag. */
export function splitFlags(
  table: FlagTable,
  args: readonly string[],
): [name: string, value: string, flag: Flag<unknown>][] {
  const uses: [string, string, Flag<unknown>][] = [];
  const rest = [...args];
  for (let argument = rest.shift(); argument !== undefined; argument = rest.shift()) {
    if (argument === '' || (argument === '--' && rest.length === 0)) continue;
    const [name, flag, attached] = findFlag(table, argument);
    const value = attached ?? (flag.type === '' ? 'true' : rest.shift());
    if (value === undefined) throw new StartError(`flag needs an argument: --${name}`);
    uses.push([name, value, flag]);
  }
  return uses;
}

/** Throws a StartError that names the flag. */
export function parseFlags<Table extends FlagTable>(table: Table, args: readonly string[]): FlagValues<Table> {
  const values = new Map<string, unknown>();
  for (const [name, value, flag] of splitFlags(table, args)) {
    try {
      values.set(name, flag.parse(value, values.get(name)));
    } catch (error) {
      throw new StartError(`invalid argument ${quote(value)} for "--${name}" flag: ${messageOf(error)}`);
    }
  }
  for (const [name, flag] of Object.entries(table)) {
    if (!values.has(name) && flag.default !== undefined) values.set(name, flag.parse(flag.default, undefined));
  }
  return Object.fromEntries(values) as FlagValues<Table>;
}

function findFlag(
  table: FlagTable,
  argument: string,
): [name: string, flag: Flag<unknown>, attached: string | undefined] {
  const [, long, longValue] = /^--([^=]+)(?:=(.*))?$/s.exec(argument) ?? [];
  const [, short, shortValue] = /^-([^-])=?(.+)?$/s.exec(argument) ?? [];
  if (!long && !short) throw new StartError(`unexpected argument ${quote(argument)}: only flags can stand here`);
  const name = long?.replaceAll('_', '-') ?? Object.keys(table).find((each) => table[each]?.shorthand === short) ?? '';
  const flag = getOwn(table, name);
  if (!flag) throw new StartError(`unknown flag: ${quote(long ? `--${long}` : argument).slice(1, -1)}`);
  return [name, flag, long ? longValue : shortValue];
}

export const flagsWith = (table: FlagTable, effect: Flag<unknown>['effect']): FlagTable =>
  Object.fromEntries(Object.entries(table).filter(([, flag]) => flag.effect === effect));

export function describeFlags(table: FlagTable): string {
  return Object.entries(table)
    .map(
      ([name, { type, help, default: byDefault }]) =>
        `  --${name}${type && ` ${type}`}\n      ${help}${byDefault ? ` (default ${byDefault})` : ''}\n`,
    )
    .join('');
}
