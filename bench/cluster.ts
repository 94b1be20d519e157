// What a cluster with simulated nodes costs: a small one's start, and a large one beside the real control plane and kwok.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { DeploymentList } from '#catalog/types/apps.v1.ts';
import type * as Keelson from '../src/index.ts';
import { kubeconfigOf } from '../src/local/local-cluster.ts';
import { Client, inLanes, percentiles } from './client.ts';
import { type Choice, claim, compare, isOnPath, keelson, reference, Subject } from './subject.ts';

const STARTS = 30;
const DEPLOYMENTS = '/apis/apps/v1/namespaces/default/deployments';
const PODS_OF_DEPLOYMENT = 100;
const PODS_OF_NODE = 10;
const PATIENCE_MS = 1_800_000;

function deployment(name: string, replicas: number): object {
  const labels = { app: name };
  const containers = [{ name: 'app', image: 'app:1', resources: { requests: { cpu: '100m', memory: '64Mi' } } }];
  return {
    metadata: { name },
    spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
  };
}

async function untilAvailable(client: Client, pods: number, pauseMs: number): Promise<void> {
  for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline; await sleep(pauseMs)) {
    const { items }: DeploymentList = JSON.parse(String(await client.must('GET', DEPLOYMENTS)));
    if (items?.reduce((sum, { status }) => sum + (status.availableReplicas ?? 0), 0) === pods) return;
  }
  throw new Error(`${pods} pods did not become available`);
}

/** From the call of `start` until a client has seen a Deployment of three pods available. */
async function smallCluster(): Promise<void> {
  const { start }: typeof Keelson = await import(new URL('../dist/index.js', import.meta.url).href);
  const times: number[] = [];
  while (times.length <= STARTS) {
    const began = performance.now();
    await using server = await start({ nodes: 3 });
    const [ca, cert, key] = [...server.kubeconfig.matchAll(/-data: (.*)/g)].map(([, data = '']) => atob(data));
    const client = new Client(server.url, { ca, cert, key });
    await client.must('POST', DEPLOYMENTS, deployment('web', 3));
    await untilAvailable(client, 3, 1);
    times.push(performance.now() - began);
    client.close();
  }
  const [first = 0, ...later] = times;
  const { p50 } = percentiles(later);
  console.log(
    `3 nodes and a Deployment that is ready: first ${first.toFixed(0)} ms, median of ${STARTS} later ones ${p50} ms`,
  );
  claim(p50 < 100, 'a later start with a ready Deployment takes under 100 ms');
}

/** With no limit on their rate of requests, which would only add idle time. */
async function runRealParts(subject: Subject, admin: Client, nodes: number): Promise<void> {
  const { files } = subject.pki;
  const kubeconfig = join(subject.folder, 'kubeconfig');
  writeFileSync(
    kubeconfig,
    kubeconfigOf(Number(new URL(subject.url).port), files['ca.crt'], {
      certificate: files['admin.crt'],
      key: files['admin.key'],
    }),
  );
  const flags = [
    `--kubeconfig=${kubeconfig}`,
    '--leader-elect=false',
    '--secure-port=0',
    '--kube-api-qps=5000',
    '--kube-api-burst=5000',
  ];
  subject.runBeside(['kube-controller-manager', ...flags]);
  subject.runBeside(['kube-scheduler', ...flags]);
  subject.runBeside([
    'kwok',
    `--kubeconfig=${kubeconfig}`,
    '--manage-all-nodes',
    '--node-lease-duration-seconds=40',
    '--cidr=127.128.0.1/10',
    '--node-ip=127.0.0.1',
  ]);
  const capacity = { cpu: '32', memory: '256Gi', pods: '110' };
  await inLanes(nodes, 16, (index) =>
    admin.must('POST', '/api/v1/nodes', {
      metadata: { name: `node-${index + 1}` },
      status: { capacity, allocatable: capacity },
    }),
  );
}

/** Of every process, from its launch until all pods are available. */
const largeCluster = (choice: Choice, nodes: number, isReal: boolean): Promise<Record<string, number>> =>
  Subject.run(choice, async (subject) => {
    const admin = subject.connect();
    const began = performance.now() - subject.readyMs;
    if (isReal) await runRealParts(subject, admin, nodes);
    const pods = nodes * PODS_OF_NODE;
    await inLanes(pods / PODS_OF_DEPLOYMENT, 4, (index) =>
      admin.must('POST', DEPLOYMENTS, deployment(`web-${index}`, PODS_OF_DEPLOYMENT)),
    );
    await untilAvailable(admin, pods, 500);
    return {
      'processor time (s)': subject.cpuMs('all') / 1000,
      'time (s)': (performance.now() - began) / 1000,
      'most memory (MiB)': subject.megabytes('VmHWM', 'all'),
    };
  });

export async function cluster(nodes: number): Promise<void> {
  if (!(nodes > 0 && nodes % (PODS_OF_DEPLOYMENT / PODS_OF_NODE) === 0))
    throw new Error('--nodes takes a multiple of 10');
  await smallCluster();
  console.log(`${nodes * PODS_OF_NODE} pods on ${nodes} nodes:`);
  const ours = await largeCluster(
    { command: [...keelson().command, 'envtest-apiserver', `--nodes=${nodes}`], onEtcd: false },
    nodes,
    false,
  );
  const real = ['kube-controller-manager', 'kube-scheduler', 'kwok'].every(isOnPath) ? reference() : undefined;
  const theirs = real && (await largeCluster(real, nodes, true));
  compare(ours, theirs);
  const [cost = 0, otherCost] = [ours, theirs].map((each) => each?.['processor time (s)']);
  if (otherCost)
    claim(cost * 10 <= otherCost, 'that takes a tenth of the processor time of the real control plane with kwok');
  else
    console.log(
      'It also needs kube-controller-manager, kube-scheduler and kwok: go install sigs.k8s.io/kwok/cmd/kwok@v0.7.0',
    );
}
