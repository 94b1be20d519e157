// npm run bench:flood
// One service account floods the server with large lists, and ignores Retry-After, while a leader renews its lease.
// Fails unless the renewals stay quick, and the flood is both served and shed.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:http2';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, inLanes, makeAccount, percentiles } from './client.ts';
import { leaseSpec } from './objects.ts';
import { claim, keelson, Subject } from './subject.ts';

const OBJECTS = 5000;
const OBJECT_BYTES = 2000;
const FLOOD_IN_FLIGHT = 500;
const MEASURED_MS = 15_000;
const RENEW_EVERY_MS = 20;
const MAX_P99_MS = 100;

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';
const LEASE = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/leader';

/** Runs in a process of its own, so that reading the lists does not delay the leader's clock. */
function flood({ url, folder, token }: Record<'url' | 'folder' | 'token', string>): void {
  const session = connect(url, {
    ca: readFileSync(join(folder, 'ca.crt')),
    maxSessionMemory: 1000,
    peerMaxConcurrentStreams: FLOOD_IN_FLIGHT,
    settings: { initialWindowSize: 4 << 20 },
  });
  session.on('connect', () => session.setLocalWindowSize(1 << 30));
  const answers: Record<string, number> = {};
  const ask = (): void => {
    const stream = session.request({ ':path': CONFIG_MAPS, authorization: `Bearer ${token}` });
    stream.resume().on('response', ({ ':status': status = 0 }) =>
      stream.on('end', () => {
        answers[status] = (answers[status] ?? 0) + 1;
        ask();
      }),
    );
  };
  for (let count = 0; count < FLOOD_IN_FLIGHT; count++) ask();
  process.once('message', () => process.send?.(answers, () => process.exit()));
}

/** Resolves to the time of each renewal. */
async function renewFor(leader: Client, lease: { metadata: object }, milliseconds: number): Promise<number[]> {
  const times: number[] = [];
  for (const until = Date.now() + milliseconds; Date.now() < until; await sleep(RENEW_EVERY_MS)) {
    const start = performance.now();
    const renewed = await leader.must('PUT', LEASE, { ...lease, spec: leaseSpec('leader') });
    times.push(performance.now() - start);
    lease.metadata = JSON.parse(String(renewed)).metadata;
  }
  return times;
}

async function measure(subject: Subject): Promise<void> {
  const admin = subject.connect();
  const object = { metadata: { generateName: 'filler-' }, data: { text: 'x'.repeat(OBJECT_BYTES) } };
  await inLanes(OBJECTS, 100, () => admin.must('POST', CONFIG_MAPS, object));
  const leader = subject.connect(await makeAccount(admin, 'kube-system', 'leader'));
  const lease = { metadata: { name: 'leader' } };
  const flooder = fork(import.meta.filename);
  try {
    const quiet = percentiles(await renewFor(leader, lease, 2000));
    flooder.send({ url: subject.url, folder: subject.folder, token: await makeAccount(admin, 'default', 'flooder') });
    const flooded = percentiles(await renewFor(leader, lease, MEASURED_MS));
    flooder.send('stop');
    const [answers] = await once(flooder, 'message');

    console.table({ 'quiet, ms': quiet, 'flooded, ms': flooded });
    console.log(`${FLOOD_IN_FLIGHT} lists of ${OBJECTS} objects in flight. Their answers:`, answers);
    console.log(`peak memory: ${Math.round(subject.megabytes('VmHWM'))} MB`);
    claim(flooded.p99 < MAX_P99_MS, `99% of renewals take under ${MAX_P99_MS} ms`);
    claim(Object.keys(answers).join() === '200,429', 'the flood gets 200s, 429s and nothing else');
  } finally {
    flooder.kill();
  }
}

if (process.send) process.once('message', flood);
else await Subject.run(keelson(), measure);
