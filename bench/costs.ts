// The processor time of each kind of request, with the server's etcd counted in. The load generator limits the rate.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, inLanes, makeAccount, PROTOBUF } from './client.ts';
import { deployment, leaseSpec, pod, split, splitDefinition } from './objects.ts';
import { type Choice, compare, keelson, reference, Subject } from './subject.ts';

const LANES = 64;
const PODS = '/api/v1/namespaces/bench/pods';
const MAPS = '/api/v1/namespaces/bench/configmaps';
const LEASES = '/apis/coordination.k8s.io/v1/namespaces/bench/leases';

type Figures = Record<string, number>;

interface Run {
  /** They take turns. */
  client(): Client;
  newClient(): Client;
  /** Records the cost of `work`, for each of `count`. */
  measure(name: string, count: number, work: () => Promise<unknown>): Promise<void>;
}

async function pods({ client, measure }: Run, scale: number): Promise<void> {
  const count = 5000 * scale;
  await measure('create a pod', count, () => inLanes(count, LANES, (index) => client().must('POST', PODS, pod(index))));
  const gets = (): Promise<void> =>
    inLanes(10_000, LANES, (index) => client().must('GET', `${PODS}/shop-${index % count}`));
  await gets();
  await measure('get a pod', 10_000, gets);
  for (const [name, accept] of Object.entries({ JSON: 'application/json', protobuf: PROTOBUF })) {
    const list = async (): Promise<void> =>
      assert((await client().must('GET', PODS, undefined, { accept })).includes(`shop-${count - 1}`));
    await measure(`list in ${name}, for each pod`, 10 * count, () => inLanes(10, 2, list));
  }
  await measure('list by label, for each pod found', 3 * count, () =>
    inLanes(300, 8, async (index) => {
      const { items } = JSON.parse(String(await client().must('GET', `${PODS}?labelSelector=cell=c${index % 100}`)));
      assert.equal(items.length, count / 100);
    }),
  );
}

async function leases({ client, measure }: Run): Promise<void> {
  const headers = { accept: PROTOBUF, 'content-type': PROTOBUF };
  const held: Buffer[] = [];
  for (let lane = 0; lane < LANES; lane++)
    held.push(
      await client().must(
        'POST',
        LEASES,
        { metadata: { name: `l${lane}` }, spec: leaseSpec('term-000000') },
        { accept: PROTOBUF },
      ),
    );
  let term = 0;
  const renewals = (): Promise<void> =>
    inLanes(10_000, LANES, async (_, lane) => {
      const bytes = held[lane] as Buffer;
      bytes.write(String(++term).padStart(6, '0'), bytes.lastIndexOf('term-') + 'term-'.length);
      held[lane] = await client().must('PUT', `${LEASES}/l${lane}`, bytes, headers);
    });
  await renewals();
  await measure('renew a lease in protobuf', 10_000, renewals);
}

async function applies({ client, measure }: Run): Promise<void> {
  const apply = (version: number, lane: number): Promise<Buffer> =>
    client().must(
      'PATCH',
      `/apis/apps/v1/namespaces/bench/deployments/d${lane}?fieldManager=bench`,
      deployment(`d${lane}`, version),
    );
  await inLanes(LANES, LANES, (_, lane) => apply(-1, lane));
  await measure('apply a Deployment', 1500, () => inLanes(1500, LANES, apply));
}

async function custom({ client, measure }: Run): Promise<void> {
  await client().must('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', splitDefinition);
  // kube-apiserver slows down creates during a definition's first five seconds.
  await sleep(5500);
  const create = (index: number): Promise<Buffer> =>
    client().must('POST', '/apis/example.com/v1/namespaces/bench/splits', split(index));
  await measure('create a custom object with rules', 3000, () => inLanes(3000, LANES, create));
}

async function watches({ client, newClient, measure }: Run): Promise<void> {
  const [watchers, writes] = [500, 400];
  const { resourceVersion } = JSON.parse(String(await client().must('GET', MAPS))).metadata;
  const connections = Array.from({ length: 10 }, newClient);
  const streams = Array.from({ length: watchers }, (_, index) =>
    (connections[index % 10] as Client)
      .open('GET', `${MAPS}?watch=1&resourceVersion=${resourceVersion}`)
      .on('error', () => {}),
  );
  await Promise.all(streams.map((stream) => new Promise((resolve) => stream.once('response', resolve))));
  const delivered = streams.map(async (stream) => {
    let lines = 0;
    for await (const chunk of stream) {
      for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) lines++;
      if (lines === writes) return;
    }
    throw new Error(`a watch ended after ${lines} events`);
  });
  const write = (index: number): Promise<Buffer> =>
    client().must('POST', MAPS, { metadata: { name: `m${index}` }, data: { text: 'x'.repeat(500) } });
  await measure('send an event to a watcher', watchers * writes, () =>
    Promise.all([inLanes(writes, 8, write), ...delivered]),
  );
}

const figuresOf = (choice: Choice, scale: number): Promise<Figures> =>
  Subject.run(choice, async (subject) => {
    const admin = subject.connect();
    await admin.must('POST', '/api/v1/namespaces', { metadata: { name: 'bench' } });
    const token = await makeAccount(admin, 'bench', 'default');
    await sleep(1000);
    const figures: Figures = { 'start, ms': subject.readyMs, 'idle memory, MB': subject.megabytes('VmRSS') };
    const clients = Array.from({ length: 4 }, () => subject.connect(token));
    let turn = 0;
    const run: Run = {
      client: () => clients[turn++ % clients.length] as Client,
      newClient: () => subject.connect(token),
      async measure(name, count, work) {
        const before = subject.cpuMs();
        await work();
        figures[`${name}, µs`] = ((subject.cpuMs() - before) * 1000) / count;
      },
    };
    for (const workload of [pods, leases, applies, custom, watches]) await workload(run, scale);
    return { ...figures, 'peak memory, MB': subject.megabytes('VmHWM') };
  });

export async function costs(onEtcd: boolean, scale: number): Promise<void> {
  const other = reference();
  compare(await figuresOf(keelson(onEtcd), scale), other && (await figuresOf(other, scale)));
}
