import { quote } from '../errors/status-error.ts';
import { formatCidr, formatIp, isIpv4Mapped, parseCidr, parseIp, sameIp } from '../ip.ts';
import { parseAddress, parsePrefix } from '../ip-syntax.ts';
import type { Format } from './formats.ts';

const only = (problem: string | undefined): string[] => (problem ? [problem] : []);

const canonicalOr = (text: string, canonical: string): string[] =>
  text === canonical ? [] : [`must be in canonical form (${quote(canonical)})`];

/** Why programs could disagree on what a readable address means. */
function ipAmbiguity(text: string): string | undefined {
  const address = parseAddress(text);
  if (typeof address === 'string') return 'must not have leading 0s';
  return isIpv4Mapped(address) ? 'must not be an IPv4-mapped IPv6 address' : undefined;
}

function cidrAmbiguity(text: string): string | undefined {
  const prefix = parsePrefix(text);
  if (typeof prefix === 'string') return 'must not have leading 0s in IP or prefix length';
  return isIpv4Mapped(prefix.address) ? 'must not have an IPv4-mapped IPv6 address' : undefined;
}

/** For the fields that are older than the strict rules, which is most of them. Pair it with `ipWarnings`. */
export const legacyIp: Format = (text) =>
  parseIp(text) ? [] : ['must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)'];

export const legacyCidr: Format = (text) =>
  parseCidr(text) ? [] : ['must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)'];

export const unambiguousIp: Format = (text) => (parseIp(text) ? only(ipAmbiguity(text)) : legacyIp(text));

export const canonicalIp: Format = (text) => {
  const ip = parseIp(text);
  return ip && !ipAmbiguity(text) ? canonicalOr(text, formatIp(ip)) : unambiguousIp(text);
};

export const unambiguousCidr: Format = (text) => {
  const cidr = parseCidr(text);
  if (!cidr) return legacyCidr(text);
  const ambiguity = cidrAmbiguity(text);
  if (ambiguity) return [ambiguity];
  return sameIp(cidr.address, cidr.network) ? [] : ['must not have bits set beyond the prefix length'];
};

export const canonicalCidr: Format = (text) => {
  const [cidr, problems] = [parseCidr(text), unambiguousCidr(text)];
  return cidr && problems.length === 0 ? canonicalOr(text, formatCidr(cidr)) : problems;
};

/** A whole address with the length of its subnet, such as `192.168.1.5/24`. */
export const interfaceAddress: Format = (text) => {
  const cidr = parseCidr(text);
  if (!cidr) return ['must be a valid address in CIDR form, (e.g. 10.9.8.7/24 or 2001:db8::1/64)'];
  const length = cidr.prefixLength > cidr.address.bits ? cidr.prefixLength - 96 : cidr.prefixLength;
  return canonicalOr(text, `${formatIp(cidr.address)}/${length}`);
};

const LATER = 'will be considered invalid in a future Kubernetes release: use';

/** Nothing for a text that is no address at all. */
export function ipWarnings(path: string, text: string | null | undefined): string[] {
  const ip = parseIp(text);
  if (!ip || !text || formatIp(ip) === text) return [];
  const canonical = quote(formatIp(ip));
  return ipAmbiguity(text)
    ? [`${path}: non-standard IP address ${quote(text)} ${LATER} ${canonical}`]
    : [`${path}: IPv6 address ${quote(text)} should be in RFC 5952 canonical format (${canonical})`];
}

export function cidrWarnings(path: string, text: string | null | undefined): string[] {
  const cidr = parseCidr(text);
  if (!cidr || !text || formatCidr(cidr) === text) return [];
  const [written, canonical] = [quote(text), quote(formatCidr(cidr))];
  const warnings: string[] = [];
  if (!sameIp(cidr.address, cidr.network)) {
    const single = quote(`${formatIp(cidr.address)}/${text.includes(':') ? 128 : 32}`);
    warnings.push(`${path}: CIDR value ${written} is ambiguous in this context (should be ${canonical} or ${single}?)`);
  }
  if (cidrAmbiguity(text)) warnings.push(`${path}: non-standard CIDR value ${written} ${LATER} ${canonical}`);
  if (warnings.length > 0) return warnings;
  return [`${path}: IPv6 CIDR value ${written} should be in RFC 5952 canonical format (${canonical})`];
}
