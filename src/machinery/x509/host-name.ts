import { formatIp, parseIp } from '../ip.ts';
import type { Certificate } from './certificate.ts';
import { X509Error } from './der.ts';

const MAX_NAMES_LISTED = 100;

const lower = (text: string): string => text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
const isLabel = (label: string): boolean => /^\w[\w-]*$/.test(label);

/** A `*` stands for the whole first label and nothing else. Names that are no host names must be the same. */
function matches(pattern: string, host: string): boolean {
  const [wanted, labels] = [pattern.split('.'), host.replace(/\.$/, '').split('.')];
  const fixed = wanted[0] === '*' && wanted.length > 1 ? 1 : 0;
  if (!labels.every(isLabel) || !wanted.slice(fixed).every(isLabel)) return pattern === host && /[^.]/.test(host);
  return wanted.length === labels.length && wanted.every((label, at) => at < fixed || label === labels[at]);
}

/** Throws an X509Error unless an alternative name of the certificate is for `host`. The common name never counts. */
export function checkHost({ alternativeNames, subject }: Certificate, host: string): void {
  const ip = parseIp(host);
  const type = ip ? 'IP address' : 'DNS name';
  const names = (alternativeNames ?? []).flatMap((name) => (name.type === type ? [name.text] : []));
  if (ip ? names.includes(formatIp(ip)) : names.some((name) => matches(lower(name), lower(host)))) return;

  const refusal = (why: string): X509Error => new X509Error(`x509: ${why}`);
  if (!alternativeNames && matches(lower(subject.commonName), lower(host)))
    throw refusal('certificate relies on legacy Common Name field, use SANs instead');
  if (names.length >= MAX_NAMES_LISTED)
    throw refusal(`certificate is valid for ${names.length} ${ip ? 'IP SANs' : 'names'}, but none matched ${host}`);
  if (names.length > 0) throw refusal(`certificate is valid for ${names.join(', ')}, not ${host}`);
  if (ip) throw refusal(`cannot validate certificate for ${host} because it doesn't contain any IP SANs`);
  throw refusal(`certificate is not valid for any names, but wanted to match ${host}`);
}
