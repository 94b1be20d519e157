// The kinds of request whose cost is measured. Each workload sets up, and then yields the jobs that are timed.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, getPatiently, inLanes, PROTOBUF } from './client.ts';
import { deployment, LEASES, leaseSpec, PODS, pod, split, splitDefinition } from './objects.ts';

/** A job is done in this many parts, between which the other servers take their turns. */
export const PARTS = 10;
const LANES = 64;
const MAPS = '/api/v1/namespaces/bench/configmaps';

export interface Job {
  readonly name: string;
  /** What its cost is divided by. */
  readonly count: number;
  run(part: number): Promise<unknown>;
}

export interface Run {
  /** They take turns. */
  client(): Client;
  newClient(): Client;
  readonly scale: number;
}

type Jobs = AsyncGenerator<Job, void>;

const job = (
  name: string,
  count: number,
  lanes: number,
  one: (index: number, lane: number) => Promise<unknown>,
): Job => ({
  name,
  count,
  run: (part) => inLanes(count / PARTS, lanes, (index, lane) => one((part * count) / PARTS + index, lane)),
});

async function* pods({ client, scale }: Run): Jobs {
  const count = 5000 * scale;
  yield job('create a pod', count, LANES, (index) => client().must('POST', PODS, pod(index)));
  const get = (index: number): Promise<Buffer> => client().must('GET', `${PODS}/shop-${index % count}`);
  await inLanes(10_000, LANES, get);
  yield job('get a pod', 10_000, LANES, get);
  for (const [name, accept] of Object.entries({ JSON: 'application/json', protobuf: PROTOBUF })) {
    const list = async (): Promise<void> =>
      assert((await client().must('GET', PODS, undefined, { accept })).includes(`shop-${count - 1}`));
    yield job(`list all pods in ${name}`, PARTS, 1, list);
  }
  yield job('list 1% of them by label', 300, 8, async (index) => {
    const { items } = JSON.parse(String(await client().must('GET', `${PODS}?labelSelector=cell=c${index % 100}`)));
    assert.equal(items.length, count / 100);
  });
}

async function* leases({ client }: Run): Jobs {
  const headers = { accept: PROTOBUF, 'content-type': PROTOBUF };
  const held: Buffer[] = [];
  for (let lane = 0; lane < LANES; lane++) {
    const lease = { metadata: { name: `l${lane}` }, spec: leaseSpec('term-000000') };
    held.push(await client().must('POST', LEASES, lease, { accept: PROTOBUF }));
  }
  let term = 0;
  async function renew(_: number, lane: number): Promise<void> {
    const bytes = held[lane] as Buffer;
    bytes.write(String(++term).padStart(6, '0'), bytes.lastIndexOf('term-') + 'term-'.length);
    held[lane] = await client().must('PUT', `${LEASES}/l${lane}`, bytes, headers);
  }
  await inLanes(10_000, LANES, renew);
  yield job('renew a lease in protobuf', 10_000, LANES, renew);
}

async function* applies({ client }: Run): Jobs {
  const apply = (version: number, lane: number): Promise<Buffer> =>
    client().must(
      'PATCH',
      `/apis/apps/v1/namespaces/bench/deployments/d${lane}?fieldManager=bench`,
      deployment(`d${lane}`, version),
    );
  await inLanes(LANES, LANES, (_, lane) => apply(-1, lane));
  yield job('apply a Deployment', 1500, LANES, apply);
}

async function* custom({ client }: Run): Jobs {
  const splits = '/apis/example.com/v1/namespaces/bench/splits';
  await client().must('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', splitDefinition);
  while ((await client().call('GET', splits)).status === 404) await sleep(20);
  // kube-apiserver slows down creates during a definition's first five seconds.
  const settled = sleep(5500);
  yield job('create a custom object with rules', 3000, LANES, async (index) => {
    await settled;
    await client().must('POST', splits, split(index));
  });
}

async function* watches({ client, newClient }: Run): Jobs {
  const [watchers, writes] = [500, 400];
  const { resourceVersion } = JSON.parse(String(await client().must('GET', MAPS))).metadata;
  const connections = Array.from({ length: 10 }, newClient);
  const path = `${MAPS}?watch=1&resourceVersion=${resourceVersion}`;
  const streams = await Promise.all(
    Array.from({ length: watchers }, (_, index) => getPatiently(connections[index % 10] as Client, path)),
  );
  const readers = streams.map((stream) => stream[Symbol.asyncIterator]());
  async function receivePart(reader: AsyncIterator<Buffer>): Promise<void> {
    for (let lines = 0; lines < writes / PARTS; ) {
      const { value: chunk, done } = await reader.next();
      if (done) throw new Error('a watch ended early');
      for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) lines++;
    }
  }
  const { run } = job('', writes, 8, (index) =>
    client().must('POST', MAPS, { metadata: { name: `m${index}` }, data: { text: 'x'.repeat(500) } }),
  );
  yield {
    name: 'send an event to a watcher',
    count: watchers * writes,
    run: (part) => Promise.all([run(part), ...readers.map(receivePart)]),
  };
}

export async function* allJobs(run: Run): Jobs {
  for (const workload of [pods, leases, applies, custom, watches]) yield* workload(run);
}
