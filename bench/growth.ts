// Past the largest cluster: fills one data folder with pods, and at each size notes memory, pauses and a restart.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, inLanes, makeBenchAccount, percentiles } from './client.ts';
import { PODS, pod } from './objects.ts';
import { type Figures, short } from './rounds.ts';
import { keelson, Subject } from './subject.ts';

const SIZES = [150_000, 500_000, 1_000_000, 1_500_000];
const PODS_PER_NODE = 30;
const MOST_MEGABYTES = 16 << 10;
const BETWEEN_GETS_MS = 10;

/** Resolves to the times of a bystander's gets while `work` went on. */
async function getDuring(client: Client, work: Promise<unknown>): Promise<number[]> {
  const times: number[] = [];
  const ended = work.then(() => true);
  while (!(await Promise.race([ended, sleep(BETWEEN_GETS_MS)]))) {
    const since = performance.now();
    await client.must('GET', '/api/v1/namespaces/bench');
    times.push(performance.now() - since);
  }
  return times;
}

async function grow(subject: Subject, token: string, from: number, to: number): Promise<Figures> {
  const [client, began] = [subject.connectLightly(token), performance.now()];
  const filling = inLanes(to - from, 64, (offset) => {
    if (offset % 1000 === 0 && subject.megabytes('VmRSS') > MOST_MEGABYTES) throw new Error('memory passed 16 GB');
    const index = from + offset;
    return client.must('POST', PODS, JSON.stringify(pod(index, `node-${Math.floor(index / PODS_PER_NODE)}`)));
  });
  const { p99, max } = percentiles(await getDuring(subject.connect(), filling));
  const filled = {
    'creates /s': short(((to - from) * 1000) / (performance.now() - began)),
    'get at 99%, ms': p99,
    'longest get, ms': max,
    'peak, MB': short(subject.megabytes('VmHWM')),
    'heap, MB': await heapMegabytes(subject.connect()),
  };
  await subject.restart();
  const restarted = { 'restart, s': short(subject.readyMs / 1000), 'then, MB': short(subject.megabytes('VmRSS')) };
  const [admin, since] = [subject.connect(), performance.now()];
  await admin.must('GET', '/api/v1/pods?fieldSelector=spec.nodeName=node-0');
  return { ...filled, ...restarted, "first node's list, s": short((performance.now() - since) / 1000) };
}

async function heapMegabytes(admin: Client): Promise<number> {
  const metrics = String(await admin.must('GET', '/metrics'));
  return short(Number(/^nodejs_heap_size_used_bytes (\S+)/m.exec(metrics)?.[1]) / 2 ** 20);
}

export function growth(): Promise<void> {
  return Subject.run(keelson(), async (subject) => {
    const token = await makeBenchAccount(subject.connect());
    const rows: Record<string, Figures> = {};
    try {
      for (const [at, size] of SIZES.entries())
        rows[`${size} pods`] = await grow(subject, token, SIZES[at - 1] ?? 0, size);
    } finally {
      console.table(rows);
    }
  });
}
