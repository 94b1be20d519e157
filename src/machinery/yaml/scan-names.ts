// Anchors, tags and directives. Each function starts at the sign that introduces one.
import { type Cursor, endsWord, isBlank } from './cursor.ts';

const NAME = /[\w-]*/y;
const NAMED_HANDLE = /![\w-]*!/y;
const URI = /[\w\-;/?:@&=+$,.!~*'()[\]]*/y;
const OCTET = /%[\da-f]{2}/iy;
const DIGITS = /\d*/y;

export function scanAnchor(cursor: Cursor): string {
  cursor.at++;
  const name = cursor.take(NAME);
  if (name && (endsWord(cursor.code()) || '?:,]}%@`'.includes(cursor.text.charAt(cursor.at)))) return name;
  return cursor.fail('did not find expected alphabetic or numeric character');
}

function takeEscapedCharacter(cursor: Cursor): string {
  const takeOctet = (): number =>
    Number.parseInt(cursor.take(OCTET).slice(1) || cursor.fail('did not find URI escaped octet'), 16);
  const first = takeOctet();
  const length = Math.clz32(~(first << 24));
  if (length === 1 || length > 4) cursor.fail('found an incorrect leading UTF-8 octet');
  const octets = [first];
  while (octets.length < length) {
    const octet = takeOctet();
    if (octet >> 6 !== 2) cursor.fail('found an incorrect trailing UTF-8 octet');
    octets.push(octet);
  }
  return length === 0 ? String.fromCharCode(first) : Buffer.from(octets).toString();
}

function takeUri(cursor: Cursor, isRequired: boolean): string {
  let uri = cursor.take(URI);
  while (cursor.text[cursor.at] === '%') uri += takeEscapedCharacter(cursor) + cursor.take(URI);
  if (isRequired && !uri) cursor.fail('did not find expected tag URI');
  return uri;
}

function expectEndOfWord(cursor: Cursor): void {
  if (!endsWord(cursor.code())) cursor.fail('did not find expected whitespace or line break');
}

/** `!!str` is the handle `!!` and the text `str`. A tag that is given in full has no handle. */
export function scanTag(cursor: Cursor): { handle: string; text: string } {
  let handle = '';
  let text: string;
  if (cursor.text.startsWith('!<', cursor.at)) {
    cursor.at += 2;
    text = takeUri(cursor, true);
    if (cursor.text[cursor.at++] !== '>') cursor.fail("did not find the expected '>'");
  } else {
    handle = cursor.take(NAMED_HANDLE) || cursor.text.charAt(cursor.at++);
    text = takeUri(cursor, handle !== '!');
    if (!text) [handle, text] = ['', '!'];
  }
  expectEndOfWord(cursor);
  return { handle, text };
}

function takeVersion(cursor: Cursor): string {
  function takeNumber(): number {
    const digits = cursor.take(DIGITS);
    if (digits.length > 2) cursor.fail('found extremely long version number');
    return Number(digits || cursor.fail('did not find expected version number'));
  }
  const major = takeNumber();
  if (cursor.text[cursor.at++] !== '.') cursor.fail("did not find expected digit or '.' character");
  return `${major}.${takeNumber()}`;
}

function takeDeclaredHandle(cursor: Cursor): string {
  let handle = cursor.take(NAMED_HANDLE);
  if (!handle) {
    handle = cursor.text.charAt(cursor.at++) + cursor.take(NAME);
    if (handle !== '!') cursor.fail("did not find expected '!'");
  }
  if (!isBlank(cursor.code())) cursor.fail('did not find expected whitespace');
  cursor.skipBlanks();
  return handle;
}

/** `%TAG` gives a handle and its prefix. `%YAML` gives no handle, and the version. */
export function scanDirective(cursor: Cursor): { handle: string; text: string } {
  cursor.at++;
  const name = cursor.take(NAME) || cursor.fail('could not find expected directive name');
  if (!endsWord(cursor.code())) cursor.fail('found unexpected non-alphabetical character');
  if (name !== 'YAML' && name !== 'TAG') cursor.fail('found unknown directive name');
  cursor.skipBlanks();
  const handle = name === 'TAG' ? takeDeclaredHandle(cursor) : '';
  const text = handle ? takeUri(cursor, true) : takeVersion(cursor);
  if (handle) expectEndOfWord(cursor);
  cursor.finishLine();
  return { handle, text };
}
