import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { lacksEtcd, onEtcd, serverOn, startEtcd } from '../support/etcd.ts';
import { encryptionConfig, keyFor, kmsPlugin } from '../support/kms-plugin.ts';
import { scratchFolder } from '../support/server.ts';

const SECRETS = '/api/v1/namespaces/default/secrets';
const SECRET = { metadata: { name: 's', annotations: { word: 'swordfish' } } };
const IDENTITY = { identity: {} };
const encryptedBy = (...rules) => ({ encryption: { configuration: { text: encryptionConfig(...rules) } } });

const PLACES = {
  async embedded() {
    const dataDir = scratchFolder();
    const store = join(dataDir, 'store');
    const raw = () =>
      readdirSync(store)
        .map((file) => readFileSync(join(store, file), 'latin1'))
        .join();
    return { storage: { dataDir }, raw };
  },
  async etcd() {
    const etcd = await startEtcd();
    return { storage: onEtcd(etcd), raw: async () => String((await etcd.get('/registry/secrets/default/s')).value) };
  },
};

describe.each(Object.keys(PLACES))('%s', (kind) => {
  const check = test.skipIf(kind === 'etcd' && lacksEtcd);

  async function place() {
    const { storage, raw } = await PLACES[kind]();
    let running = { stop() {} };
    const restart = async (...providers) => {
      await running.stop();
      running = await serverOn({ ...storage, ...(providers.length > 0 && encryptedBy([['secrets'], ...providers])) });
      return running;
    };
    return { storage, raw, restart };
  }

  check.each(['aescbc', 'aesgcm', 'secretbox', 'kms'])(
    '%s hides a Secret, which only its key reads',
    async (cipher) => {
      const provider = cipher === 'kms' ? { kms: (await kmsPlugin()).settings } : keyFor(cipher);
      const { raw, restart } = await place();
      const made = await (await restart(provider)).must.post(SECRETS, SECRET);
      expect(await raw()).toContain(`k8s:enc:${cipher}:v`);
      expect(await raw()).not.toContain('swordfish');
      expect(await (await restart(IDENTITY, provider)).must.get(`${SECRETS}/s`)).toEqual(made);
      const keyless = await restart();
      expect((await keyless.get(`${SECRETS}/s`)).body.message).toContain(
        'identity transformer tried to read encrypted',
      );
      expect((await keyless.get('/api/v1/configmaps')).status).toBe(200);
    },
  );

  check('writing a Secret as it is moves it to the first key, once', async () => {
    const kms = await kmsPlugin();
    const { restart } = await place();
    let secret = await (await restart()).must.post(SECRETS, SECRET);
    expect((await (await restart(keyFor('aesgcm'))).get(`${SECRETS}/s`)).status).toBe(500);
    const steps = [[keyFor('aesgcm'), IDENTITY], [{ kms: kms.settings }, keyFor('aesgcm')], [{ kms: kms.settings }]];
    for (const [index, providers] of steps.entries()) {
      kms.keyId = `key ${index}`;
      const api = await restart(...providers);
      const moved = await api.must.put(`${SECRETS}/s`, secret);
      expect(moved.metadata.resourceVersion).not.toBe(secret.metadata.resourceVersion);
      secret = await api.must.put(`${SECRETS}/s`, moved);
      expect(secret).toEqual(moved);
    }
  });
});

test.skipIf(lacksEtcd)('wildcards cover what no earlier rule names, and a changed file is followed', async () => {
  const etcd = await startEtcd();
  const path = join(scratchFolder(), 'encryption.yaml');
  writeFileSync(
    path,
    encryptionConfig([['configmaps'], IDENTITY], [['*.'], keyFor('aescbc')], [['*.*'], keyFor('aesgcm')]),
  );
  const api = await serverOn({ ...onEtcd(etcd), encryption: { configuration: { path }, reloadIntervalMs: 20 } });
  await api.must.post('/api/v1/namespaces/default/configmaps', SECRET);
  const start = async (key) => String((await etcd.get(`/registry/${key}`)).value).match(/^k8s(:enc:\w+:v1:\w+)?/)[0];
  expect(
    await Promise.all(
      ['configmaps/default/s', 'namespaces/default', 'clusterroles/view', 'ranges/servicenodeports'].map(start),
    ),
  ).toEqual(['k8s', 'k8s:enc:aescbc:v1:k', 'k8s:enc:aesgcm:v1:k', 'k8s']);

  writeFileSync(path, 'resources: [');
  await vi.waitFor(() => expect(api.logs.join()).toContain('keeping the last good one'), 5000);
  writeFileSync(
    path,
    encryptionConfig([['*.*'], keyFor('aesgcm', 'next'), keyFor('aescbc'), keyFor('aesgcm'), IDENTITY]),
  );
  await vi.waitFor(() => expect(api.logs.join()).toContain('Reloaded the encryption configuration'), 5000);
  await api.must.post(SECRETS, SECRET);
  expect(await start('secrets/default/s')).toBe('k8s:enc:aesgcm:v1:next');
});

test.each([
  [[['secrets'], { aesgcm: { keys: [{ name: 'k', secret: 'c2hvcnQ=' }] } }], 'keys[0].secret: is 5 bytes long'],
  [[['secrets'], { aesgcm: { keys: [{ name: 'k', secret: 'not base64' }] } }], 'keys[0].secret: illegal base64'],
  [[['secrets'], { ...IDENTITY, ...keyFor('aescbc') }], 'more than one provider'],
  [[['secrets'], { aesgmc: {} }], 'providers[0].aesgmc: unknown field'],
  [[['secrets'], { kms: { name: 'old', endpoint: 'unix:///x' } }], 'kms.apiVersion: must be v2'],
  [[['secrets']], 'providers: at least one'],
  [[['Secrets'], IDENTITY], 'capital letters'],
  [[['*.', 'secrets'], IDENTITY], 'resources[1]: secrets. is masked'],
  [[['secrets', '*.*'], IDENTITY], 'resources[0]: secrets. is masked'],
  [[['secrets', 'secrets.'], IDENTITY], 'multiple times'],
  [[['secrets'], { identity: { keys: [] } }], 'identity.keys: unknown field'],
  [[['secrets'], { kms: { apiVersion: 'v2', name: 'a', endpoint: 'unix:///x', timeout: '0s' } }], 'kms.timeout'],
])('the start is refused for %j', async (rule, why) => {
  await expect(serverOn(encryptedBy(rule))).rejects.toThrow(why);
});

test('a plugin that stays unhealthy ends the start', async () => {
  const kms = Object.assign(await kmsPlugin(), { health: 'sealed' });
  await expect(serverOn({ ...encryptedBy([['secrets'], { kms: kms.settings }]), patienceMs: 0 })).rejects.toThrow(
    'KMS provider vault: got unexpected healthz status: sealed',
  );
});
