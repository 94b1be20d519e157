// The subject or the issuer of a certificate, or the subject of a request.
import { isAscii, isUtf8 } from 'node:buffer';
import { Der, type Element, reading, syntaxError, Tag, X509Error } from './der.ts';

export interface Name {
  /** Its encoding, a byte to a character. Two names are the same only if these are. */
  readonly id: string;
  /** Of several, the last. */
  readonly commonName: string;
  readonly organizations: readonly string[];
  readonly attributes: readonly Attribute[];
}

interface Attribute {
  readonly oid: string;
  /** Absent for a value that Go does not take for a string. */
  readonly text: string | undefined;
}

function bmpText(content: Buffer): string {
  const text = content.length % 2 === 0 ? Buffer.from(content).swap16().toString('utf16le') : undefined;
  if (text === undefined || /[\ud800-\udfff\ufdd0-\ufdef\ufffe\uffff]/.test(text))
    throw new X509Error('invalid BMPString');
  // Go drops one terminator, so `system:masters\0` is `system:masters`.
  return text.replace(/\0$/, '');
}

function textOf({ tag, content }: Element): string | undefined {
  const text = content.toString();
  const checked = (isValid: boolean, type: string): string => {
    if (!isValid) throw syntaxError(`${type} contains invalid character`);
    return text;
  };
  switch (tag) {
    case Tag.utf8String:
      if (!isUtf8(content)) throw new X509Error('asn1: invalid UTF-8 string');
      return text;
    case Tag.printableString:
      return checked(/^[A-Za-z0-9 &'()*+,\-./:=?]*$/.test(text), 'PrintableString');
    case Tag.ia5String:
      return checked(isAscii(content), 'IA5String');
    case Tag.numericString:
      return checked(/^[0-9 ]*$/.test(text), 'NumericString');
    case Tag.teletexString:
      return content.toString('latin1');
    case Tag.bmpString:
      return bmpText(content);
    default:
      return undefined;
  }
}

export const valuesOf = (attributes: readonly Attribute[], wanted: string): string[] =>
  attributes.flatMap(({ oid, text }) => (oid === wanted && text !== undefined ? [text] : []));

/** As in a request, where a value of another type is passed over. */
export function readName({ whole }: Element): Name {
  const attributes = new Der(whole)
    .enter()
    .all((sets) =>
      sets.enter(Tag.set).all((set): Attribute => {
        const pair = set.enter();
        return { oid: pair.oid(), text: textOf(pair.next()) };
      }),
    )
    .flat();
  return {
    id: whole.toString('latin1'),
    commonName: valuesOf(attributes, '2.5.4.3').at(-1) ?? '',
    organizations: valuesOf(attributes, '2.5.4.10'),
    attributes,
  };
}

/** As in a certificate, where every value must be a string. */
export function readCertificateName(element: Element): Name {
  const name = reading('invalid RDNSequence', () => readName(element));
  if (name.attributes.some(({ text }) => text === undefined))
    throw new X509Error('x509: invalid RDNSequence: invalid attribute value: unsupported string type');
  return name;
}
