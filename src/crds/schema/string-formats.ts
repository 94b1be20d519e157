// The values of a string's `format` that Kubernetes checks. Any other is ignored.

import { isBase64, isDate, isDateTime, isUuid } from '../../cel/library/named-formats.ts';
import { requestUriProblem } from '../../cel/library/url-syntax.ts';
import { looseDuration } from '../../cel/schema/scalars.ts';
import { Duration, readDuration } from '../../cel/values/time.ts';
import { parseCidr, parseIp } from '../../machinery/ip.ts';
import { parseAddress } from '../../machinery/ip-syntax.ts';
import { dnsLabel, dnsSubdomain } from '../../machinery/validation/formats.ts';
import type { Features } from '../../releases/features.ts';
import { isEmail } from './email.ts';

type IsValid = (text: string) => boolean;

const matching =
  (pattern: RegExp): IsValid =>
  (text) =>
    text.length <= 1000 && pattern.test(text);

const uuidOfVersion = (version: number, variant: string): IsValid =>
  matching(new RegExp(`^[\\da-f]{8}-?[\\da-f]{4}-?${version}[\\da-f]{3}-?${variant}[\\da-f]{3}-?[\\da-f]{12}$`, 'i'));

function isIsbn(text: string, length: 10 | 13): boolean {
  const digits = text.replace(/[\s-]+/g, '');
  if (!(length === 10 ? /^\d{9}[\dX]$/ : /^\d{13}$/).test(digits)) return false;
  const sum = [...digits].reduce(
    (total, digit, i) => total + (digit === 'X' ? 10 : Number(digit)) * (length === 10 ? i + 1 : 1 + 2 * (i % 2)),
    0,
  );
  return sum % (length === 10 ? 11 : 10) === 0;
}

function isCreditCard(text: string): boolean {
  const digits = text.replace(/\D+/g, '');
  if (
    !/^(?:4\d{12}(?:\d{3})?|5[1-5]\d{14}|6(?:011|5\d\d)\d{12}|3[47]\d{13}|3(?:0[0-5]|[68]\d)\d{11}|(?:2131|1800|35\d{3})\d{11})$/.test(
      digits,
    )
  )
    return false;
  const doubled = [0, 2, 4, 6, 8, 1, 3, 5, 7, 9];
  return (
    [...digits].reverse().reduce((sum, digit, i) => sum + (i % 2 ? (doubled[Number(digit)] ?? 0) : Number(digit)), 0) %
      10 ===
    0
  );
}

function isHostname(text: string): boolean {
  const labels = text.split('.');
  if (Buffer.byteLength(text) > 255 || labels.some((label) => Buffer.byteLength(label) > 63)) return false;
  if (labels.length === 1) return /^[\d\p{S}\p{L}]-?[\d\p{S}\p{L}]*$/u.test(text);
  return (
    /^\p{L}{2,}$/u.test(labels.pop() ?? '') && labels.every((label) => /^(?!-)[-\d\p{S}\p{L}]+(?<!-)$/u.test(label))
  );
}

const BYTE = '\\s*(?:0|[1-9]\\d?|1\\d\\d|2[0-4]\\d|25[0-5])\\s*';

const FORMATS = new Map<string, IsValid>(
  Object.entries({
    bsonobjectid: matching(/^[\da-f]{24}$/i),
    uri: (text: string) => requestUriProblem(text) === undefined,
    email: isEmail,
    hostname: isHostname,
    ipv4: (text: string) => text.includes('.') && parseIp(text) !== undefined,
    ipv6: (text: string) => text.includes(':') && !text.includes('%') && typeof parseAddress(text) !== 'string',
    cidr: (text: string) => parseCidr(text) !== undefined,
    mac: matching(
      /^(?:[\da-f]{2}([:-])(?:(?:[\da-f]{2}\1){4}|(?:[\da-f]{2}\1){6}|(?:[\da-f]{2}\1){18})[\da-f]{2}|(?:(?:[\da-f]{4}\.){2,3}|(?:[\da-f]{4}\.){9})[\da-f]{4})$/i,
    ),
    uuid: isUuid,
    uuid3: uuidOfVersion(3, '[\\da-f]'),
    uuid4: uuidOfVersion(4, '[89ab]'),
    uuid5: uuidOfVersion(5, '[89ab]'),
    isbn: (text: string) => isIsbn(text, 10) || isIsbn(text, 13),
    isbn10: (text: string) => isIsbn(text, 10),
    isbn13: (text: string) => isIsbn(text, 13),
    creditcard: isCreditCard,
    ssn: matching(/^\d{3}[- ]\d{2}[- ]\d{4}$/),
    hexcolor: matching(/^#?(?:[\da-f]{3}|[\da-f]{6})$/i),
    rgbcolor: matching(new RegExp(`^rgb\\(${BYTE},${BYTE},${BYTE}\\)$`)),
    byte: isBase64,
    password: () => true,
    date: isDate,
    duration: (text: string) => (readDuration(text) ?? looseDuration(text)) instanceof Duration,
    datetime: isDateTime,
  }),
);

const NAME_FORMATS = new Map<string, IsValid>([
  ['k8sshortname', (text) => dnsLabel(text).length === 0],
  ['k8slongname', (text) => dnsSubdomain(text).length === 0],
]);

export function findFormat(name: string, features: Features): IsValid | undefined {
  const plain = name.replaceAll('-', '');
  return FORMATS.get(plain) ?? (features.has('CustomNameFormats') ? NAME_FORMATS.get(plain) : undefined);
}
