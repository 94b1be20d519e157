// What the text of a scalar means in Go's YAML 1.1.
import { textOf } from '../json/text.ts';
import { syntaxError } from './cursor.ts';
import { STANDARD_TAG, type YamlNode } from './parser.ts';

/** An integer is a bigint here, and a number is a float, since the two make different keys. */
export type Scalar = null | boolean | bigint | number | string;

const spellings = (value: Scalar, words: string): [string, Scalar][] => words.split(' ').map((word) => [word, value]);
const WORDS = new Map([
  ...spellings(true, 'y Y yes Yes YES true True TRUE on On ON'),
  ...spellings(false, 'n N no No NO false False FALSE off Off OFF'),
  ...spellings(null, ' ~ null Null NULL'),
  ...spellings(Number.NaN, '.nan .NaN .NAN'),
  ...spellings(Infinity, '.inf .Inf .INF +.inf +.Inf +.INF'),
  ...spellings(-Infinity, '-.inf -.Inf -.INF'),
]);
const LONGEST_WORD = 5;

const SMALL_INTEGER = /^(?:0|[1-9]\d{0,14})$/;
const INTEGER = /^([+-]?)(0x[\da-f]{1,16}|0o?[0-7]{1,22}|0b[01]{1,64}|0|[1-9]\d{0,19})$/i;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;
/** After a leading dot, an underscore counts only between digits. */
const STRAY_UNDERSCORE = /(?<!\d)_|_(?!\d)/;
const TIMESTAMP = /^(\d{4})-(\d\d?)-(\d\d?)(?:([Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,]\d+)?(Z|[+-](\d\d):(\d\d))?)?$/;

function integerOf(digits: string): bigint | undefined {
  const shortened = digits.replace(/^([+-]?0[xob]?)0+(?=[\da-f])/i, '$1');
  // Go also takes the sign after the prefix of a binary number.
  const [, sign, magnitude] = INTEGER.exec(shortened.replace(/^0b([+-])/, '$10b')) ?? [];
  if (magnitude === undefined) return undefined;
  const integer = BigInt(magnitude.replace(/^0(?=\d)/, '0o')) * (sign === '-' ? -1n : 1n);
  return integer === (sign ? BigInt.asIntN(64, integer) : BigInt.asUintN(64, integer)) ? integer : undefined;
}

/** A scalar with no quotes and no tag. Dates and numbers in base 60 stay text. */
export function resolvePlain(text: string): Scalar {
  const word = text.length <= LONGEST_WORD ? WORDS.get(text) : undefined;
  if (word !== undefined) return word;
  const first = text.charAt(0);
  if (first > '9' || !'+-.0123456789'.includes(first)) return text;
  if (first === '.' && STRAY_UNDERSCORE.test(text)) return text;
  if (SMALL_INTEGER.test(text)) return BigInt(text);
  const digits = text.replaceAll('_', '');
  return integerOf(digits) ?? (FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : text);
}

export function isTimestamp(text: string): boolean {
  const match = TIMESTAMP.exec(text);
  if (!match) return false;
  const [, year, month, day, separator, hour, minute, second, zone, zoneHour, zoneMinute] = match;
  if (separator && separator.startsWith(' ') === (zone !== undefined)) return false;
  const isUpTo = (most: number, digits = '0'): boolean => Number(digits) <= most;
  // The calendar repeats every 400 years, and `Date.UTC` misreads the years before 100.
  const date = new Date(Date.UTC(Number(year) + 400, Number(month) - 1, Number(day)));
  const isDate = date.getUTCMonth() === Number(month) - 1;
  const isTime = isUpTo(23, hour) && isUpTo(59, minute) && isUpTo(59, second);
  return isDate && isTime && isUpTo(24, zoneHour) && isUpTo(60, zoneMinute);
}

function typeOf(value: Scalar): string {
  if (typeof value === 'string') return 'str';
  if (typeof value === 'boolean') return 'bool';
  return value === null ? 'null' : typeof value === 'bigint' ? 'int' : 'float';
}

function decodeBinary(text: string): string {
  const base64 = text.replace(/[\r\n]/g, '');
  if (base64.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(base64)) return textOf(Buffer.from(base64, 'base64'));
  throw syntaxError(0, '!!binary value contains invalid base64 data');
}

/** A tag that Go does not know leaves the text as it is. */
export function resolveScalar({ kind, tag, text }: YamlNode): Scalar {
  if (!tag) return kind === 'plain' ? resolvePlain(text) : text;
  const wanted = tag.startsWith(STANDARD_TAG) ? tag.slice(STANDARD_TAG.length) : '';
  if (wanted === 'binary') return decodeBinary(text);
  if (wanted === 'timestamp' ? isTimestamp(text) : !['bool', 'int', 'float', 'null'].includes(wanted)) return text;
  const value = resolvePlain(text);
  if (typeOf(value) === wanted) return value;
  if (wanted === 'float' && typeof value === 'bigint' && value < 2n ** 63n) return Number(value);
  throw syntaxError(0, `cannot decode !!${typeOf(value)} \`${text}\` as a !!${wanted}`);
}
