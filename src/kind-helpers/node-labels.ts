// Labels of nodes that have a successor.
const RETIRED: ReadonlyMap<string, { since?: string; successor: string }> = new Map(
  Object.entries({
    'beta.kubernetes.io/arch': { since: 'v1.14', successor: 'kubernetes.io/arch' },
    'beta.kubernetes.io/os': { since: 'v1.14', successor: 'kubernetes.io/os' },
    'beta.kubernetes.io/instance-type': { since: 'v1.17', successor: 'node.kubernetes.io/instance-type' },
    'failure-domain.beta.kubernetes.io/region': { since: 'v1.17', successor: 'topology.kubernetes.io/region' },
    'failure-domain.beta.kubernetes.io/zone': { since: 'v1.17', successor: 'topology.kubernetes.io/zone' },
    'node-role.kubernetes.io/master': { successor: 'node-role.kubernetes.io/control-plane' },
  }),
);

/** The stable name of a beta label. Any other label is its own. */
export function stableNodeLabel(key: string): string {
  const retired = RETIRED.get(key);
  return retired?.since ? retired.successor : key;
}

/** What a warning says about a retired label. */
export function nodeLabelAdvice(key: string): string | undefined {
  const retired = RETIRED.get(key);
  return retired && `${retired.since ? `deprecated since ${retired.since}; ` : ''}use "${retired.successor}" instead`;
}

/** `path` is that of the selector or term that has the expressions. */
export const nodeExpressionWarnings = (path: string, expressions: readonly { key: string }[] = []): string[] =>
  expressions.flatMap(({ key }, index) =>
    RETIRED.has(key) ? `${path}.matchExpressions[${index}].key: ${key} is ${nodeLabelAdvice(key)}` : [],
  );
