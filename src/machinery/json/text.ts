/** How many bytes the well-formed sequence at `at` has, which begins beyond ASCII. 0 if it is not one. */
function sequenceLength(bytes: Buffer, at: number): number {
  const first = bytes[at] as number;
  if (first < 0xc2 || first > 0xf4) return 0;
  const length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
  for (let index = 1; index < length; index++) if ((bytes[at + index] ?? 0) >> 6 !== 2) return 0;
  // The second byte rules out what is too long for its value, half a surrogate pair, or past U+10FFFF.
  const least = first === 0xe0 ? 0xa0 : first === 0xf0 ? 0x90 : 0x80;
  const most = first === 0xed ? 0x9f : first === 0xf4 ? 0x8f : 0xbf;
  const second = bytes[at + 1] as number;
  return second >= least && second <= most ? length : 0;
}

/** UTF-8 as Go's JSON reads it: each stray byte becomes one U+FFFD, where Node makes one of a whole broken sequence. */
export function textOf(bytes: Buffer): string {
  const text = bytes.toString();
  if (!text.includes('\ufffd')) return text;
  const marked = Buffer.from(bytes);
  for (let at = 0; at < bytes.length; ) {
    const length = (bytes[at] as number) < 0x80 ? 1 : sequenceLength(bytes, at);
    if (length > 0) at += length;
    else marked[at++] = 0xff;
  }
  return marked.toString();
}
