// `data` and `backup` were written by release 0.1.0, and `objects.json` is what it served from them. They are never
// made again: every later release must read them as they are. Most default objects were deleted, to keep them small.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { silentLogger } from '../../../src/observability/log.ts';
import { restoreBackup } from '../../../src/storage/backup/restore-backup.ts';
import { EmbeddedBackend } from '../../../src/storage/embedded/embedded-backend.ts';
import { LocalStore } from '../../../src/storage/local-store.ts';
import { serverOn } from '../../support/etcd.ts';
import { encryptionConfig, keyFor } from '../../support/kms-plugin.ts';
import { scratchFolder } from '../../support/server.ts';

const OBJECTS = JSON.parse(readFileSync(join(import.meta.dirname, 'objects.json'), 'utf8'));
const OBJECT_COUNT = 18;
const DEFAULT = '/api/v1/namespaces/default';
const encryption = { configuration: { text: encryptionConfig([['secrets'], keyFor('aesgcm')]) } };

const SOURCES = {
  data: (dataDir) => cpSync(join(import.meta.dirname, 'data'), dataDir, { recursive: true }),
  backup: (dataDir) => restoreBackup(join(import.meta.dirname, 'backup'), dataDir, { checking() {}, restoring() {} }),
};

async function folderFrom(source) {
  const dataDir = scratchFolder();
  await SOURCES[source](dataDir);
  return dataDir;
}

describe.each(Object.keys(SOURCES))('%s', (source) => {
  test('every object is there, the Event with its expiry and the Secret encrypted', async () => {
    const backend = await EmbeddedBackend.open(await folderFrom(source));
    const store = await LocalStore.open({ backend, log: silentLogger });
    const [event, secret] = [
      store.collection('events').get('default/web.1'),
      store.collection('secrets').get('default/word'),
    ];
    const stored = await backend.read('secrets', secret.key, secret.revision);
    await store.close();
    expect([...store.collections()].reduce((sum, { size }) => sum + size, 0)).toBe(OBJECT_COUNT);
    expect(new Date(event.expiresAt).getUTCFullYear()).toBe(2126);
    expect(String(stored)).toMatch(/^k8s:enc:aesgcm:v1:k:/);
  });

  test('the objects are served as they were, and still hold what they had claimed', async () => {
    const api = await serverOn({ dataDir: await folderFrom(source), encryption });
    for (const [path, object] of Object.entries(OBJECTS)) expect(await api.must.get(path)).toMatchObject(object);

    const refusalOf = async (spec) =>
      (await api.post(`${DEFAULT}/services`, { metadata: { name: 'rival' }, spec })).text;
    expect(await refusalOf({ clusterIP: '127.96.0.80', ports: [{ port: 80 }] })).toContain('already allocated');
    expect(await refusalOf({ type: 'NodePort', ports: [{ port: 80, nodePort: 30080 }] })).toContain(
      'already allocated',
    );
    const scaled = { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web' }, spec: { replicas: 3 } };
    const conflict = await api.patch(
      '/apis/apps/v1/namespaces/default/deployments/web?fieldManager=rival',
      scaled,
      'apply',
    );
    expect(conflict.body.message).toContain('conflict with "deployer"');
  });
});

test('a watch resumes in the history of the folder', async () => {
  const api = await serverOn({ dataDir: await folderFrom('data'), encryption });
  const { resourceVersion } = OBJECTS[`${DEFAULT}/configmaps/kept`].metadata;
  const events = await (await api.watch(`${DEFAULT}/configmaps?resourceVersion=${resourceVersion}`)).take(2);
  expect(events.map(({ type, object }) => `${type} ${object.metadata.name}`)).toEqual(['ADDED gone', 'DELETED gone']);
});
