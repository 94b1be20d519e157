// The extension subjectAltName, and the syntax of the names in it.
import { isAscii } from 'node:buffer';
import { quote } from '../errors/status-error.ts';
import { formatIp, parseIp } from '../ip.ts';
import { Der, plainTag, reading, X509Error } from './der.ts';

export type NameType = 'email address' | 'DNS name' | 'URI' | 'IP address';

export interface AlternativeName {
  readonly type: NameType;
  /** An address is in its canonical form. */
  readonly text: string;
  readonly bytes: Buffer;
}

export const NAME_TYPES = new Map<number, NameType>([
  [plainTag(1), 'email address'],
  [plainTag(2), 'DNS name'],
  [plainTag(6), 'URI'],
  [plainTag(7), 'IP address'],
]);

const FIELDS = { 'email address': 'rfc822Name', 'DNS name': 'dNSName', URI: 'uniformResourceIdentifier' };

/** Empty, or labels of visible ASCII. */
export const isDomain = (text: string): boolean =>
  text === '' || text.split('.').every((label) => /^[!-~]+$/.test(label));

/** With its port. */
export const hostOfUri = (uri: string): string =>
  /^(?:[a-z][a-z\d+.-]*:)?\/\/([^/?#]*)/i.exec(uri)?.[1]?.split('@').at(-1) ?? '';

/** Four bytes or sixteen. */
export function addressText(bytes: Buffer): string {
  const text = bytes.length === 4 ? bytes.join('.') : bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:');
  const ip = parseIp(text);
  return ip ? formatIp(ip) : text;
}

function nameOf(type: NameType, bytes: Buffer): AlternativeName {
  if (type === 'IP address') {
    if (bytes.length !== 4 && bytes.length !== 16)
      throw new X509Error(`x509: cannot parse IP address of length ${bytes.length}`);
    return { type, text: addressText(bytes), bytes };
  }
  if (!isAscii(bytes)) throw new X509Error(`x509: SAN ${FIELDS[type]} is malformed`);
  const text = bytes.toString();
  if (type === 'URI' && /\p{Cc}/u.test(text))
    throw new X509Error(`x509: cannot parse URI ${quote(text)}: invalid control character in URL`);
  // An escape in a host would hide it from a constraint.
  if (type === 'URI' && (!isDomain(hostOfUri(text)) || /[%\\]/.test(hostOfUri(text))))
    throw new X509Error(`x509: cannot parse URI ${quote(text)}: invalid domain`);
  return { type, text, bytes };
}

/** Names of other types are left out. */
export const readAlternativeNames = (value: Buffer): AlternativeName[] =>
  reading('invalid subject alternative names', () => new Der(value).enter().all((der) => der.next())).flatMap(
    ({ tag, content }) => {
      const type = NAME_TYPES.get(tag);
      return type ? [nameOf(type, content)] : [];
    },
  );
