// The names for which a CA may sign.
import { isAscii } from 'node:buffer';
import { quote } from '../errors/status-error.ts';
import { parseIp } from '../ip.ts';
import { type AlternativeName, addressText, hostOfUri, isDomain, NAME_TYPES } from './alternative-names.ts';
import { Der, type Element, nestedTag, X509Error } from './der.ts';

/** In lower case. */
interface Domain {
  readonly whole: string;
  /** From its first dot on. */
  readonly parent: string;
}

/** Taken apart once, since it is compared with every name. The bytes of a range are an address and its mask. */
interface Constraint extends AlternativeName {
  readonly domain: Domain;
  /** Present if it is one mailbox. */
  readonly local?: string;
}

export interface NameConstraints {
  readonly permitted: readonly Constraint[];
  readonly excluded: readonly Constraint[];
  /** It also limits names of a type that is not checked, such as directory names. */
  readonly hasOthers: boolean;
}

/** For all the CAs that one verification tries, since anyone can send a hundred of their own. */
export const MAX_COMPARISONS = 250_000;

/** What is left of those. */
export interface Budget {
  comparisons: number;
}

const notAuthorized = (why: string): X509Error =>
  new X509Error(`x509: a root or intermediate certificate is not authorized to sign for this name: ${why}`);

function domainOf(text: string): Domain {
  const whole = text.toLowerCase();
  return { whole, parent: whole.replace(/^[^.]*/, '') };
}

function mailboxOf(text: string): { local: string; domain: string } | undefined {
  const [, quoted, plain, domain = ''] =
    /^(?:"((?:[^"\\]|\\.)*)"|((?:[\w!#$%&'*+/=?^`{|}~.-]|\\.)+))@(.*)$/.exec(text.slice(0, 1024)) ?? [];
  const local = (quoted ?? plain)?.replace(/\\(.)/g, '$1');
  if (local === undefined || text.length > 1024 || !isDomain(domain)) return undefined;
  return plain && local.split('.').includes('') ? undefined : { local, domain };
}

function rangeText(bytes: Buffer): string {
  if (bytes.length !== 8 && bytes.length !== 32)
    throw new X509Error(`x509: IP constraint contained value of length ${bytes.length}`);
  const mask = bytes.subarray(bytes.length / 2);
  const ones = /^(1*)0*$/.exec([...mask].map((byte) => byte.toString(2).padStart(8, '0')).join(''))?.[1];
  if (ones === undefined) throw new X509Error(`x509: IP constraint contained invalid mask ${mask.toString('hex')}`);
  return `${addressText(bytes.subarray(0, mask.length))}/${ones.length}`;
}

function constraintOf({ tag, content: bytes }: Element): Constraint[] {
  const type = NAME_TYPES.get(tag);
  if (!type) return [];
  if (type === 'IP address') return [{ type, text: rangeText(bytes), bytes, domain: domainOf('') }];
  const text = bytes.toString();
  const isMailbox = type === 'email address' && text.includes('@');
  const mailbox = isMailbox ? mailboxOf(text) : undefined;
  const isValid = isMailbox ? mailbox : isDomain(text.replace(/^\.(?=.)/, ''));
  if (!isAscii(bytes) || !isValid || (type === 'URI' && parseIp(text)))
    throw new X509Error(`x509: failed to parse ${type} constraint ${quote(text)}`);
  return [{ type, text, bytes, domain: domainOf(mailbox?.domain ?? text), local: mailbox?.local }];
}

export function readNameConstraints(value: Buffer): NameConstraints {
  const outer = new Der(value);
  const fields = outer.enter();
  const subtrees = (tag: number): Element[] =>
    fields.has(tag) ? fields.enter(tag).all((list) => list.enter().next()) : [];
  const [permitted, excluded] = [subtrees(nestedTag(0)), subtrees(nestedTag(1))];
  if (!outer.isAtEnd || !fields.isAtEnd) throw new X509Error('x509: invalid NameConstraints extension');
  if (permitted.length + excluded.length === 0) throw new X509Error('x509: empty name constraints extension');
  return {
    permitted: permitted.flatMap(constraintOf),
    excluded: excluded.flatMap(constraintOf),
    hasOthers: [...permitted, ...excluded].some(({ tag }) => !NAME_TYPES.has(tag)),
  };
}

/** `example.com` covers itself and what is below it, and `.example.com` only what is below. */
function coversDomain({ whole: suffix, parent }: Domain, name: Domain, isExclusion: boolean): boolean {
  const { whole } = name;
  if (suffix === '' || whole === suffix) return true;
  if (whole.endsWith(suffix) && (suffix.startsWith('.') || whole.at(-suffix.length - 1) === '.')) return true;
  // `*.example.com` would also be good for an excluded `secret.example.com`.
  return isExclusion && whole.startsWith('*') && name.parent !== '' && name.parent === parent;
}

function domainOfUri(uri: string): string {
  const host = hostOfUri(uri).replace(/:\d*$/, '');
  if (!host) throw notAuthorized(`URI with empty host (${quote(uri)}) cannot be matched against constraints`);
  if (/[[:]/.test(host) || parseIp(host))
    throw notAuthorized(`URI with IP (${quote(uri)}) cannot be matched against constraints`);
  if (!isDomain(host)) throw notAuthorized(`cannot parse domain ${quote(host)}`);
  return host;
}

/** Reads the name once, and returns the test of whether a constraint of its type covers it. */
function matcherOf({ type, text, bytes }: AlternativeName): (constraint: Constraint, isExclusion: boolean) => boolean {
  if (type === 'IP address') {
    return ({ bytes: range }) =>
      range.length === bytes.length * 2 &&
      bytes.every((byte, at) => ((byte ^ range.readUInt8(at)) & range.readUInt8(bytes.length + at)) === 0);
  }
  if (type === 'email address') {
    const mailbox = mailboxOf(text);
    if (!mailbox) throw new X509Error(`x509: cannot parse rfc822Name ${quote(text)}`);
    const own = domainOf(mailbox.domain);
    return ({ local, domain }, isExclusion) =>
      local === undefined
        ? coversDomain(domain, own, isExclusion)
        : local === mailbox.local && domain.whole === own.whole;
  }
  if (type === 'DNS name' && !isDomain(text)) throw new X509Error(`x509: cannot parse dnsName ${quote(text)}`);
  let domain = type === 'DNS name' ? domainOf(text) : undefined;
  return (constraint, isExclusion) => {
    domain ??= domainOf(domainOfUri(text));
    return coversDomain(constraint.domain, domain, isExclusion);
  };
}

/** Throws an X509Error for the first name that is excluded, or is outside all that is permitted for its type. */
export function checkNames(
  { permitted, excluded }: NameConstraints,
  names: readonly AlternativeName[],
  budget: Budget,
): void {
  // Each name is read, even if no constraint is of a type that is checked.
  const comparisons = names.length * Math.max(permitted.length + excluded.length, 1);
  if (comparisons > budget.comparisons) throw notAuthorized('there are too many names and constraints to compare');
  budget.comparisons -= comparisons;
  for (const name of names) {
    const covers = matcherOf(name);
    const what = (): string => `${name.type} ${quote(name.text)}`;
    const exclusion = excluded.find((each) => each.type === name.type && covers(each, true));
    if (exclusion) throw notAuthorized(`${what()} is excluded by constraint ${quote(exclusion.text)}`);
    const limits = permitted.filter((each) => each.type === name.type);
    if (limits.length > 0 && !limits.some((each) => covers(each, false)))
      throw notAuthorized(`${what()} is not permitted by any constraint`);
  }
}
