import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { MAX_PAGE_BYTES, rewriteHtml, rewriteLink, rewritePage } from './links.ts';

const mount = { prefix: '/proxy', outerHost: 'api.example', innerHost: 'pod.example:80' };

test.each([
  ['/a/?q=/#f', '/proxy/a/?q=/#f'],
  ['http://pod.example:80/a', '/proxy/a'],
  ['https://api.example/a', 'https://api.example/proxy/a'],
  ...['/proxy/a', 'a/b', '//other.example/a', '//other.example', 'mailto:a@b', ''].map((same) => [same, same]),
])('the link %j becomes %j', (link, expected) => expect(rewriteLink(link, mount)).toBe(expected));

// `@` marks where the prefix belongs.
test.each([
  `<A title="a>b" HREF = '@/a'><img alt=/a src=@/a usemap="@/b"/>`,
  '<!-- <a href="/a"> --><p href="/a">href="/a"</p><form action="@/">',
  '<script src="@/a">"<a href=/a>"</SCRIPT><link href=@/a>',
  '<a href><a href="@/never closed',
])('only the links of %s are rewritten', (marked) => {
  expect(rewriteHtml(marked.replaceAll('@', ''), mount)).toBe(marked.replaceAll('@', '/proxy'));
});

test('a compressed page stays so, and one that inflates past the limit is left alone', async () => {
  const through = (page) => buffer(rewritePage(Readable.from([page]), 'gzip', mount));
  expect(String(gunzipSync(await through(gzipSync('<a href=/a>'))))).toBe('<a href=/proxy/a>');
  const long = gzipSync('<a href=/a>'.padEnd(MAX_PAGE_BYTES + 1));
  expect(await through(long)).toEqual(long);
});
