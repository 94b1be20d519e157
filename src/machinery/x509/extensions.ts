import { quote } from '../errors/status-error.ts';
import { type AlternativeName, readAlternativeNames } from './alternative-names.ts';
import { Der, plainTag, reading, Tag, X509Error } from './der.ts';
import { type NameConstraints, readNameConstraints } from './name-constraints.ts';

export const SUBJECT_ALT_NAME = '2.5.29.17';

export interface Extension {
  readonly oid: string;
  readonly isCritical: boolean;
  readonly value: Buffer;
}

/** What the extensions of a certificate say. A field is absent if its extension is. */
export interface Extensions {
  isAuthority?: boolean;
  /** How many intermediates may stand between it and a leaf. */
  maxPathLength?: number;
  /** It has key usages, and keyCertSign is not among them. */
  forbidsSigning?: boolean;
  extendedUsages?: readonly string[];
  alternativeNames?: readonly AlternativeName[];
  nameConstraints?: NameConstraints;
  subjectKeyId?: string;
  authorityKeyId?: string;
  /** Identifiers of policies are in hexadecimal, since their numbers may be of any size. */
  policies?: readonly string[];
  policyMappings?: readonly (readonly [issuers: string, subjects: string])[];
  requireExplicitPolicy?: number;
  inhibitPolicyMapping?: number;
  inhibitAnyPolicy?: number;
  /** One is critical and is not understood, so the certificate is good for nothing. */
  hasUnhandled?: boolean;
}

interface Reader {
  readonly problem: string;
  /** What to call it, if it may not be critical. */
  readonly neverCritical?: string;
  read(der: Der, extension: Extension): Extensions;
}

const KEY_CERT_SIGN = 0x04;

const hex = (der: Der, tag: number): string => der.next(tag).content.toString('hex');

/** A negative count sets no limit. */
function count(der: Der, tag: number): number | undefined {
  const value = der.has(tag) ? Number(der.integer(tag)) : -1;
  return value < 0 ? undefined : value;
}

/** For an extension that is understood, and has no say in whether a chain is valid. */
function listOnly(der: Der): Extensions {
  der.enter().all((list) => list.next(Tag.sequence));
  return {};
}

const READERS: Readonly<Record<string, Reader>> = {
  '2.5.29.14': {
    problem: 'invalid subject key identifier',
    neverCritical: 'subject key identifier',
    read: (der) => ({ subjectKeyId: hex(der, Tag.octetString) }),
  },
  '2.5.29.15': {
    problem: 'invalid key usage',
    read(der) {
      const [first = 0, second = 0] = der.bits().bytes;
      return { forbidsSigning: (first !== 0 || second >= 0x80) && (first & KEY_CERT_SIGN) === 0 };
    },
  },
  [SUBJECT_ALT_NAME]: {
    problem: 'invalid subject alternative names',
    read(_, { value, isCritical }) {
      const alternativeNames = readAlternativeNames(value);
      return { alternativeNames, ...(isCritical && alternativeNames.length === 0 && { hasUnhandled: true }) };
    },
  },
  '2.5.29.19': {
    problem: 'invalid basic constraints',
    read(der) {
      const fields = der.enter();
      const isAuthority = fields.flag();
      const maxPathLength = fields.has(Tag.integer) ? Number(fields.integer()) : Infinity;
      if (maxPathLength < 0) throw new X509Error('x509: invalid basic constraints');
      return { isAuthority, maxPathLength };
    },
  },
  '2.5.29.30': {
    problem: 'invalid NameConstraints extension',
    read(_, { value, isCritical }) {
      const nameConstraints = readNameConstraints(value);
      return { nameConstraints, ...(isCritical && nameConstraints.hasOthers && { hasUnhandled: true }) };
    },
  },
  '2.5.29.31': { problem: 'invalid CRL distribution points', read: listOnly },
  '2.5.29.32': {
    problem: 'invalid certificate policies',
    read(der) {
      const policies = der.enter().all((list) => hex(list.enter(), Tag.oid));
      if (new Set(policies).size < policies.length) throw new X509Error('x509: invalid certificate policies');
      return { policies };
    },
  },
  '2.5.29.33': {
    problem: 'invalid policy mappings extension',
    read: (der) => ({
      policyMappings: der.enter().all((list) => {
        const pair = list.enter();
        return [hex(pair, Tag.oid), hex(pair, Tag.oid)] as const;
      }),
    }),
  },
  '2.5.29.35': {
    problem: 'invalid authority key identifier',
    neverCritical: 'authority key identifier',
    read: (der) => ({ authorityKeyId: der.enter().optional(plainTag(0))?.content.toString('hex') }),
  },
  '2.5.29.36': {
    problem: 'invalid policy constraints extension',
    read(der) {
      const fields = der.enter();
      return { requireExplicitPolicy: count(fields, plainTag(0)), inhibitPolicyMapping: count(fields, plainTag(1)) };
    },
  },
  '2.5.29.37': {
    problem: 'invalid extended key usages',
    read: (der) => ({ extendedUsages: der.enter().all((list) => list.oid()) }),
  },
  '2.5.29.54': {
    problem: 'invalid inhibit any policy extension',
    read: (der) => ({ inhibitAnyPolicy: count(new Der(der.next(Tag.integer).whole), Tag.integer) }),
  },
  '1.3.6.1.5.5.7.1.1': {
    problem: 'invalid authority info access',
    neverCritical: 'authority info access',
    read: listOnly,
  },
};

export const readExtensionList = (der: Der): Extension[] =>
  der.enter().all((list) => {
    const fields = list.enter();
    return { oid: fields.oid(), isCritical: fields.flag(), value: fields.next(Tag.octetString).content };
  });

export function interpret(list: readonly Extension[]): Extensions {
  const extensions: Extensions = {};
  const seen = new Set<string>();
  for (const extension of list) {
    const { oid, isCritical, value } = extension;
    if (seen.has(oid)) throw new X509Error(`x509: certificate contains duplicate extension with OID ${quote(oid)}`);
    seen.add(oid);
    const reader = READERS[oid];
    if (isCritical && reader?.neverCritical)
      throw new X509Error(`x509: ${reader.neverCritical} incorrectly marked critical`);
    if (reader)
      Object.assign(
        extensions,
        reading(reader.problem, () => reader.read(new Der(value), extension)),
      );
    else if (isCritical) extensions.hasUnhandled = true;
  }
  return extensions;
}
