const MAX_TOTAL_LENGTH = 4096;
const CUT_LENGTH = 256;

/** `Warning` headers. When there is too much to say, each warning is cut short, and the last ones are dropped. */
export function warningHeaders(warnings: Iterable<string>): string[] {
  let texts = [...warnings].filter((text) => text !== '' && !/\p{Cc}/u.test(text));
  if (texts.reduce((length, text) => length + text.length, 0) > MAX_TOTAL_LENGTH) {
    let written = 0;
    texts = texts
      .map((text) => text.slice(0, CUT_LENGTH))
      .filter((text) => {
        written += text.length;
        return written - text.length < MAX_TOTAL_LENGTH;
      });
  }
  // Node writes each character of a header as one byte.
  return texts.map((text) => Buffer.from(`299 - "${text.replace(/["\\]/g, '\\$&')}"`).toString('latin1'));
}
