import type { Node, Pod } from '#catalog/types/core.v1.ts';
import { nameOf, sumOf } from '../objects.ts';
import { namedNode } from '../placement.ts';
import type { Mirror } from '../runtime/mirror.ts';
import { labelTerms, rarestTerm } from '../runtime/selection.ts';
import { type Rule, Unschedulable } from './rule.ts';

/** The best of so many nodes that will do is taken, so that the cost of a pod does not grow with the cluster. */
const ENOUGH = 16;
const MAX_CURSORS = 1024;

function refusalOf(rules: readonly Rule[], node: Node): string | readonly string[] | undefined {
  for (const rule of rules) {
    const why = rule.refuses?.(node);
    if (why) return why;
  }
  return undefined;
}

/** Finds a node for a pod. Each search goes on where the last among the same nodes has stopped. */
export class NodeSearch {
  private readonly cursors = new Map<string, Iterator<string>>();

  constructor(private readonly nodes: Mirror<Node>) {}

  /** Throws an Unschedulable that counts the nodes by what is wrong with them. */
  best(pod: Pod, rules: readonly Rule[]): Node {
    let best: { node: Node; score: number } | undefined;
    let found = 0;
    for (const node of this.candidatesFor(pod)) {
      if (refusalOf(rules, node)) continue;
      const score = sumOf(rules, (rule) => rule.scores?.(node));
      if (!best || score > best.score) best = { node, score };
      if (++found === ENOUGH) break;
    }
    if (best) return best.node;
    const counts = new Map<string, number>();
    for (const node of this.nodes.values()) {
      const isOther = (namedNode(pod.spec) ?? nameOf(node)) !== nameOf(node);
      for (const why of [
        isOther ? "node(s) didn't satisfy plugin(s) [NodeAffinity]" : (refusalOf(rules, node) ?? []),
      ].flat())
        counts.set(why, (counts.get(why) ?? 0) + 1);
    }
    throw new Unschedulable(
      [...counts]
        .map(([why, count]) => `${count} ${why}`)
        .sort()
        .join(', '),
    );
  }

  private *candidatesFor({ spec }: Pod): Iterable<Node> {
    const named = namedNode(spec);
    if (named !== undefined) return yield* [this.nodes.get(named) ?? []].flat();
    const index = this.nodes.index(labelTerms);
    const term = rarestTerm(index, '', { matchLabels: spec.nodeSelector });
    if (this.cursors.size > MAX_CURSORS) this.cursors.clear();
    const seen = new Set<string>();
    while (seen.size < index.count(term)) {
      const { done, value } = this.cursors.get(term)?.next() ?? { done: true };
      if (done) this.cursors.set(term, index.keys(term)[Symbol.iterator]());
      else if (seen.size < seen.add(value).size) yield this.nodes.get(value) as Node;
    }
  }
}
