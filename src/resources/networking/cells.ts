const SHOWN = 3;

/** The first few of `total` items, and how many are left. */
export function abridge(items: readonly string[], total = items.length): string {
  const shown = items.slice(0, SHOWN).join(',');
  return total > SHOWN ? `${shown} + ${total - SHOWN} more...` : shown;
}

/** Each load balancer's address or name, once and in order. */
export const loadBalancerAddresses = (ingress: readonly { ip?: string; hostname?: string }[] = []): string[] =>
  [...new Set(ingress.flatMap(({ ip, hostname }) => ip ?? hostname ?? []))].sort();
