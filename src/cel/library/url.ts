import { SCAN_AND_COPY } from '../cost/model.ts';
import type { Meter } from '../run/meter.ts';
import { BOOL, STRING, type Type } from '../types.ts';
import { ArrayList, HashMap, listOf, mapOf, objectType } from '../values/collections.ts';
import { CelError, equal, NO_SUCH_OVERLOAD, type Result, type Value, ValueObject } from '../values/value.ts';
import { func, type Library, method, type Overload } from './declaration.ts';
import {
  BROKEN_ESCAPE,
  cut,
  parseUrl,
  percentDecode,
  requestUriProblem,
  type UrlParts,
  unescapedBytes,
} from './url-syntax.ts';

const URL_TYPE = objectType<Url>('kubernetes.URL');

class Url extends ValueObject {
  constructor(
    readonly text: string,
    readonly parts: UrlParts,
  ) {
    super();
  }

  get type(): Type {
    return URL_TYPE;
  }

  equals(other: Value, meter: Meter): boolean | CelError {
    if (!(other instanceof Url)) return NO_SUCH_OVERLOAD;
    meter.spend(this.text.length + other.text.length);
    return equal(this.normalized(), other.normalized(), meter);
  }

  private normalized(): string {
    const { scheme, path } = this.parts;
    const [located] = cut(cut(this.text, '#')[0], '?');
    const authority = located.slice(scheme.length, located.length - path.length);
    return scheme + authority + escapedPath(this.parts) + this.text.slice(located.length).replace(/^([^#]*)#$/, '$1');
  }
}

function toUrl(text: string): Result {
  const parts = parseUrl(text);
  return typeof parts === 'string'
    ? new CelError(`URL parse error during conversion from string: ${parts}`)
    : new Url(text, parts);
}

/** The path as written if that is a valid encoding, or else encoded afresh. */
function escapedPath({ path }: UrlParts): string {
  if (!/[^\w.~!$&'()*+,;=:@[\]%/-]/.test(path)) return path;
  const escapeByte = (byte: string): string => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;
  return unescapedBytes(path).replace(/[^\w.~$&+,/:;=@-]/g, escapeByte);
}

function queryOf({ query }: UrlParts): Value {
  const map = new HashMap();
  for (const pair of query.split('&')) {
    if (pair === '' || pair.includes(';') || BROKEN_ESCAPE.test(pair)) continue;
    const [key = '', value = ''] = cut(pair.replaceAll('+', ' '), '=').map(percentDecode);
    const earlier = map.get(key);
    if (earlier instanceof ArrayList) earlier.items.push(value);
    else map.set(key, new ArrayList([value]));
  }
  return map;
}

const PORT = /:(\d*)$/;

function getter(name: string, result: Type, read: (parts: UrlParts) => Value): Overload {
  return method(name, [URL_TYPE], result, ({ text, parts }, meter) => {
    meter.spend(text.length * (result === STRING && read !== escapedPath ? 1 : 10));
    return read(parts);
  });
}

export const urls = (): Library => ({
  overloads: [
    func('url', [STRING], URL_TYPE, toUrl, { cost: SCAN_AND_COPY, parsesText: true }),
    func('isURL', [STRING], BOOL, (text) => requestUriProblem(text) === undefined, { parsesText: true }),
    getter('getScheme', STRING, ({ scheme }) => scheme),
    getter('getHost', STRING, ({ host }) => host),
    getter('getHostname', STRING, ({ host }) => host.replace(PORT, '').replace(/^\[(.*)\]$/, '$1')),
    getter('getPort', STRING, ({ host }) => PORT.exec(host)?.[1] ?? ''),
    getter('getEscapedPath', STRING, escapedPath),
    getter('getQuery', mapOf(STRING, listOf(STRING)), queryOf),
  ],
});
