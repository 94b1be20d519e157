import { describe, expect, onTestFinished, test } from 'vitest';
import { lacksEtcd, onEtcd, startEtcd } from '../support/etcd.ts';
import { grant } from '../support/grants.ts';
import { startTestServer } from '../support/server.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
const KEY = '/registry/configmaps/default';
const UNSAFE = { ignoreStoreReadErrorWithClusterBreakingPotential: true };

async function withCorrupt(release, isOpen, ...names) {
  const etcd = await startEtcd();
  const gates = new Map([['AllowUnsafeMalformedObjectDeletion', isOpen]]);
  const api = await startTestServer({ change: (options) => ({ ...options, release, gates, storage: onEtcd(etcd) }) });
  onTestFinished(() => api.stop());
  await api.must.post(MAPS, { metadata: { name: 'good' } });
  for (const name of names) await etcd.put(`${KEY}/${name}`, 'garbage');
  return { api, etcd };
}

describe.skipIf(lacksEtcd)('an object that cannot be read', () => {
  test('is named by a list, and is deleted by whoever has the verb for that', async () => {
    const { api, etcd } = await withCorrupt('1.37', true, 'a', 'b');
    const { body } = await api.get(MAPS);
    expect([body.reason, body.details.causes.map(({ field }) => field)]).toEqual([
      'StoreReadError',
      [`${KEY}/a`, `${KEY}/b`],
    ]);
    expect((await api.delete(`${MAPS}/a`)).body.message).toContain('corrupt object');

    const allow = (verb) => grant(api, 'jo', { verbs: [verb], apiGroups: [''], resources: ['configmaps'] });
    const jo = await api.asUser('jo');
    await allow('delete');
    expect((await jo.delete(`${MAPS}/a`, UNSAFE)).body.message).toContain('not permitted to do');
    await allow('unsafe-delete-ignore-read-errors');
    await jo.must.delete(`${MAPS}/a`, { ...UNSAFE, dryRun: ['All'] });
    expect(await etcd.get(`${KEY}/a`)).toBeDefined();
    expect((await jo.delete(`${MAPS}/good`, UNSAFE)).status).toBe(409);
    await jo.must.delete(`${MAPS}/a`, UNSAFE);
    await jo.must.delete(`${MAPS}/b?${new URLSearchParams(UNSAFE)}`);
    expect((await api.must.get(MAPS)).items.map(({ metadata }) => metadata.name)).toEqual(['good']);
    expect(await etcd.get(`${KEY}/a`)).toBeUndefined();
  });

  test('is deleted in 1.34 if the gate is open, but not in a dry run', async () => {
    const { api } = await withCorrupt('1.34', true, 'a');
    expect((await api.delete(`${MAPS}/a`, { ...UNSAFE, dryRun: ['All'] })).body.message).toContain(
      'together with .dryRun',
    );
    expect((await api.delete(`${MAPS}/good`, UNSAFE)).body.message).toContain('is exclusively used');
    expect((await api.delete(`${MAPS}/a`, UNSAFE)).status).toBe(200);
  });

  test('stays if the gate is closed', async () => {
    const { api } = await withCorrupt('1.37', false, 'a');
    expect((await api.delete(`${MAPS}/a`, UNSAFE)).status).toBe(500);
  });
});
