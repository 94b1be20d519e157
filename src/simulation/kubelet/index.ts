// The half of the kubelets that is about pods. One loop serves every simulated node.
import type { Readable } from 'node:stream';
import type { Container, Node, Pod, PodLogOptions } from '#catalog/types/core.v1.ts';
import type { SimulatedKubelets } from '../../contracts/simulated-kubelets.ts';
import { hasFinished } from '../../kind-helpers/pod-conditions.ts';
import { containerStatusesOf, containersOf } from '../../kind-helpers/pod-containers.ts';
import { AddressPool, isInRange, NODE_RANGE, POD_RANGE } from '../addresses.ts';
import { isTrue } from '../conditions.ts';
import { NODE, POD } from '../kinds.ts';
import { addressOf, isDown, isSimulated, nodeNames } from '../nodes/simulated-node.ts';
import { isDeleted, uidOf } from '../objects.ts';
import type { Actor, Cluster } from '../runtime/cluster.ts';
import type { Loop } from '../runtime/loop.ts';
import { Waiters } from '../runtime/waiters.ts';
import { saysTheSame } from '../runtime/writer.ts';
import { Logs } from './logs.ts';
import { reportChanges } from './pod-events.ts';
import { endedStatus, nextStatus } from './pod-run.ts';
import { Requirements } from './requirements.ts';
import type { Script, Scripts } from './scripts.ts';
import { StateClock } from './state-clock.ts';

const isWorking = (node: Node | undefined): node is Node =>
  isSimulated(node) && !isDown(node) && isTrue(node.status, 'Ready');

export class Kubelets implements SimulatedKubelets {
  private readonly actor: Actor;
  private readonly loop: Loop;
  private readonly waiters: Waiters;
  private readonly requirements: Requirements;
  private readonly openLogs: Logs;
  private readonly addresses = new AddressPool(POD_RANGE);
  private readonly clock = new StateClock();
  /** The keys of the pods whose status is being written. That change needs no further sync, and any other makes it fail. */
  private readonly writing = new Set<string>();

  constructor(
    private readonly cluster: Cluster,
    private readonly scripts: Scripts,
  ) {
    const pods = cluster.mirror(POD);
    this.actor = cluster.actor('kubelet', 'system:kubelet', 'kubelet');
    this.loop = cluster.loop('run a pod', (key) => this.sync(key));
    this.waiters = new Waiters(cluster, this.loop);
    this.requirements = new Requirements(cluster, this.waiters);
    this.openLogs = new Logs(cluster);
    pods.follow((current, previous, key) => this.track(current, previous, key));
    cluster.mirror(NODE).follow((current, previous, name) => {
      if (isWorking(current) && !isWorking(previous)) this.loop.addAll(pods.index(nodeNames).keys(name));
    });
    scripts.onChange(() => this.loop.addAll(pods.keys()));
  }

  hasNode(name: string): boolean {
    return isSimulated(this.cluster.mirror(NODE).get(name));
  }

  /** A pod on its host's network has its node's. */
  hasPodAddress(ip: string): boolean {
    return isInRange(ip, POD_RANGE) || isInRange(ip, NODE_RANGE);
  }

  logs(pod: Pod, name: string, options: PodLogOptions): Readable {
    const container = containersOf(pod.spec).find((each) => each.name === name) as Container;
    const text = this.scripts.logsOf(pod, container, !pod.spec.containers?.includes(container));
    return this.openLogs.open(pod, name, text, options);
  }

  private track(current: Pod | undefined, previous: Pod | undefined, key: string): void {
    const { podIP } = current?.status ?? {};
    if (current && podIP && !hasFinished(current.status) && !current.spec.hostNetwork)
      this.addresses.note(uidOf(current), podIP);
    else if (previous && (podIP || !current)) this.addresses.release(uidOf(previous));
    if (current) this.clock.observe(current);
    if (current?.spec.nodeName && !this.writing.delete(key)) this.loop.add(key);
    if (current || !previous) return;
    this.clock.forget(previous);
    this.scripts.forget(previous);
    this.waiters.forget(key);
  }

  private async sync(key: string): Promise<void> {
    const pod = this.cluster.mirror(POD).get(key);
    const node = this.cluster.mirror(NODE).get(pod?.spec.nodeName);
    this.waiters.forget(key);
    if (!pod || !isWorking(node)) return;
    if (isDeleted(pod)) await this.stop(pod, key);
    else if (!hasFinished(pod.status)) await this.run(pod, key, addressOf(node) ?? '');
  }

  private async run(pod: Pod, key: string, hostIP: string): Promise<void> {
    const { writer, events } = this.actor;
    const problem = pod.status.podIP ? undefined : this.requirements.volumeProblem(pod);
    const newAddress = (): string => (pod.spec.hostNetwork ? hostIP : this.addresses.addressFor(uidOf(pod)));
    const status = nextStatus(pod, {
      features: this.cluster.env.features,
      hostIP,
      podIP: problem ? undefined : (pod.status.podIP ?? newAddress()),
      scriptOf: (container, isInit) => this.scripts.take(pod, container, isInit),
      configProblem: (container) => this.requirements.configProblem(pod, container),
      elapsedMs: (container) => this.clock.elapsedMs(pod, container.name),
      wakeIn: (delayMs) => this.loop.after(key, delayMs),
    });
    if (!saysTheSame(pod.status, status)) {
      this.writing.add(key);
      await writer.update(POD, { ...pod, status }, 'status').finally(() => this.writing.delete(key));
      reportChanges(events, pod, status);
    }
    if (problem) events.warning(POD, pod, 'FailedMount', problem);
  }

  private async stop(pod: Pod, key: string): Promise<void> {
    const { writer } = this.actor;
    const graceMs = Number(pod.metadata.deletionGracePeriodSeconds ?? 0) * 1000;
    if (!hasFinished(pod.status)) {
      const runs = containerStatusesOf(pod.status).some(({ state }) => state.running);
      const scripts: Script[] = runs
        ? (pod.spec.containers ?? []).map((container) => this.scripts.peek(pod, container, false))
        : [];
      const leftMs =
        Math.min(Math.max(0, ...scripts.map(({ stopAfterMs = 0 }) => stopAfterMs)), graceMs) -
        this.clock.sinceDeletionMs(pod);
      if (leftMs > 0) return this.loop.after(key, leftMs);
      await writer.setStatus(POD, pod, endedStatus(pod, pod.status));
    }
    if (graceMs > 0) await writer.delete(POD, pod, { gracePeriodSeconds: 0 });
  }
}
