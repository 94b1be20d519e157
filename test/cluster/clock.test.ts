// The date can be set back or forward at any time. Whatever measures a duration must not notice.
import { expect, onTestFinished, test, vi } from 'vitest';
import { lacksEtcd, onEtcd, serverOn, startEtcd } from '../support/etcd.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
const HOUR_MS = 3_600_000;

/** From now on, the date moves by `stepMs` more each time that it is read. */
function keepStepping(stepMs) {
  let now = Date.now();
  const spy = vi.spyOn(Date, 'now').mockImplementation(() => (now += stepMs));
  onTestFinished(() => spy.mockRestore());
}

test('a request times out, and a wait for a revision ends, while the date goes back', async () => {
  const api = await serverOn({});
  await api.must.get(MAPS);
  keepStepping(-1000);
  const unfinished = api.session.request({
    ':method': 'POST',
    ':path': `${MAPS}?timeout=200ms`,
    'content-type': 'application/json',
  });
  const head = new Promise((resolve) => unfinished.on('error', () => {}).on('response', resolve));
  expect([(await head)[':status'], (await api.get(`${MAPS}?resourceVersion=999999`)).status]).toEqual([504, 504]);
});

test('no request times out because the date goes forward', async () => {
  const api = await serverOn({});
  await api.must.post(MAPS, { metadata: { name: 'a' } });
  keepStepping(HOUR_MS);
  const patches = [...'abcdefgh'].map((key) => api.patch(`${MAPS}/a`, { data: { [key]: '' } }));
  expect((await Promise.all(patches)).map(({ status }) => status)).toEqual(Array(8).fill(200));
});

test.skipIf(lacksEtcd)('etcd is still asked for its progress while the date goes back', async () => {
  const etcd = await startEtcd();
  const api = await serverOn(onEtcd(etcd));
  await api.must.get(MAPS);
  keepStepping(-1000);
  for (let round = 0; round < 5; round++) {
    await etcd.put('outside/the/prefix', 'moves the revision with no event');
    await api.must.get(MAPS);
  }
});
