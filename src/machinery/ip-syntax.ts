import { quote } from './errors/status-error.ts';

export interface Address {
  readonly bits: 32 | 128;
  readonly value: bigint;
  readonly zone?: string;
}

/** What is wrong, and the text from there on. */
type Problem = readonly [message: string, rest?: string];

const isProblem = (outcome: unknown): outcome is Problem => Array.isArray(outcome);

function parseV4(text: string): bigint | Problem {
  let value = 0;
  let rest = text;
  for (let field = 0; ; field++) {
    const digits = /^\d{0,4}/.exec(rest)?.[0] ?? '';
    if (/^0\d/.test(digits)) return ['IPv4 field has octet with leading zero'];
    if (Number(digits) > 255) return ['IPv4 field has value >255'];
    value = value * 256 + Number(digits);
    rest = rest.slice(digits.length);
    if (rest === '') return field < 3 ? ['IPv4 address too short'] : BigInt(value);
    if (!rest.startsWith('.')) return ['unexpected character', rest];
    if (digits === '' || rest === '.') return ['IPv4 field must have at least one digit', rest];
    if (field === 3) return ['IPv4 address too long'];
    rest = rest.slice(1);
  }
}

function parseV6(text: string): bigint | Problem {
  const groups: bigint[] = [];
  /** How many groups come before `::`. */
  let gap = text.startsWith('::') ? 0 : undefined;
  let rest = text.slice(gap === 0 ? 2 : 0);
  if (gap === 0 && rest === '') return 0n;
  while (groups.length < 8) {
    const digits = /^[\da-f]{0,5}/i.exec(rest)?.[0] ?? '';
    if (digits.length > 4) return ['each group must have 4 or less digits', rest];
    if (digits === '') return ['each colon-separated field must have at least one digit', rest];
    if (rest[digits.length] === '.') {
      if (gap === undefined && groups.length !== 6) {
        return ['embedded IPv4 address must replace the final 2 fields of the address', rest];
      }
      if (groups.length > 6) return ['too many hex fields to fit an embedded IPv4 at the end of the address', rest];
      const embedded = parseV4(rest);
      if (isProblem(embedded)) return embedded;
      groups.push(embedded >> 16n, embedded & 0xffffn);
      rest = '';
      break;
    }
    groups.push(BigInt(`0x${digits}`));
    rest = rest.slice(digits.length);
    if (rest === '') break;
    if (!rest.startsWith(':')) return ['unexpected character, want colon', rest];
    if (rest === ':') return ['colon must be followed by more characters', rest];
    rest = rest.slice(1);
    if (!rest.startsWith(':')) continue;
    if (gap !== undefined) return ['multiple :: in address', rest];
    gap = groups.length;
    rest = rest.slice(1);
    if (rest === '') break;
  }
  if (rest !== '') return ['trailing garbage after address', rest];
  if (gap === undefined && groups.length < 8) return ['address string too short'];
  if (gap !== undefined && groups.length === 8) return ['the :: must expand to at least one field of zeros'];
  groups.splice(gap ?? 0, 0, ...Array<bigint>(8 - groups.length).fill(0n));
  return groups.reduce((value, group) => (value << 16n) | group);
}

function parseEither(text: string): Address | Problem {
  const separator = /[.:%]/.exec(text)?.[0];
  if (separator === undefined) return ['unable to parse IP'];
  if (separator === '%') return ['missing IPv6 address'];
  const percent = separator === ':' ? text.indexOf('%') : -1;
  const zone = percent < 0 ? undefined : text.slice(percent + 1);
  if (zone === '') return ['zone must be a non-empty string'];
  const value = separator === '.' ? parseV4(text) : parseV6(percent < 0 ? text : text.slice(0, percent));
  return isProblem(value) ? value : { bits: separator === '.' ? 32 : 128, value, zone };
}

/** An address, or Go's reason for refusing it. */
export function parseAddress(text: string): Address | string {
  const outcome = parseEither(text);
  if (!isProblem(outcome)) return outcome;
  const [message, rest] = outcome;
  return `ParseAddr(${quote(text)}): ${message}${rest ? ` (at ${quote(rest)})` : ''}`;
}

/** An address and a prefix length, or Go's reason for refusing them. */
export function parsePrefix(text: string): { address: Address; length: number } | string {
  const refuse = (why: string): string => `netip.ParsePrefix(${quote(text)}): ${why}`;
  const slash = text.lastIndexOf('/');
  if (slash < 0) return refuse("no '/'");
  const address = parseAddress(text.slice(0, slash));
  if (typeof address === 'string') return refuse(address);
  if (address.zone) return refuse('IPv6 zones cannot be present in a prefix');
  const length = text.slice(slash + 1);
  if (!/^(?:0|[1-9]\d{0,17})$/.test(length)) return refuse(`bad bits after slash: ${quote(length)}`);
  return Number(length) > address.bits ? refuse('prefix length out of range') : { address, length: Number(length) };
}

/** The canonical text of RFC 5952. */
export function formatAddress({ bits, value }: Address): string {
  if (bits === 32) return [24n, 16n, 8n, 0n].map((shift) => (value >> shift) & 255n).join('.');
  const text = Array.from({ length: 8 }, (_, i) => ((value >> BigInt(112 - 16 * i)) & 0xffffn).toString(16)).join(':');
  const [longest] = [...text.matchAll(/\b0(?::0)+\b/g)].sort((a, b) => b[0].length - a[0].length);
  if (!longest) return text;
  return `${text.slice(0, longest.index) || ':'}${text.slice(longest.index + longest[0].length) || ':'}`;
}
