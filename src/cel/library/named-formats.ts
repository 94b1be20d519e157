import {
  dns1035Label,
  dnsLabel,
  dnsSubdomain,
  type Format,
  labelValue,
  qualifiedName,
} from '../../machinery/validation/formats.ts';
import { nameLike } from '../../machinery/validation/metadata.ts';
import { type Cost, regexCost, traversal } from '../cost/model.ts';
import { STRING, type Type } from '../types.ts';
import { ArrayList, listOf, objectType } from '../values/collections.ts';
import { readTimestamp, Timestamp } from '../values/time.ts';
import {
  type CelError,
  NO_SUCH_OVERLOAD,
  Optional,
  optionalOf,
  sizeOf,
  type Value,
  ValueObject,
} from '../values/value.ts';
import { func, type Library, method } from './declaration.ts';
import { requestUriProblem } from './url-syntax.ts';

const FORMAT: Type<NamedFormat> = { ...objectType<NamedFormat>('kubernetes.NamedFormat'), maxSize: 64 };

class NamedFormat extends ValueObject {
  /** Checking is priced as matching a regular expression of `patternSize` characters. */
  constructor(
    readonly problems: Format,
    readonly patternSize: number,
  ) {
    super();
  }

  get type(): Type {
    return FORMAT;
  }

  equals(other: Value): boolean | CelError {
    return other instanceof NamedFormat ? other === this : NO_SUCH_OVERLOAD;
  }
}

const asPrefix =
  (format: Format): Format =>
  (text) =>
    nameLike(format)(text, true);

const unless =
  (isValid: (text: string) => boolean, problem: string): Format =>
  (text) =>
    isValid(text) ? [] : [problem];

export const isUuid = (text: string): boolean => /^[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}$/i.test(text);
export const isBase64 = (text: string): boolean => text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text);
export const isDate = (text: string): boolean =>
  text.length === 10 && readTimestamp(`${text}T00:00:00Z`) instanceof Timestamp;

export function isDateTime(text: string): boolean {
  const [date = '', time = ''] = text.toLowerCase().split('t', 2);
  return isDate(date) && /^(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:.\d+)?(?:z|[+-]\d\d:\d\d)$/.test(time);
}

function uri(text: string): string[] {
  const problem = requestUriProblem(text);
  return problem === undefined ? [] : [problem];
}

const LONGEST_PATTERN = 128;

const VALIDATE: Cost = {
  estimate: (_, text) => ({ cost: traversal(text.max) * (LONGEST_PATTERN / 4) }),
  actual: (format, text) => (format instanceof NamedFormat ? regexCost(sizeOf(text), format.patternSize) : 1),
};

function validate({ problems }: NamedFormat, text: string): Optional {
  const found = problems(text);
  return found.length === 0 ? Optional.none : new Optional(new ArrayList([...found]));
}

export function namedFormats(): Library {
  const formats = new Map([
    ['dns1123Label', new NamedFormat(dnsLabel, 30)],
    ['dns1123Subdomain', new NamedFormat(dnsSubdomain, 60)],
    ['dns1035Label', new NamedFormat(dns1035Label, 30)],
    ['qualifiedName', new NamedFormat(qualifiedName, 60)],
    ['dns1123LabelPrefix', new NamedFormat(asPrefix(dnsLabel), 30)],
    ['dns1123SubdomainPrefix', new NamedFormat(asPrefix(dnsSubdomain), 60)],
    ['dns1035LabelPrefix', new NamedFormat(asPrefix(dns1035Label), 30)],
    ['labelValue', new NamedFormat(labelValue, 40)],
    ['uri', new NamedFormat(uri, 1103)],
    ['uuid', new NamedFormat(unless(isUuid, 'does not match the UUID format'), 70)],
    ['byte', new NamedFormat(unless(isBase64, 'invalid base64'), 84)],
    ['date', new NamedFormat(unless(isDate, 'invalid date'), 71)],
    ['datetime', new NamedFormat(unless(isDateTime, 'invalid datetime'), 71)],
  ]);
  return {
    overloads: [
      ...[...formats].map(([name, format]) => func(`format.${name}`, [], FORMAT, () => format)),
      func('format.named', [STRING], optionalOf(FORMAT), (name) => new Optional(formats.get(name))),
      method('validate', [FORMAT, STRING], optionalOf(listOf(STRING)), validate, { cost: VALIDATE, parsesText: true }),
    ],
  };
}
