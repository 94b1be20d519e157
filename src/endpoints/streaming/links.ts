// Makes the links of a proxied server lead through the proxy.
import { posix } from 'node:path';
import { promisify } from 'node:util';
import { deflateRaw, gunzip, gzip, inflateRaw, type ZlibOptions } from 'node:zlib';

export interface Mount {
  /** The path of the proxy, with no slash at its end. */
  readonly prefix: string;
  /** The host and port that the client asked. */
  readonly outerHost: string;
  /** The host and port of the proxied server. */
  readonly innerHost: string;
}

/** A longer page, before or after decompression, is passed on as it is. */
export const MAX_PAGE_BYTES = 2 << 20;

/** By attribute, the elements in which it is a link. */
const LINKS = new Map(
  Object.entries({
    action: ['form'],
    background: ['body'],
    cite: ['blockquote', 'del', 'ins', 'q'],
    classid: ['object'],
    codebase: ['applet', 'object'],
    data: ['object'],
    formaction: ['button', 'input'],
    href: ['a', 'area', 'base', 'link'],
    icon: ['command'],
    longdesc: ['frame', 'iframe', 'img'],
    manifest: ['html'],
    poster: ['video'],
    profile: ['head'],
    src: ['audio', 'embed', 'frame', 'iframe', 'img', 'input', 'script', 'source', 'video'],
    usemap: ['img', 'input', 'object'],
  }),
);
/** Elements whose content is not markup. */
const RAW_TEXT = /^(?:iframe|noembed|noframes|noscript|plaintext|script|style|textarea|title|xmp)$/;

export function rewriteLink(link: string, { prefix, outerHost, innerHost }: Mount): string {
  const [, origin = '', host, path = '', rest = ''] =
    /^((?:[a-z][a-z\d+.-]*:)?\/\/([^/?#]*))?([^?#]*)(.*)$/is.exec(link) ?? [];
  if (!path.startsWith('/') || (host && host !== outerHost && host !== innerHost)) return link;
  return `${host === outerHost ? origin : ''}${path.startsWith(prefix) ? path : posix.join(prefix, path)}${rest}`;
}

/** Changes nothing but the links. Each pattern goes on from where the last one stopped, so the cost is linear. */
export function rewriteHtml(html: string, mount: Mount): string {
  const markup = /<!--.*?(?:-->|$)|<([a-z][^\t\n\f\r />]*)/gis;
  const attribute =
    /[\t\n\f\r /]*([^\t\n\f\r />][^\t\n\f\r />=]*)(?:[\t\n\f\r ]*=[\t\n\f\r ]*(?:"([^"]*)"?|'([^']*)'?|([^\t\n\f\r >]*)))?/dy;
  const pieces: string[] = [];
  let copied = 0;
  for (let tag = markup.exec(html); tag; tag = markup.exec(html)) {
    const element = tag[1]?.toLowerCase();
    if (!element) continue;
    attribute.lastIndex = markup.lastIndex;
    for (let found = attribute.exec(html); found; found = attribute.exec(html)) {
      markup.lastIndex = attribute.lastIndex;
      const value = found.indices?.slice(2).find(Boolean);
      if (!value || !LINKS.get(found[1]?.toLowerCase() ?? '')?.includes(element)) continue;
      pieces.push(html.slice(copied, value[0]), rewriteLink(html.slice(...value), mount));
      copied = value[1];
    }
    if (!RAW_TEXT.test(element)) continue;
    const end = new RegExp(`</${element}|$`, 'gi');
    end.lastIndex = markup.lastIndex;
    markup.lastIndex = end.exec(html)?.index ?? html.length;
  }
  return pieces.join('') + html.slice(copied);
}

type Coder = (bytes: Buffer, options: ZlibOptions) => Promise<Buffer>;

const unchanged: Coder = async (bytes) => bytes;

const ENCODINGS = new Map<string, [decode: Coder, encode: Coder]>([
  ['', [unchanged, unchanged]],
  ['gzip', [promisify(gunzip), promisify(gzip)]],
  ['deflate', [promisify(inflateRaw), promisify(deflateRaw)]],
]);

/** A page that cannot be decoded is passed on as it is. */
export async function* rewritePage(
  body: AsyncIterable<Buffer>,
  encoding: string,
  mount: Mount,
): AsyncGenerator<Buffer> {
  const coders = ENCODINGS.get(encoding);
  if (!coders) return yield* body;
  const held: Buffer[] = [];
  let length = 0;
  for await (const chunk of body) {
    held.push(chunk);
    length += chunk.length;
    if (length > MAX_PAGE_BYTES) yield* held.splice(0);
  }
  if (held.length === 0) return;
  const [decode, encode] = coders;
  const page = Buffer.concat(held);
  const html = await decode(page, { maxOutputLength: MAX_PAGE_BYTES }).catch(() => undefined);
  // As Latin-1, every byte comes back as it was, whatever the page's own character set.
  yield html ? await encode(Buffer.from(rewriteHtml(html.toString('latin1'), mount), 'latin1'), {}) : page;
}
