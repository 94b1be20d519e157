import { hash } from 'node:crypto';

/** A flow's own choice of `handSize` different queues. Two flows seldom have them all in common. */
export function dealHand(flow: string, queues: number, handSize: number): number[] {
  let entropy = BigInt(`0x${hash('sha256', flow)}`);
  const hand: number[] = [];
  for (let left = queues; hand.length < handSize && left > 0; left--) {
    // The place among the queues that are left, and from that the place among all.
    let index = Number(entropy % BigInt(left));
    entropy /= BigInt(left);
    for (const taken of hand.toSorted((a, b) => a - b)) if (index >= taken) index++;
    hand.push(index);
  }
  return hand;
}
