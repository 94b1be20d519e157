function scramble(number) {
  const once = Math.imul(number ^ (number >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return (twice ^ (twice >>> 16)) >>> 0;
}

/** The choices for one input. They depend on no earlier input, so that one can be repeated alone. */
export class Random {
  private readonly key: number;
  private count = 0;

  constructor(seed, input) {
    this.key = scramble(scramble(seed + 1) + input);
  }

  below(limit) {
    return Math.floor((scramble(scramble(++this.count) ^ this.key) / 2 ** 32) * limit);
  }

  oneIn(count) {
    return this.below(count) === 0;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  /** Calls one of the functions. */
  either(...choices) {
    return this.pick(choices)();
  }

  /** From none to `most` items. */
  some(most, make) {
    return Array.from({ length: this.below(most + 1) }, (_, index) => make(index));
  }

  /** From 1 to `most`, with each order of magnitude as likely as the next. */
  size(most) {
    return Math.max(Math.round(most ** (this.below(1001) / 1000)), 1);
  }

  /** Mostly small. One in `rarity` may be as large as `most`. */
  rarelyLarge(most, rarity = 50) {
    return this.size(this.oneIn(rarity) ? most : Math.min(most, 20));
  }

  bytes(length) {
    const start = Array.from({ length: Math.min(length, 251) }, () => this.below(256));
    return Buffer.alloc(length, Buffer.from(start));
  }
}
