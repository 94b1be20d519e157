import { createHash } from 'node:crypto';

/** Each name has its own sequence, so that what one part draws does not depend on how fast another ran. */
export function randomOf(seed, name) {
  let count = 0;
  const below = (limit) => createHash('sha256').update(`${seed} ${name} ${count++}`).digest().readUInt32BE() % limit;
  return {
    below,
    pick: (items) => items[below(items.length)],
    shuffled: (items) =>
      items
        .map((item) => [below(2 ** 30), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}
