// The gates that only 1.28 can close.
import { describe, expect, test } from 'vitest';
import { fileWith } from '../support/configured.ts';
import { DEFINITIONS, definitionOf } from '../support/definition.ts';
import { startTestServer, testServer } from '../support/server.ts';

const firstPage = (api) => api.must.get('/api/v1/namespaces?limit=1');
const tryVolume = (api, mode) =>
  api.post('/api/v1/persistentvolumes?dryRun=All', {
    metadata: { name: 'a' },
    spec: {
      accessModes: [mode],
      capacity: { storage: '1Gi' },
      csi: { driver: 'a.test', volumeHandle: 'a', nodeExpandSecretRef: { name: 'a', namespace: 'a' } },
    },
  });
const RULES = 'x-kubernetes-validations';

/** What is asked, and the answers with the gate closed and open. */
const CASES = {
  CSINodeExpandSecret: [
    async (api) => 'nodeExpandSecretRef' in (await tryVolume(api, 'ReadWriteOnce')).body.spec.csi,
    false,
    true,
  ],
  ReadWriteOncePod: [async (api) => (await tryVolume(api, 'ReadWriteOncePod')).status, 422, 201],
  APIListChunking: [async (api) => (await firstPage(api)).items.length, 4, 1],
  RemainingItemCount: [async (api) => (await firstPage(api)).metadata.remainingItemCount, undefined, 3],
  APIPriorityAndFairness: [
    async (api) => 'x-kubernetes-pf-flowschema-uid' in (await api.get('/api')).headers,
    false,
    true,
  ],
  CustomResourceValidationExpressions: [
    async (api) => {
      const { spec } = await api.must.post(
        DEFINITIONS,
        definitionOf('Hat', { schema: { [RULES]: [{ rule: 'false' }] } }),
      );
      return RULES in spec.versions[0].schema.openAPIV3Schema;
    },
    false,
    true,
  ],
};

const closing = (gate) => (options) => ({ ...options, release: '1.28', gates: new Map([[gate, false]]) });
const open = testServer({ change: (options) => ({ ...options, release: '1.28' }) });

describe.each(Object.entries(CASES))('%s', (gate, [ask, ...answers]) => {
  const closed = testServer({ change: closing(gate) });

  test('changes an answer', async () => {
    expect([await ask(closed), await ask(open)]).toEqual(answers);
  });
});

test('without KMSv2 no plugin can be configured', async () => {
  const providers = [{ kms: { apiVersion: 'v2', name: 'a', endpoint: `unix://${fileWith('')}` } }];
  const configuration = {
    apiVersion: 'apiserver.config.k8s.io/v1',
    kind: 'EncryptionConfiguration',
    resources: [{ resources: ['secrets'], providers }],
  };
  const encryption = { configuration: { path: fileWith(configuration) } };
  const change = (options) => closing('KMSv2')({ ...options, storage: { ...options.storage, encryption } });
  await expect(startTestServer({ change })).rejects.toThrow('needs the feature gate KMSv2');
});
