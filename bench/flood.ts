// npm run bench:flood [-- SHARED]
// One service account floods the server with large lists, and ignores Retry-After, while a leader renews its lease.
// Fails unless the renewals stay quick, and the flood is both served and shed.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { connect } from 'node:http2';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Call, startSubject } from './subject.ts';

const OBJECTS = 5000;
const OBJECT_BYTES = 2000;
const FLOOD_IN_FLIGHT = 500;
const MEASURED_MS = 15_000;
const RENEW_EVERY_MS = 20;
const MAX_P99_MS = 100;

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';
const LEASE = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/leader';

/** Runs in a process of its own, so that reading the lists does not delay the leader's clock. */
function flood({ folder, token }: { folder: string; token: string }): void {
  const read = (name: string): string => readFileSync(join(folder, name), 'utf8').trim();
  const session = connect(`https://127.0.0.1:${read('port')}`, {
    ca: read('pki/ca.crt'),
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

async function must(call: Call, method: string, path: string, body: object): Promise<string> {
  const { status, bytes } = await call(method, path, JSON.stringify(body));
  if (status >= 300) throw new Error(`${method} ${path}: ${status} ${bytes.subarray(0, 300)}`);
  return bytes.toString();
}

/** Resolves to the token of a new service account that may do anything. */
async function account(admin: Call, namespace: string, name: string): Promise<string> {
  const accounts = `/api/v1/namespaces/${namespace}/serviceaccounts`;
  await must(admin, 'POST', accounts, { metadata: { name } });
  await must(admin, 'POST', '/apis/rbac.authorization.k8s.io/v1/clusterrolebindings', {
    metadata: { name },
    roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'ServiceAccount', namespace, name }],
  });
  return JSON.parse(await must(admin, 'POST', `${accounts}/${name}/token`, {})).status.token;
}

/** Resolves to the time of each renewal, in order of length. */
async function renewFor(leader: Call, lease: { metadata: object }, milliseconds: number): Promise<number[]> {
  const times: number[] = [];
  for (const until = Date.now() + milliseconds; Date.now() < until; await sleep(RENEW_EVERY_MS)) {
    const spec = { holderIdentity: 'leader', renewTime: new Date().toISOString().replace('Z', '000Z') };
    const start = performance.now();
    const renewed = await must(leader, 'PUT', LEASE, { ...lease, spec });
    times.push(performance.now() - start);
    lease.metadata = JSON.parse(renewed).metadata;
  }
  return times.sort((a, b) => a - b);
}

function summarize(times: readonly number[]): Record<'renewals' | 'p50' | 'p99' | 'max', number> {
  const at = (fraction: number): number => Number(times[Math.ceil(times.length * fraction) - 1]?.toFixed(1));
  return { renewals: times.length, p50: at(0.5), p99: at(0.99), max: at(1) };
}

async function measure(shared: string): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'keelson-bench-'));
  const command = ['--no-etcd', '--', resolve('dist/keelson.js'), `--data-dir=${folder}/data`];
  const subject = await startSubject(shared, folder, command);
  const flooder = fork(import.meta.filename);
  try {
    const admin = subject.connect();
    const object = { metadata: { generateName: 'filler-' }, data: { text: 'x'.repeat(OBJECT_BYTES) } };
    for (let made = 0; made < OBJECTS; made += 100)
      await Promise.all(Array.from({ length: 100 }, () => must(admin, 'POST', CONFIG_MAPS, object)));
    const leader = subject.connect(await account(admin, 'kube-system', 'leader'));
    const lease = { metadata: { name: 'leader' } };

    const quiet = summarize(await renewFor(leader, lease, 2000));
    flooder.send({ folder, token: await account(admin, 'default', 'flooder') });
    const flooded = summarize(await renewFor(leader, lease, MEASURED_MS));
    flooder.send('stop');
    const [answers] = await once(flooder, 'message');

    console.table({ 'quiet, ms': quiet, 'flooded, ms': flooded });
    console.log(`${FLOOD_IN_FLIGHT} lists of ${OBJECTS} objects in flight. Their answers:`, answers);
    console.log(`peak memory: ${Math.round(subject.megabytes('VmHWM'))} MB`);
    if (!(flooded.p99 < MAX_P99_MS)) throw new Error(`renewals took over ${MAX_P99_MS} ms at the 99th percentile`);
    if (Object.keys(answers).join() !== '200,429') throw new Error('the flood must get 200s, 429s and nothing else');
  } finally {
    flooder.kill();
    await subject.stop();
    rmSync(folder, { recursive: true });
  }
}

if (process.send) process.once('message', flood);
else await measure(resolve(process.argv[2] ?? '../shared'));
