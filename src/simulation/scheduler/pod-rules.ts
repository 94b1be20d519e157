// What a pod asks about the other pods in a node's domain: affinity, anti-affinity and spread.
import type { Node, Pod, PodAffinityTerm, TopologySpreadConstraint } from '#catalog/types/core.v1.ts';
import { getOwn } from '../../machinery/json/value.ts';
import { selects } from '../../machinery/selectors/labels.ts';
import { NAMESPACE, NODE, POD } from '../kinds.ts';
import { isDeleted, nameOf } from '../objects.ts';
import { untoleratedTaint, wantsNode } from '../placement.ts';
import type { Cluster } from '../runtime/cluster.ts';
import type { Index } from '../runtime/mirror.ts';
import { labelTerms, rarestTerm, selectedBy, termsIn } from '../runtime/selection.ts';
import type { NodeLoads } from './node-loads.ts';
import type { Rule } from './rule.ts';

const SPREAD = "node(s) didn't match pod topology spread constraints";

const requiredAffinity = ({ spec }: Pod): PodAffinityTerm[] =>
  spec.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
const requiredAntiAffinity = ({ spec }: Pod): PodAffinityTerm[] =>
  spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];

/** Pods by a label of those that they keep away, in whichever namespace. */
const repelled = (pod: Pod, index: Index<Pod>): string[] =>
  requiredAntiAffinity(pod).flatMap(({ labelSelector }) => (labelSelector ? rarestTerm(index, '', labelSelector) : []));

const domainOf = (node: Node | undefined, topologyKey: string): string | undefined =>
  getOwn(node?.metadata.labels, topologyKey);

/** Whether another pod's arrival can let this one be scheduled. */
export const dependsOnOthers = (pod: Pod): boolean =>
  requiredAffinity(pod).length > 0 || pod.spec.topologySpreadConstraints !== undefined;

export class PodRules {
  constructor(
    private readonly cluster: Cluster,
    private readonly loads: NodeLoads,
  ) {}

  for(pod: Pod): Rule[] {
    const { affinity, topologySpreadConstraints = [] } = pod.spec;
    const preferred = [
      ...(affinity?.podAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? []),
      ...(affinity?.podAntiAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map((each) => ({
        ...each,
        weight: -each.weight,
      })),
    ];
    return [
      ...topologySpreadConstraints.map((constraint) => this.spread(pod, constraint)),
      ...requiredAffinity(pod).map((term) => this.affinity(pod, term)),
      ...requiredAntiAffinity(pod).map((term): Rule => {
        const near = this.countNear(this.podsFor(pod, term), term.topologyKey);
        return { refuses: (node) => (near(node) > 0 ? "node(s) didn't match pod anti-affinity rules" : undefined) };
      }),
      ...this.othersAntiAffinity(pod),
      ...preferred.map(({ weight, podAffinityTerm: term }): Rule => {
        const near = this.countNear(this.podsFor(pod, term), term.topologyKey);
        return { scores: (node) => weight * near(node) };
      }),
    ];
  }

  private nodeOf(pod: Pod): Node | undefined {
    return this.cluster.mirror(NODE).get(this.loads.nodeOf(pod));
  }

  private namespacesOf(owner: Pod, { namespaces = [], namespaceSelector }: PodAffinityTerm): string[] {
    if (!namespaceSelector) return namespaces.length > 0 ? namespaces : [owner.metadata.namespace ?? ''];
    const selected = selectedBy(this.cluster.mirror(NAMESPACE).index(labelTerms), '', namespaceSelector);
    return [...new Set([...namespaces, ...selected.map(nameOf)])];
  }

  private matches(owner: Pod, term: PodAffinityTerm, { metadata }: Pod): boolean {
    return (
      selects(term.labelSelector, metadata.labels) && this.namespacesOf(owner, term).includes(metadata.namespace ?? '')
    );
  }

  /** Those that have a node. */
  private podsFor(owner: Pod, term: PodAffinityTerm): Pod[] {
    const index = this.cluster.mirror(POD).index(labelTerms);
    return this.namespacesOf(owner, term)
      .flatMap((namespace) => selectedBy(index, namespace, term.labelSelector))
      .filter((pod) => this.nodeOf(pod));
  }

  /** Gives how many of `pods` share a node's domain. */
  private countNear(pods: readonly Pod[], topologyKey: string): (node: Node) => number {
    const counts = new Map<string | undefined, number>();
    for (const pod of pods) {
      const domain = domainOf(this.nodeOf(pod), topologyKey);
      if (domain !== undefined) counts.set(domain, (counts.get(domain) ?? 0) + 1);
    }
    return (node) => counts.get(domainOf(node, topologyKey)) ?? 0;
  }

  private affinity(pod: Pod, term: PodAffinityTerm): Rule {
    const all = requiredAffinity(pod);
    const fitsAll = (other: Pod): boolean => all.every((each) => this.matches(pod, each, other));
    const others = this.podsFor(pod, term).filter(fitsAll);
    // The first of pods that want to be near each other has to start somewhere.
    const isFirst = others.length === 0 && fitsAll(pod);
    const near = this.countNear(others, term.topologyKey);
    const holds = (node: Node): boolean => (isFirst ? domainOf(node, term.topologyKey) !== undefined : near(node) > 0);
    return { refuses: (node) => (holds(node) ? undefined : "node(s) didn't match pod affinity rules") };
  }

  private othersAntiAffinity(pod: Pod): Rule[] {
    const index = this.cluster.mirror(POD).index(repelled);
    const byKey = new Map<string, Pod[]>();
    for (const other of termsIn('', pod.metadata.labels).flatMap((term) => index.get(term))) {
      for (const term of this.nodeOf(other) ? requiredAntiAffinity(other) : [])
        if (this.matches(other, term, pod) && !byKey.get(term.topologyKey)?.push(other))
          byKey.set(term.topologyKey, [other]);
    }
    return [...byKey].map(([topologyKey, others]) => {
      const near = this.countNear(others, topologyKey);
      return {
        refuses: (node) => (near(node) > 0 ? "node(s) didn't satisfy existing pods anti-affinity rules" : undefined),
      };
    });
  }

  private spread(pod: Pod, constraint: TopologySpreadConstraint): Rule {
    const {
      topologyKey,
      maxSkew,
      minDomains = 1,
      matchLabelKeys = [],
      nodeAffinityPolicy,
      nodeTaintsPolicy,
    } = constraint;
    const own = Object.entries(pod.metadata.labels ?? {}).filter(([key]) => matchLabelKeys.includes(key));
    const labelSelector = constraint.labelSelector && {
      ...constraint.labelSelector,
      matchLabels: { ...constraint.labelSelector.matchLabels, ...Object.fromEntries(own) },
    };
    const counts = (node: Node | undefined): boolean =>
      node !== undefined &&
      domainOf(node, topologyKey) !== undefined &&
      (nodeAffinityPolicy === 'Ignore' || wantsNode(pod.spec, node)) &&
      (nodeTaintsPolicy !== 'Honor' || !untoleratedTaint(pod.spec, node));
    const others = this.podsFor(pod, { topologyKey, labelSelector }).filter(
      (each) => !isDeleted(each) && counts(this.nodeOf(each)),
    );
    const near = this.countNear(others, topologyKey);
    if (constraint.whenUnsatisfiable !== 'DoNotSchedule') return { scores: (node) => -near(node) };

    const domains = new Map(
      [...this.cluster.mirror(NODE).values()].filter(counts).map((node) => [domainOf(node, topologyKey), near(node)]),
    );
    const fewest = domains.size < minDomains ? 0 : Math.min(...domains.values());
    const itself = Number(selects(labelSelector, pod.metadata.labels));
    return {
      refuses(node) {
        if (domainOf(node, topologyKey) === undefined) return `${SPREAD} (missing required label)`;
        return near(node) + itself - fewest > maxSkew ? SPREAD : undefined;
      },
    };
  }
}
