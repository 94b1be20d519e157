// The claims that every ID token may have, read as Go's JSON decoder fills its fields. A value of another type spoils
// the token, `null` is mostly as good as none, and the case of a name does not matter.
import { isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';

export interface ClaimSource {
  readonly endpoint: string;
  readonly accessToken: string;
}

export interface StandardClaims {
  readonly issuer: string;
  readonly audiences: readonly string[];
  /** In milliseconds since 1970. */
  readonly expiresAt: number;
  readonly notBefore: number;
  /** Where each claim that is kept elsewhere is to be had. */
  readonly distributed: ReadonlyMap<string, ClaimSource>;
}

type Reader<T> = (value: Json | undefined) => T | undefined;

const WRONG_TYPE = Symbol();
const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;

function wrongType(): never {
  throw WRONG_TYPE;
}

const text: Reader<string> = (value) => (value == null ? undefined : typeof value === 'string' ? value : wrongType());

const texts: Reader<string[]> = (value) => (Array.isArray(value) ? value : [value]).map((each) => text(each) ?? '');

/** Some providers put their times in quotes. */
function time(value: Json | undefined): number {
  const seconds = typeof value === 'string' && JSON_NUMBER.test(value) ? Number(value) : value;
  // Go cannot count further.
  return typeof seconds === 'number' && Math.abs(seconds) < 2 ** 63 ? Math.trunc(seconds) * 1000 : wrongType();
}

const object = (value: Json | undefined): JsonObject => (value == null ? {} : isObject(value) ? value : wrongType());

const mapOf =
  <T>(read: (value: Json | undefined) => T): Reader<Map<string, T>> =>
  (value) =>
    new Map(Object.entries(object(value)).map(([key, each]) => [key, read(each)]));

/** The last of those that have this name in any case. */
function field<T>(from: JsonObject, name: string, read: Reader<T>): T | undefined {
  let found: T | undefined;
  try {
    for (const [key, value] of Object.entries(from)) if (key.toLowerCase() === name) found = read(value) ?? found;
  } catch (error) {
    throw error === WRONG_TYPE ? new Error(`failed to unmarshal claims: ${name} has the wrong type`) : error;
  }
  return found;
}

function source(value: Json | undefined): ClaimSource {
  const fields = object(value);
  field(fields, 'jwt', text);
  return { endpoint: field(fields, 'endpoint', text) ?? '', accessToken: field(fields, 'access_token', text) ?? '' };
}

/** Empty if it cannot be read. */
export function issuerOf(claims: JsonObject): string {
  const issuer = field(claims, 'iss', (value) => (typeof value === 'string' ? value : undefined)) ?? '';
  // Google leaves the scheme out of some of its tokens.
  return issuer === 'accounts.google.com' ? `https://${issuer}` : issuer;
}

export function standardClaims(claims: JsonObject): StandardClaims {
  for (const name of ['iss', 'sub', 'nonce', 'at_hash']) field(claims, name, text);
  field(claims, 'iat', time);
  const sources = field(claims, '_claim_sources', mapOf(source));
  const distributed = new Map<string, ClaimSource>();
  for (const [claim, name] of field(claims, '_claim_names', mapOf(text)) ?? []) {
    const found = name && sources?.get(name);
    if (!found) throw new Error('source does not exist');
    distributed.set(claim, found);
  }
  return {
    issuer: issuerOf(claims),
    audiences: field(claims, 'aud', texts) ?? [],
    expiresAt: field(claims, 'exp', time) ?? 0,
    notBefore: field(claims, 'nbf', (value) => (value === null ? 0 : time(value))) ?? 0,
    distributed,
  };
}
