// Changes that know nothing of a format.

export const words = (text) => text.split(' ');

export const EDGES = [0, 1, 2, 0x7f, 0x80, 0xff, 0x100, 0x3fff, 0x4000, 0x4001, 0xffff, 0x1_0000, 0xff_ffff];
EDGES.push(2 ** 31 - 1, 2 ** 31, 2 ** 32 - 1);

export const ODD_TEXTS = [
  ...['', ' ', '\0', '\n', '\t', '\r', 'é', '😀', '\ud800', '\u2028', '\ufffd', 'İ', '%', '\\', '"', "'", '/', '..'],
  ...words('__proto__ constructor toString length -1 0 1e999 9223372036854775808 $& *'),
];

export const repeated = (bytes, count) => Buffer.alloc(bytes.length * count, bytes);

function changeBytes(random, bytes, most) {
  const at = random.below(bytes.length);
  const end = Math.min(at + random.size(64), bytes.length);
  const replaced = (until, ...parts) => Buffer.concat([bytes.subarray(0, at), ...parts, bytes.subarray(until)]);
  const from = random.below(bytes.length);
  const width = random.pick([1, 1, 2, 3, 4]);
  return random.either(
    () => replaced(at + 1, Buffer.of(bytes[at] ^ (1 << random.below(8)))),
    () => replaced(at + 1, Buffer.of(bytes[at] + random.pick([-1, 1]))),
    () => replaced(at + 1, random.bytes(1)),
    () => replaced(at + width, Buffer.from(random.pick(EDGES).toString(16).padStart(8, '0'), 'hex').subarray(-width)),
    () => replaced(at, random.bytes(random.size(16))),
    () => replaced(end),
    () => replaced(random.pick([at, end]), bytes.subarray(from, from + end - at)),
    () => replaced(at, repeated(bytes.subarray(at, end), random.rarelyLarge(most / (end - at + 1)))),
    () => bytes.subarray(0, at),
  );
}

/** A change adds at most `most` bytes. */
export function mutateBytes(random, bytes, most = 1 << 20) {
  let changed = bytes;
  for (let left = random.size(4); left > 0; left--) changed = changeBytes(random, changed, most);
  return changed;
}

function changeText(random, text, tokens, most) {
  const at = random.below(text.length + 1);
  const end = Math.min(at + random.size(12), text.length);
  const replaced = (until, part) => text.slice(0, at) + part + text.slice(until);
  const token = () => random.pick(random.oneIn(6) ? ODD_TEXTS : tokens);
  const often = (part) => part.repeat(random.rarelyLarge(most / (part.length + 1)));
  const from = random.below(text.length);
  return random.either(
    () => replaced(at, token()),
    () => replaced(end, token()),
    () => replaced(end, ''),
    () => replaced(at + 1, String.fromCharCode(random.below(random.pick([128, 128, 0x1_0000])))),
    () => replaced(at, text.slice(from, from + end - at)),
    () => replaced(at, often(text.slice(at, end))),
    () => replaced(at, often(token() + (random.oneIn(2) ? token() : ''))),
    () => text.slice(0, at),
  );
}

/** `tokens` are those of the text's language. */
export function mutateText(random, text, tokens, most) {
  let changed = text;
  for (let left = random.size(3); left > 0; left--) changed = changeText(random, changed, tokens, most);
  return changed;
}

/** Drops, repeats or moves one of the frames, fields or records of an input, whose size `sizeOf` gives. */
export function mutateList(random, items, most, sizeOf = (item) => item.length) {
  if (items.length === 0) return items;
  const at = random.below(items.length);
  const copies = () => Array(random.rarelyLarge(most / (sizeOf(items[at]) + 1))).fill(items[at]);
  return random.either(
    () => items.toSpliced(at, 1),
    () => items.slice(0, at).concat(copies(), items.slice(at)),
    () => items.toSpliced(at, 1).toSpliced(random.below(items.length), 0, items[at]),
  );
}

/** The chunks in which the bytes arrive. */
export function cut(random, bytes) {
  const most = random.oneIn(2) ? 64 << 10 : Math.max(random.size(1024), bytes.length >> 6);
  const chunks = [];
  for (let at = 0; at < bytes.length; at += chunks.at(-1).length)
    chunks.push(bytes.subarray(at, at + 1 + random.below(most)));
  return chunks;
}
