import { quote } from '../../machinery/errors/status-error.ts';
import { parseAddress } from '../../machinery/ip-syntax.ts';

/** A URL as Go reads it, which is stricter than the WHATWG `URL` and changes less. */
export interface UrlParts {
  readonly scheme: string;
  readonly host: string;
  /** As written. */
  readonly path: string;
  readonly query: string;
}

class UrlError extends Error {}

export const BROKEN_ESCAPE = /%(?![\da-f]{2}).{0,2}/is;

/** The bytes that the text stands for, one in each character. */
export function unescapedBytes(text: string): string {
  const bytes = Buffer.from(text).toString('latin1');
  return bytes.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

export const percentDecode = (text: string): string => Buffer.from(unescapedBytes(text), 'latin1').toString();

export function cut(text: string, separator: string): [before: string, after: string] {
  const index = text.indexOf(separator);
  return index < 0 ? [text, ''] : [text.slice(0, index), text.slice(index + 1)];
}

function checkEscapes(text: string, broken = BROKEN_ESCAPE): void {
  const culprit = broken.exec(text)?.[0];
  if (culprit !== undefined) throw new UrlError(`invalid URL escape ${quote(culprit)}`);
}

function decodeHost(text: string): string {
  const stray = /[ #/?@\\^`{|}]/.exec(text);
  // A host may escape only what is not ASCII, and the percent sign.
  checkEscapes(text.slice(0, stray?.index), /%(?!25|[89a-f][\da-f]).{0,2}/is);
  if (stray) throw new UrlError(`invalid character ${quote(stray[0])} in host name`);
  return percentDecode(text);
}

function parseHost(text: string): string {
  const open = text.lastIndexOf('[');
  const close = text.lastIndexOf(']');
  if (open >= 0 && close < 0) throw new UrlError("missing ']' in host");
  const portStart = open >= 0 ? close + 1 : text.lastIndexOf(':');
  const port = portStart < 0 ? '' : text.slice(portStart);
  if (!/^(?::\d*)?$/.test(port)) throw new UrlError(`invalid port ${quote(port)} after host`);
  if (open < 0) return decodeHost(text);
  const literal = decodeHost(text.slice(open + 1, close));
  const address = parseAddress(literal);
  if (typeof address === 'string') throw new UrlError(`invalid host: ${address}`);
  if (address.bits === 32) throw new UrlError('invalid IP-literal');
  return `[${literal}]${port}`;
}

function parseAuthority(authority: string): string {
  const at = authority.lastIndexOf('@');
  const host = parseHost(authority.slice(at + 1));
  const user = authority.slice(0, Math.max(at, 0));
  if (/[^\w.:~!$&'()*+,;=%@-]/.test(user)) throw new UrlError('net/url: invalid userinfo');
  checkEscapes(user);
  return host;
}

function split(text: string, asRequest: boolean): UrlParts {
  if (/[^ -~\u0080-\uffff]/.test(text)) throw new UrlError('net/url: invalid control character in URL');
  if (text === '') throw new UrlError('empty url');
  if (text.startsWith(':')) throw new UrlError('missing protocol scheme');
  const scheme = /^[a-z][a-z\d+.-]*(?=:)/i.exec(text)?.[0].toLowerCase() ?? '';
  const [rest, query] = cut(scheme ? text.slice(scheme.length + 1) : text, '?');
  if (!rest.startsWith('/') && text !== '*') {
    if (scheme === '') throw new UrlError('invalid URI for request');
    return { scheme, host: '', path: '', query };
  }
  const hasAuthority = rest.startsWith('//') && (scheme !== '' || (!asRequest && !rest.startsWith('///')));
  const [authority] = hasAuthority ? cut(rest.slice(2), '/') : [''];
  const host = parseAuthority(authority);
  const path = hasAuthority ? rest.slice(2 + authority.length) : rest;
  checkEscapes(path);
  return { scheme, host, path, query };
}

function explaining<T>(text: string, parse: () => T): T | string {
  try {
    return parse();
  } catch (error) {
    if (error instanceof UrlError) return `parse ${quote(text)}: ${error.message}`;
    throw error;
  }
}

/** Go's reason why the text is neither an absolute URL nor an absolute path. */
export function requestUriProblem(text: string): string | undefined {
  const outcome = explaining(text, () => split(text, true));
  return typeof outcome === 'string' ? outcome : undefined;
}

/** The parts of an absolute URL or path, or Go's reason for refusing it. */
export function parseUrl(text: string): UrlParts | string {
  const [body, fragment] = cut(text, '#');
  const parts = requestUriProblem(text) ?? explaining(body, () => split(body, false));
  return typeof parts === 'string' ? parts : (explaining(text, () => checkEscapes(fragment)) ?? parts);
}
