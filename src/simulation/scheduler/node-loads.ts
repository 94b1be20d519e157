import type { Node, Pod } from '#catalog/types/core.v1.ts';
import { hasFinished } from '../../kind-helpers/pod-conditions.ts';
import { containersOf } from '../../kind-helpers/pod-containers.ts';
import { amountsOf, podTotals } from '../../kind-helpers/pod-resources.ts';
import type { Quantity } from '../../machinery/quantity.ts';
import { controllerOf, uidOf } from '../objects.ts';

/** By resource: thousandths of a processor, and whole units of all else. */
export type Amounts = ReadonlyMap<string, number>;

const toNumbers = (amounts: ReadonlyMap<string, Quantity>): Map<string, number> =>
  new Map([...amounts].map(([name, amount]) => [name, Number(amount.scaled(name === 'cpu' ? -3 : 0))]));

export interface HostPort {
  readonly port: string;
  /** Absent for every address. */
  readonly ip: string | undefined;
}

/** What a pod takes of a node. */
export interface Needs {
  readonly amounts: Amounts;
  readonly hostPorts: readonly HostPort[];
  /** The uid of its controller, whose pods are spread. */
  readonly group: string | undefined;
}

export const needsOf = (pod: Pod): Needs => ({
  amounts: toNumbers(podTotals(pod, 'requests')).set('pods', 1),
  hostPorts: containersOf(pod.spec).flatMap(({ ports = [] }) =>
    ports.flatMap(({ hostPort, protocol, hostIP }) =>
      hostPort ? { port: `${hostPort}/${protocol}`, ip: hostIP === '0.0.0.0' ? undefined : hostIP } : [],
    ),
  ),
  group: controllerOf(pod)?.uid,
});

function bump(counts: Map<string, number>, name: string, by: number): void {
  const count = (counts.get(name) ?? 0) + by;
  if (count === 0) counts.delete(name);
  else counts.set(name, count);
}

/** What the pods on one node take, together. */
export class Load {
  readonly used = new Map<string, number>();
  readonly groups = new Map<string, number>();
  readonly hostPorts = new Set<HostPort>();

  change({ amounts, hostPorts, group }: Needs, by: 1 | -1): void {
    for (const [name, amount] of amounts) bump(this.used, name, by * amount);
    if (group) bump(this.groups, group, by);
    for (const port of hostPorts) by > 0 ? this.hostPorts.add(port) : this.hostPorts.delete(port);
  }
}

const IDLE = new Load();

/** Which pods take room on which node: those that are bound, and those whose binding is under way. */
export class NodeLoads {
  private readonly byNode = new Map<string, Load>();
  private readonly placed = new Map<string, { node: string; needs: Needs; generation: unknown }>();
  private readonly allocatables = new WeakMap<Node, Amounts>();

  of(node: string): Load {
    return this.byNode.get(node) ?? IDLE;
  }

  allocatableOf(node: Node): Amounts {
    const amounts = this.allocatables.get(node) ?? toNumbers(amountsOf(node.status.allocatable));
    this.allocatables.set(node, amounts);
    return amounts;
  }

  nodeOf(pod: Pod): string | undefined {
    return this.placed.get(uidOf(pod))?.node;
  }

  place(pod: Pod, node: string, needs: Needs): void {
    this.remove(pod);
    this.placed.set(uidOf(pod), { node, needs, generation: pod.metadata.generation });
    if (!this.byNode.has(node)) this.byNode.set(node, new Load());
    this.of(node).change(needs, 1);
  }

  /** Returns whether the pod had taken room. */
  remove(pod: Pod): boolean {
    const { node, needs } = this.placed.get(uidOf(pod)) ?? {};
    if (node === undefined || !needs) return false;
    this.of(node).change(needs, -1);
    if (this.of(node).used.size === 0) this.byNode.delete(node);
    return this.placed.delete(uidOf(pod));
  }

  /** Follows a stored pod. Returns whether room may have become free. */
  update(current: Pod | undefined, previous: Pod | undefined): boolean {
    const node = current?.spec.nodeName;
    if (!current || hasFinished(current.status) || (!node && previous?.spec.nodeName))
      return previous ? this.remove(previous) : false;
    const known = this.placed.get(uidOf(current));
    if (!node || (known?.node === node && known.generation === current.metadata.generation)) return false;
    this.place(current, node, needsOf(current));
    return known !== undefined;
  }
}
