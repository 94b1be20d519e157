// The largest cluster that Kubernetes supports, on one core: each node renews its lease and watches its pods, as itself.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { type Client, getPatiently, inLanes, PROTOBUF, percentiles } from './client.ts';
import { leaseSpec, pod } from './objects.ts';
import { claim, keelson, Subject } from './subject.ts';

const [NODES, PODS_PER_NODE, NAMESPACES, NODES_PER_CONNECTION] = [5000, 30, 50, 50];
const PODS = NODES * PODS_PER_NODE;
/** Long enough for two full collections, which are what the slowest requests wait for. */
const MEASURED_MS = 150_000;
const KUBECTL_AFTER_MS = 10_000;
const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
const MERGE = { 'content-type': 'application/merge-patch+json' };

const nodeOf = (podIndex: number): number => podIndex % NODES;
const podsAround = (index: number): string => `/api/v1/namespaces/team-${index % NAMESPACES}/pods`;
const createPod = (admin: Client, index: number): Promise<Buffer> =>
  admin.must('POST', podsAround(index), pod(index, `node-${nodeOf(index)}`));

/** A node's calls, on a connection that it shares with others. */
type AsNode = (node: number) => [client: Client, headers: Record<string, string>];

function connectNodes(subject: Subject): AsNode {
  const clients = Array.from({ length: NODES / NODES_PER_CONNECTION }, () => subject.connect('unused'));
  return (node) => [
    clients[node % clients.length] as Client,
    { authorization: `Bearer token-${node}`, accept: PROTOBUF },
  ];
}

async function fill(admin: Client): Promise<void> {
  await inLanes(NAMESPACES, 1, async (index) => {
    await admin.must('POST', '/api/v1/namespaces', { metadata: { name: `team-${index}` } });
    await admin.must('POST', `/api/v1/namespaces/team-${index}/serviceaccounts`, { metadata: { name: 'default' } });
    await admin.must('POST', `/api/v1/namespaces/team-${index}/configmaps`, { metadata: { name: 'shop' } });
  });
  await inLanes(NODES, 64, async (node) => {
    await admin.must('POST', '/api/v1/nodes', { metadata: { name: `node-${node}` } });
    await admin.must('POST', LEASES, { metadata: { name: `node-${node}` } });
  });
  await inLanes(PODS, 64, (index) => createPod(admin, index));
}

/** Resolves, once every node has listed its pods and is watching, to a function that counts the watches that spoke. */
async function watchPods(asNode: AsNode): Promise<() => number> {
  const spoken = new Set<number>();
  await inLanes(NODES, 32, async (node) => {
    const [client, headers] = asNode(node);
    const own = `/api/v1/pods?fieldSelector=spec.nodeName=node-${node}`;
    const list = await getPatiently(client, `${own}&resourceVersion=0`, { ...headers, accept: 'application/json' });
    const [, version] = /"resourceVersion":"(\d+)"/.exec(await text(list)) ?? [];
    const watch = await getPatiently(client, `${own}&watch=1&resourceVersion=${version}`, headers);
    watch.on('data', () => spoken.add(node));
  });
  return () => spoken.size;
}

/** Starts `job` so many times a second, however slow the answers, and times each from when it was due. */
async function atRate(perSecond: number, times: number[], job: (index: number) => Promise<unknown>): Promise<void> {
  const began = performance.now();
  const jobs: Promise<unknown>[] = [];
  for (let index = 0; index < (perSecond * MEASURED_MS) / 1000; index++) {
    const due = began + (index * 1000) / perSecond;
    if (due > performance.now()) await sleep(due - performance.now());
    const timed = job(index).then(() => times.push(performance.now() - due));
    jobs.push(timed);
    timed.catch(() => {});
  }
  await Promise.all(jobs);
}

async function churn(admin: Client, asNode: AsNode): Promise<number[]> {
  const times: number[] = [];
  const call = (node: number, method: string, path: string, body?: object): Promise<Buffer> => {
    const [client, headers] = asNode(node);
    return client.must(method, path, body, { ...headers, ...MERGE });
  };
  const spread = (index: number): number => PODS / 2 + ((index * 7) % (PODS / 2));
  await Promise.all([
    atRate(NODES / 10, times, (index) =>
      call(nodeOf(index), 'PATCH', `${LEASES}/node-${nodeOf(index)}`, { spec: leaseSpec(`node-${nodeOf(index)}`) }),
    ),
    atRate(100, times, (index) =>
      call(nodeOf(spread(index)), 'PATCH', `${podsAround(spread(index))}/shop-${spread(index)}/status`, {
        status: { phase: 'Running' },
      }),
    ),
    atRate(100, times, (index) =>
      call(nodeOf(index), 'GET', `/api/v1/namespaces/team-${index % NAMESPACES}/configmaps/shop`),
    ),
    atRate(20, times, (index) => createPod(admin, PODS + index)),
    atRate(20, times, (index) => admin.must('DELETE', `${podsAround(index)}/shop-${index}?gracePeriodSeconds=0`)),
  ]);
  return times;
}

/** Resolves to kubectl's output, which begins once it has every page. Its revision must outlast the writes meanwhile. */
async function kubectlGetPods({ url, folder }: Subject): Promise<Readable> {
  const files = [`--client-certificate=${folder}/admin.crt`, `--client-key=${folder}/admin.key`];
  const where = [`--server=${url}`, `--certificate-authority=${folder}/ca.crt`, `--cache-dir=${folder}/cache`];
  const command = ['kubectl', '--kubeconfig=/dev/null', ...where, ...files, 'get', 'pods', '-A', '--no-headers'];
  // It must take time neither from the server nor from the load.
  const { stdout } = spawn('taskset', ['-c', '1', 'nice', '-n', '19', ...command], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  await once(stdout, 'readable');
  return stdout;
}

export async function ceiling(): Promise<void> {
  if (spawnSync('kubectl', ['version', '--client']).status !== 0) throw new Error('this needs kubectl on the PATH');
  // This process's own pauses count against the server. Left to grow, its heap takes over 100 ms to collect.
  setFlagsFromString('--heap-growing-percent=50');
  const folder = mkdtempSync(join(tmpdir(), 'keelson-nodes-'));
  const tokens = Array.from(
    { length: NODES },
    (_, node) => `token-${node},system:node:node-${node},${node},system:nodes\n`,
  );
  writeFileSync(join(folder, 'tokens'), tokens.join(''));
  const choice = {
    ...keelson(),
    command: ['taskset', '-c', '0', ...keelson().command],
    flags: [`--token-auth-file=${folder}/tokens`],
  };
  await Subject.run(choice, async (subject) => {
    await fill(subject.connect());
    const asNode = connectNodes(subject);
    const countSpoken = await watchPods(asNode);
    // The first question about a ConfigMap waits until the server has worked out which nodes need which.
    await asNode(0)[0].must('GET', '/api/v1/namespaces/team-0/configmaps/shop', undefined, asNode(0)[1]);
    const before = subject.cpuMs();
    const listing = sleep(KUBECTL_AFTER_MS).then(async () => ({
      output: await kubectlGetPods(subject),
      at: performance.now(),
    }));
    const measuredFrom = performance.now();
    const times = percentiles(await churn(subject.connect(), asNode));
    const [busy, peak] = [(subject.cpuMs() - before) / MEASURED_MS, Math.round(subject.megabytes('VmHWM'))];
    console.table({ 'single objects, ms': times });
    console.log(`${NODES} nodes and ${PODS} pods keep ${Math.round(busy * 100)}% of the core busy`);
    claim(countSpoken() === NODES, `${countSpoken()} nodes got events`);
    // kubectl is let go only now. A virtual machine stalls while it hands the gigabytes of a process back to its host.
    const { output, at } = await listing;
    const [pods, listedMs] = [(await text(output)).split('\n').length - 1, at - measuredFrom];
    // Creates and deletes go at one rate, but either may be a little ahead.
    claim(
      Math.abs(pods - PODS) < 100 && listedMs < MEASURED_MS,
      `kubectl listed ${pods} pods meanwhile, in ${Math.round((listedMs - KUBECTL_AFTER_MS) / 1000)} s`,
    );
    claim(times.p99 < 100, `99% of requests take under 100 ms (${times.p99})`);
    claim(peak < 2048, `memory stays under 2 GB (${peak} MB)`);

    await subject.restart();
    claim(subject.readyMs < 10_000, `a restart is ready in under 10 s (${Math.round(subject.readyMs)} ms)`);
    const began = performance.now();
    await watchPods(connectNodes(subject));
    console.log(
      `all nodes watch again after ${Math.round(performance.now() - began)} ms more, at ${Math.round(subject.megabytes('VmHWM'))} MB`,
    );
  }).finally(() => rmSync(folder, { recursive: true }));
}
