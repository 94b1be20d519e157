// A URL's query and its values, as Go reads them. An aggregated server must find there what was authorized here.
import querystring from 'node:querystring';
import { badRequest, quote } from '../machinery/errors/status-error.ts';
import { type Int64, narrowInteger } from '../machinery/json/value.ts';
import { isInt64 } from '../machinery/selectors/labels.ts';
import { headerText } from '../net/exchange.ts';

export const BAD_ESCAPE = /%(?![0-9a-fA-F]{2})/;

/** Part of a URL as it was sent, a byte to a character, into text. */
export const unescapeUrl = (sent: string): string =>
  /[%\x80-\xff]/.test(sent) ? querystring.unescape(headerText(sent)) : sent;

/** A pair with a `;`, or with a `%` that begins no escape, is left out. */
export function parseQuery(sent: string): URLSearchParams {
  const query = new URLSearchParams();
  if (sent === '') return query;
  for (const pair of sent.replaceAll('+', ' ').split('&')) {
    if (pair === '' || pair.includes(';') || BAD_ESCAPE.test(pair)) continue;
    const mark = pair.indexOf('=');
    if (mark < 0) query.append(unescapeUrl(pair), '');
    else query.append(unescapeUrl(pair.slice(0, mark)), unescapeUrl(pair.slice(mark + 1)));
  }
  return query;
}

/** Go reads a flag as true unless it is absent, `0` or `false`. */
export function isTrue(value: string | null): boolean {
  return value !== null && value !== '0' && value.toLowerCase() !== 'false';
}

export function parseInteger(text: string): Int64 {
  if (isInt64(text)) return narrowInteger(BigInt(text));
  throw badRequest(
    `strconv.ParseInt: parsing ${quote(text)}: ${/^[+-]?\d+$/.test(text) ? 'value out of range' : 'invalid syntax'}`,
  );
}

export function integerIn(query: URLSearchParams, name: string): Int64 | undefined {
  const text = query.get(name);
  return text === null ? undefined : parseInteger(text);
}

export const flagIn = (query: URLSearchParams, name: string): boolean | undefined =>
  query.has(name) ? isTrue(query.get(name)) : undefined;

export const escapePath = (path: string): string => encodeURI(path).replace(/[?#]/g, encodeURIComponent);

/** With its `?`, unless it is empty, and sorted by name. */
export function encodeQuery(query: URLSearchParams): string {
  const sorted = new URLSearchParams(query);
  sorted.sort();
  return sorted.size > 0 ? `?${sorted}` : '';
}
