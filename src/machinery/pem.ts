// PEM as Go's encoding/pem reads it. A block that it would pass over must not count here either: whoever signs a
// request, or reads a bundle after us, would act on another block than the one that was checked.

export interface PemBlock {
  /** Such as `CERTIFICATE`. */
  readonly type: string;
  /** Lines such as `Proc-Type: 4,ENCRYPTED` stand before its data. */
  readonly hasHeaders: boolean;
  readonly bytes: Buffer;
}

const BEGIN = '-----BEGIN ';
const END = '\n-----END ';
const DASHES = '-----';

/** Without its line break and the blanks before that. */
function lineAt(text: string, start: number): { line: string; next: number } {
  const lineBreak = text.indexOf('\n', start);
  let end = lineBreak < 0 ? text.length : lineBreak;
  if (lineBreak > start && text[end - 1] === '\r') end--;
  while (end > start && (text[end - 1] === ' ' || text[end - 1] === '\t')) end--;
  return { line: text.slice(start, end), next: lineBreak < 0 ? text.length : lineBreak + 1 };
}

function decodeData(data: string): Buffer | undefined {
  const base64 = data.replace(/[ \t\r\n]/g, '');
  return base64.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(base64) ? Buffer.from(base64, 'base64') : undefined;
}

/** The block that ends with the END at `end`, and begins with the last BEGIN since `from`. */
function blockBetween(text: string, from: number, end: number): PemBlock | 'spoilt' | 'no more' {
  const begin = from + text.slice(from, end).lastIndexOf(BEGIN);
  if (begin < from || (begin > from && text[begin - 1] !== '\n')) return 'spoilt';
  const { line: label, next: afterLabel } = lineAt(text, begin + BEGIN.length);
  if (!label.endsWith(DASHES)) return 'spoilt';

  let data = afterLabel;
  for (let header = lineAt(text, data); header.line.includes(':'); header = lineAt(text, data)) {
    if (data > end) return 'no more';
    data = header.next;
  }
  const hasHeaders = data > afterLabel;
  if ((hasHeaders && data > end) || lineAt(text, end + END.length).line !== label) return 'spoilt';
  const bytes = decodeData(text.slice(data, end));
  return bytes ? { type: label.slice(0, -DASHES.length), hasHeaders, bytes } : 'spoilt';
}

/** The blocks of a file. Text between them is ignored, and so is a block that is not well-formed. */
export function readPem(text: string): PemBlock[] {
  const blocks: PemBlock[] = [];
  for (let from = 0, end = text.indexOf(END); end >= 0; end = text.indexOf(END, from)) {
    const block = blockBetween(text, from, end);
    if (block === 'no more') break;
    from = end + END.length;
    if (block === 'spoilt') continue;
    blocks.push(block);
    from = lineAt(text, from).next;
  }
  return blocks;
}

/** In DER. */
export const certificateBlocks = (text: string): Buffer[] =>
  readPem(text).flatMap(({ type, hasHeaders, bytes }) => (type === 'CERTIFICATE' && !hasHeaders ? [bytes] : []));

/** OpenSSL is only ever given what this writes, so that it cannot read a file in a way of its own. */
export const writePem = ({ type, bytes }: Pick<PemBlock, 'type' | 'bytes'>): string =>
  `${BEGIN}${type}${DASHES}\n${bytes.toString('base64').replace(/.{1,64}/g, '$&\n')}${END.slice(1)}${type}${DASHES}\n`;
