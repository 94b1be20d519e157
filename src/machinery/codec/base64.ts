/** Checks padded base64 as Go does, which Node's own decoder does not, and returns it as Go would write it. */
export function canonicalBase64(text: string): string {
  const bytes = Buffer.from(text, 'base64');
  const canonical = bytes.toString('base64');
  if (canonical === text) return text;

  let count = 0;
  let padding = 0;
  const illegal = (at: number): Error => new Error(`illegal base64 data at input byte ${at}`);
  for (let at = 0; at < text.length; at++) {
    const character = text[at] as string;
    if (character === '\r' || character === '\n') continue;
    if (character === '=' && count % 4 >= 2) padding++;
    else if (padding > 0) throw illegal(count % 4 === 0 ? at : at - 1);
    else if (!/[A-Za-z0-9+/]/.test(character)) throw illegal(at);
    count++;
  }
  if (count % 4 !== 0) throw illegal(padding > 0 ? text.length : text.length - (count % 4));
  return canonical;
}

/** How many bytes canonical base64 text stands for. */
export const decodedLength = (text: string): number => Buffer.byteLength(text, 'base64');
