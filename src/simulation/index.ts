// Nodes on which no container runs, and the controllers that a cluster has around them.
import type { SigningKey } from '../authn/signing-keys.ts';
import { setSimulatedKubelets } from '../contracts/simulated-kubelets.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { notFound, quote } from '../machinery/errors/status-error.ts';
import { runCronJobs } from './batch/cron-jobs.ts';
import { deleteFinishedJobs } from './batch/finished-jobs.ts';
import { JobController } from './batch/jobs.ts';
import { type Sign, signCertificates } from './credentials/signer.ts';
import { fillTokenSecrets } from './credentials/token-secrets.ts';
import { NODE } from './kinds.ts';
import { Kubelets } from './kubelet/index.ts';
import { Scripts } from './kubelet/scripts.ts';
import { keepEndpointSlices } from './network/endpoint-slices.ts';
import { keepEndpoints } from './network/endpoints.ts';
import { giveLoadBalancerAddresses } from './network/load-balancers.ts';
import { removeAbandonedPods } from './nodes/abandoned-pods.ts';
import { evictFromTaintedNodes } from './nodes/evictions.ts';
import { watchNodes } from './nodes/lifecycle.ts';
import { registerNodes } from './nodes/registration.ts';
import { DOWN, isSimulated } from './nodes/simulated-node.ts';
import { withMetadata } from './objects.ts';
import { Cluster, type ClusterParts } from './runtime/cluster.ts';
import { Scheduler } from './scheduler/index.ts';
import { bindVolumes } from './volumes/binder.ts';
import { makeEphemeralClaims } from './volumes/ephemeral-volumes.ts';
import { provisionVolumes } from './volumes/provisioner.ts';
import { runDaemonSets } from './workloads/daemon-sets/index.ts';
import { DeploymentController } from './workloads/deployments/index.ts';
import { runDisruptionBudgets } from './workloads/disruption-budgets.ts';
import { runReplicaSets, runReplicationControllers } from './workloads/replica-sets.ts';
import { StatefulSetController } from './workloads/stateful-sets/index.ts';

export interface SimulationOptions {
  readonly nodes: number;
  /** As the controller manager's flag: `name`, `-name` and `*`. */
  readonly controllers: readonly string[] | undefined;
  readonly sign: Sign;
  readonly tokenKey: SigningKey;
  /** What clients trust this server by, in PEM. */
  readonly rootCa: string;
}

export interface Simulation {
  readonly scripts: Scripts;
  /** With `undefined`, the node comes back. */
  setDown(node: string, secondsSkipped: number | undefined): Promise<void>;
  /** Runs `commit` while no controller is at work, and has them forget what they knew of the time before. */
  restore(commit: () => Promise<void>): Promise<void>;
}

type Start = (cluster: Cluster, options: SimulationOptions & { scripts: Scripts }) => unknown;

/** Those that the controller manager has go by its names. */
const CONTROLLERS: Readonly<Record<string, Start>> = {
  kubelet(cluster, { nodes, scripts }) {
    setSimulatedKubelets(cluster.env, new Kubelets(cluster, scripts));
    return registerNodes(cluster, nodes);
  },
  scheduler: (cluster) => new Scheduler(cluster),
  provisioner: provisionVolumes,
  cronjob: runCronJobs,
  csrsigning: (cluster, { sign }) => signCertificates(cluster, sign),
  daemonset: runDaemonSets,
  deployment: (cluster) => new DeploymentController(cluster),
  disruption: runDisruptionBudgets,
  endpoint: keepEndpoints,
  endpointslice: keepEndpointSlices,
  'ephemeral-volume': makeEphemeralClaims,
  job: (cluster) => new JobController(cluster),
  nodelifecycle: watchNodes,
  'persistentvolume-binder': bindVolumes,
  podgc: removeAbandonedPods,
  replicaset: runReplicaSets,
  replicationcontroller: runReplicationControllers,
  service: giveLoadBalancerAddresses,
  'serviceaccount-token': (cluster, { tokenKey, rootCa }) => fillTokenSecrets(cluster, tokenKey, rootCa),
  statefulset: (cluster) => new StatefulSetController(cluster),
  'taint-eviction': evictFromTaintedNodes,
  'ttl-after-finished': deleteFinishedJobs,
};

/** A list that only turns some off means all the others. Throws a StartError for a name that is no controller's. */
export function chosenControllers(choices: readonly string[] = []): string[] {
  const names = Object.keys(CONTROLLERS);
  const unknown = choices.find((choice) => choice !== '*' && !names.includes(choice.replace(/^-/, '')));
  if (unknown !== undefined) throw new StartError(`there is no controller ${quote(unknown)}, only ${names.join(', ')}`);
  const byDefault = choices.includes('*') || choices.every((choice) => choice.startsWith('-'));
  return names.filter((name) => (byDefault || choices.includes(name)) && !choices.includes(`-${name}`));
}

/** Resolves once the nodes are ready. */
export async function startSimulation(parts: ClusterParts, options: SimulationOptions): Promise<Simulation> {
  const cluster = new Cluster(parts);
  const scripts = new Scripts();
  await Promise.all(
    chosenControllers(options.controllers).map((name) => CONTROLLERS[name]?.(cluster, { ...options, scripts })),
  );
  await cluster.settled();
  const { writer } = cluster.actor('keelson', 'system:apiserver', 'keelson');
  return {
    scripts,
    async setDown(name, secondsSkipped) {
      const node = cluster.mirror(NODE).get(name);
      if (!isSimulated(node)) throw notFound({ group: '', name: 'simulated nodes' }, name);
      await writer.edit(NODE, node, (live) => {
        const { [DOWN]: _, ...others } = live.metadata.annotations ?? {};
        return withMetadata(live, {
          annotations: secondsSkipped === undefined ? others : { ...others, [DOWN]: String(secondsSkipped) },
        });
      });
    },
    restore: (commit) => cluster.restore(commit),
  };
}
