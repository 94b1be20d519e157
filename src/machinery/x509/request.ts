// PKCS #10, as a signer that is written in Go reads it.
import { readAlternativeNames } from './alternative-names.ts';
import { Der, type Element, nestedTag, syntaxError, Tag, X509Error } from './der.ts';
import { type Extension, readExtensionList, SUBJECT_ALT_NAME } from './extensions.ts';
import { type Name, readName } from './name.ts';
import { PublicKey, readAlgorithm } from './public-key.ts';
import type { Signed } from './signature.ts';

export interface CertificateRequest extends Signed {
  readonly subject: Name;
  readonly key: PublicKey;
  readonly alternativeNames: Extension | undefined;
}

const EXTENSION_REQUEST = '1.2.840.113549.1.9.14';

/** An attribute that cannot be read asks for nothing. */
function extensionRequestIn({ whole }: Element): Element[] {
  try {
    const fields = new Der(whole).enter();
    if (fields.oid() !== EXTENSION_REQUEST) return [];
    return [fields.enter(Tag.set).next()];
  } catch {
    return [];
  }
}

function alternativeNamesIn(attributes: readonly Element[]): Extension | undefined {
  const extensions = attributes.flatMap(extensionRequestIn).flatMap(({ whole }) => readExtensionList(new Der(whole)));
  if (new Set(extensions.map(({ oid }) => oid)).size < extensions.length)
    throw new X509Error('x509: certificate request contains duplicate requested extensions');
  const found = extensions.find(({ oid }) => oid === SUBJECT_ALT_NAME);
  if (found) readAlternativeNames(found.value);
  return found;
}

/** Throws an X509Error. The signature is not checked. */
export function parseRequest(der: Buffer): CertificateRequest {
  const from = new Der(der);
  const outer = from.enter();
  const body = outer.next(Tag.sequence);
  const fields = new Der(body.content);
  fields.integer();
  const subject = fields.next();
  const key = fields.next(Tag.sequence);
  const attributes = fields.enter(nestedTag(0)).all((list) => list.next());
  const signed = { signed: body.whole, algorithm: readAlgorithm(outer), signature: outer.wholeBytes() };
  if (!from.isAtEnd) throw syntaxError('trailing data');
  const request = { ...signed, key: new PublicKey(key.whole), subject: readName(subject) };
  return { ...request, alternativeNames: alternativeNamesIn(attributes) };
}
