/** In text of one character a byte: a well-formed UTF-8 sequence, or else one byte beyond ASCII. */
const SEQUENCE =
  /(?:[\xc2-\xdf]|\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf])[\x80-\xbf]|[\x80-\xff]/g;

/** UTF-8 as Go's JSON reads it: each stray byte becomes one U+FFFD, where Node makes one of a whole broken sequence. */
export function textOf(bytes: Buffer): string {
  const text = bytes.toString();
  if (!text.includes('\ufffd')) return text;
  const marked = bytes.toString('latin1').replace(SEQUENCE, (found) => (found.length > 1 ? found : '\xff'));
  return Buffer.from(marked, 'latin1').toString();
}
