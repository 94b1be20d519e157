// Seeded random choices. Each case has its own stream, so it does not depend on which other cases run.
import { createHash } from 'node:crypto';

export function randomFor(...key) {
  let draws = 0;
  const next = () =>
    createHash('sha256')
      .update(`${key.join('/')}/${draws++}`)
      .digest()
      .readUInt32BE() /
    2 ** 32;
  return {
    chance: (probability) => next() < probability,
    pick: (items) => items[Math.floor(next() * items.length)],
    weighted(items, weightOf) {
      const weights = items.map(weightOf);
      let left = next() * weights.reduce((sum, weight) => sum + weight, 0);
      return items.find((_, index) => {
        left -= weights[index];
        return left < 0;
      });
    },
  };
}
