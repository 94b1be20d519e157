// What a pod asks of a node by itself, whatever is on the others.
import type { Node, Pod } from '#catalog/types/core.v1.ts';
import { countOf, nameOf, sumOf } from '../objects.ts';
import { matchesTerm, tolerates, untoleratedTaint, wantsNode } from '../placement.ts';
import type { Needs, NodeLoads } from './node-loads.ts';
import type { Rule } from './rule.ts';

const CORDON = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };

export const placementRule = ({ spec }: Pod): Rule => ({
  refuses(node) {
    if (node.spec.unschedulable && !spec.tolerations?.some((each) => tolerates(each, CORDON)))
      return 'node(s) were unschedulable';
    const taint = untoleratedTaint(spec, node);
    if (taint) return `node(s) had untolerated taint {${taint.key}: ${taint.value ?? ''}}`;
    return wantsNode(spec, node) ? undefined : "node(s) didn't match Pod's node affinity/selector";
  },
  scores(node) {
    const preferred = spec.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
    const isDiscouraged = untoleratedTaint(spec, node, ['PreferNoSchedule']) !== undefined;
    return (
      sumOf(preferred, ({ weight, preference }) => (matchesTerm(preference, node) ? weight : 0)) -
      (isDiscouraged ? 100 : 0)
    );
  },
});

export const roomRule = ({ amounts, hostPorts, group }: Needs, loads: NodeLoads): Rule => ({
  refuses(node: Node) {
    const { used, hostPorts: taken } = loads.of(nameOf(node));
    const clashes = countOf(hostPorts, ({ port, ip }) =>
      [...taken].some((each) => each.port === port && (!ip || !each.ip || ip === each.ip)),
    );
    if (clashes > 0) return "node(s) didn't have free ports for the requested pod ports";
    const allocatable = loads.allocatableOf(node);
    const lacks: string[] = [];
    for (const [name, amount] of amounts)
      if (amount > 0 && amount + (used.get(name) ?? 0) > (allocatable.get(name) ?? 0))
        lacks.push(name === 'pods' ? 'Too many pods' : `Insufficient ${name}`);
    return lacks.length > 0 ? lacks : undefined;
  },
  /** Less than any preference: first apart from its own kind, and then where there are fewest pods. */
  scores(node) {
    const { used, groups } = loads.of(nameOf(node));
    return -(groups.get(group ?? '') ?? 0) / 1e3 - (used.get('pods') ?? 0) / 1e7;
  },
});
