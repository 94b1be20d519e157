// Writes the certificates that keelson issues itself. A library for it took a third of a first start to load.
import { createHash, type KeyObject, randomBytes, sign } from 'node:crypto';
import { parseIp } from '../ip.ts';
import { Der, nestedTag, plainTag, Tag } from './der.ts';
import { type Extension, SUBJECT_ALT_NAME } from './extensions.ts';

/** Key usages, by the number of their bit. */
export const [DIGITAL_SIGNATURE, KEY_CERT_SIGN] = [1 << 0, 1 << 5];
export const [SERVER_AUTH, CLIENT_AUTH] = ['1.3.6.1.5.5.7.3.1', '1.3.6.1.5.5.7.3.2'];

/** Names and keys are in DER. */
export interface Issuer {
  readonly name: Buffer;
  readonly keyId: Buffer;
  /** An ECDSA key. */
  readonly key: KeyObject;
}

export interface Template {
  readonly subject: Buffer;
  readonly publicKey: Buffer;
  readonly notBefore: Date;
  readonly notAfter: Date;
  readonly isAuthority?: boolean;
  readonly keyUsages: number;
  readonly extendedUsages?: readonly string[];
  readonly alternativeNames?: Extension;
}

/** Highest digit first. */
function digits(value: number, base: number): number[] {
  return value < base ? [value] : [...digits(Math.floor(value / base), base), value % base];
}

function element(tag: number, ...parts: readonly (Uint8Array | readonly number[])[]): Buffer {
  const content = Buffer.concat(parts.map((part) => Uint8Array.from(part)));
  const length = digits(content.length, 256);
  return Buffer.concat([
    Buffer.from(content.length < 128 ? [tag, ...length] : [tag, 128 + length.length, ...length]),
    content,
  ]);
}

const sequence = (...parts: readonly Buffer[]): Buffer => element(Tag.sequence, ...parts);
const TRUE = element(Tag.boolean, [255]);

function oid(dotted: string): Buffer {
  const [first = 0, second = 0, ...rest] = dotted.split('.').map(Number);
  const arcs = [40 * first + second, ...rest].map((arc) => digits(arc, 128));
  return element(Tag.oid, ...arcs.map((arc) => arc.map((digit, at) => (at < arc.length - 1 ? 128 + digit : digit))));
}

function time(date: Date): Buffer {
  const text = date.toISOString().replace(/\.\d+|[-T:]/g, '');
  return date.getUTCFullYear() < 2050
    ? element(Tag.utcTime, Buffer.from(text.slice(2)))
    : element(Tag.generalizedTime, Buffer.from(text));
}

/** The lowest bit of `flags` comes first. */
function bitString(flags: number): Buffer {
  const bits = [...flags.toString(2)].reverse().join('');
  const bytes = (bits.match(/.{1,8}/g) ?? []).map((each) => Number.parseInt(each.padEnd(8, '0'), 2));
  return element(Tag.bitString, [bytes.length * 8 - bits.length], bytes);
}

const extension = (id: string, value: Buffer, isCritical = false): Buffer =>
  sequence(oid(id), ...(isCritical ? [TRUE] : []), element(Tag.octetString, value));

export function writeName(commonName: string, organizations: readonly string[] = []): Buffer {
  const attribute = (type: string, text: string): Buffer =>
    element(Tag.set, sequence(oid(type), element(Tag.utf8String, Buffer.from(text))));
  return sequence(...organizations.map((each) => attribute('2.5.4.10', each)), attribute('2.5.4.3', commonName));
}

/** `hosts` are DNS names and IP addresses. */
export function alternativeNamesOf(hosts: readonly string[]): Extension {
  const names = hosts.map((host) => {
    const ip = parseIp(host);
    if (!ip) return element(plainTag(2), Buffer.from(host));
    return element(plainTag(7), Buffer.from(ip.value.toString(16).padStart(ip.bits / 4, '0'), 'hex'));
  });
  return { oid: SUBJECT_ALT_NAME, isCritical: false, value: sequence(...names) };
}

/** By the first method of RFC 5280. */
export function keyIdOf(publicKey: Buffer): Buffer {
  const fields = new Der(publicKey).enter();
  fields.next(Tag.sequence);
  return createHash('sha1').update(fields.wholeBytes()).digest();
}

export function writeCertificate(template: Template, issuer: Issuer): Buffer {
  const { publicKey, keyUsages, extendedUsages = [], alternativeNames: names } = template;
  const ecdsaWithSha256 = sequence(oid('1.2.840.10045.4.3.2'));
  const extensions = sequence(
    extension('2.5.29.19', template.isAuthority ? sequence(TRUE) : sequence(), true),
    ...(keyUsages ? [extension('2.5.29.15', bitString(keyUsages), true)] : []),
    ...(extendedUsages.length > 0 ? [extension('2.5.29.37', sequence(...extendedUsages.map(oid)))] : []),
    ...(names ? [extension(names.oid, names.value, names.isCritical)] : []),
    extension('2.5.29.14', element(Tag.octetString, keyIdOf(publicKey))),
    extension('2.5.29.35', sequence(element(plainTag(0), issuer.keyId))),
  );
  const body = sequence(
    element(nestedTag(0), element(Tag.integer, [2])),
    element(Tag.integer, [1], randomBytes(15)),
    ecdsaWithSha256,
    issuer.name,
    sequence(time(template.notBefore), time(template.notAfter)),
    template.subject,
    publicKey,
    element(nestedTag(3), extensions),
  );
  return sequence(body, ecdsaWithSha256, element(Tag.bitString, [0], sign('sha256', body, issuer.key)));
}
