// Memory under the two loads that could make it grow without bound: large lists, and endless small writes.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inLanes, PROTOBUF } from './client.ts';
import { leaseSpec } from './objects.ts';
import { claim, keelson, Subject } from './subject.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
const LEASES = '/apis/coordination.k8s.io/v1/namespaces/default/leases';
const LIST = { objects: 20_000, bytes: 20_000, clients: 20 };
const CHURN = { leases: 1000, rounds: 8, renewals: 50_000 };

/** Every fourth client stops reading now and then, and every other one asks for protobuf. */
async function readList(subject: Subject, index: number): Promise<void> {
  let length = 0;
  let pauseAt = 0;
  const accept = index % 2 ? PROTOBUF : 'application/json';
  for await (const chunk of subject.connect().open('GET', MAPS, undefined, { accept })) {
    length += chunk.length;
    if (index % 8 > 1 || length < pauseAt) continue;
    pauseAt = length + 40e6;
    await sleep(2000);
  }
  if (length < LIST.objects * LIST.bytes) throw new Error(`a list ended after ${length} bytes`);
}

export const lists = (): Promise<void> =>
  Subject.run({ ...keelson(), flags: ['--request-timeout=5m'] }, async (subject) => {
    const admin = subject.connect();
    const data = { text: 'x'.repeat(LIST.bytes) };
    await inLanes(LIST.objects, 16, (index) => admin.must('POST', MAPS, { metadata: { name: `m${index}` }, data }));
    await sleep(3000);
    const before = subject.megabytes('VmRSS');
    let most = before;
    const sampler = setInterval(() => (most = Math.max(most, subject.megabytes('VmRSS'))), 20);
    await inLanes(LIST.clients, LIST.clients, (index) => readList(subject, index)).finally(() =>
      clearInterval(sampler),
    );
    const added = Math.round(most - before);
    claim(added < 200, `twenty lists of 400 MB at once add under 200 MB (${added}, to ${Math.round(before)})`);
  });

const megabytesIn = (folder: string): number =>
  readdirSync(folder).reduce(
    (sum, file) => sum + (statSync(join(folder, file), { throwIfNoEntry: false })?.size ?? 0),
    0,
  ) /
  2 ** 20;

/** With a short history, since five minutes of it would outlast the run. */
export const churn = (): Promise<void> =>
  Subject.run({ ...keelson(), flags: ['--etcd-compaction-interval=2s'] }, async (subject) => {
    const admin = subject.connect();
    const rounds: Record<'memory' | 'folder', number>[] = [];
    for (let round = 0; round < CHURN.rounds; round++) {
      await inLanes(CHURN.renewals, 64, (index) => {
        const name = `l${index % CHURN.leases}`;
        const lease = {
          apiVersion: 'coordination.k8s.io/v1',
          kind: 'Lease',
          metadata: { name },
          spec: leaseSpec(name),
        };
        return admin.must('PATCH', `${LEASES}/${name}?fieldManager=bench`, lease);
      });
      rounds.push({
        memory: Math.round(subject.megabytes('VmRSS')),
        folder: Math.round(megabytesIn(join(subject.folder, 'data/store'))),
      });
    }
    console.table(rounds);
    for (const figure of ['memory', 'folder'] as const) {
      const [early, late] = [0, 1].map((half) =>
        Math.max(
          ...rounds
            .slice((half * CHURN.rounds) / 2)
            .slice(0, CHURN.rounds / 2)
            .map((each) => each[figure]),
        ),
      ) as [number, number];
      claim(
        late < early * 1.1 + 10,
        `the ${figure} levels off (at most ${early} MB in the first half, and ${late} in the second)`,
      );
    }
  });
