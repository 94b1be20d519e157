import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fileWith, peerWith, serverWith } from '../support/configured.ts';
import { scratchFolder } from '../support/server.ts';

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';
const TRUNCATED = 'audit.k8s.io/truncated';

async function start(flags) {
  const [log, hook] = [join(scratchFolder(), 'audit.log'), await peerWith(() => ({}))];
  const rules = [
    {
      level: 'RequestResponse',
      namespaces: ['default'],
      resources: [{ resources: ['configmaps'] }],
      verbs: ['create'],
    },
  ];
  const api = await serverWith({
    'audit-policy-file': fileWith({
      apiVersion: 'audit.k8s.io/v1',
      kind: 'Policy',
      omitStages: ['RequestReceived'],
      rules,
    }),
    'audit-log-path': log,
    'audit-webhook-config-file': hook.kubeconfig(),
    ...flags,
  });
  async function finish() {
    await api.stop();
    const lines = readFileSync(log, 'utf8').split('\n').filter(Boolean);
    return { logged: lines.map((line) => JSON.parse(line)), batches: hook.received.map(({ body }) => body.items) };
  }
  const create = (name, a, query = '') => api.must.post(CONFIG_MAPS + query, { metadata: { name }, data: { a } });
  return { create, finish };
}

const outline = ({ objectRef, requestObject, responseObject, annotations }) => [
  objectRef.name,
  Boolean(requestObject),
  Boolean(responseObject),
  annotations[TRUNCATED],
];

test('an event of too many bytes loses its bodies, for that backend alone', async () => {
  const { create, finish } = await start({ 'audit-log-truncate-enabled': true });
  await create('small', 'a'.repeat(30_000));
  await create('large', 'é'.repeat(30_000));
  const { logged, batches } = await finish();
  expect(logged.map(outline)).toEqual([
    ['small', true, true, undefined],
    ['large', false, false, 'true'],
  ]);
  expect(logged[1]).toMatchObject({
    level: 'RequestResponse',
    annotations: { 'authorization.k8s.io/decision': 'allow' },
  });
  expect(batches.flat().map(({ requestObject }) => requestObject.data.a.length)).toEqual([30_000, 30_000]);
});

test('an event that is still too large is dropped, and a batch that is too large is split', async () => {
  const { create, finish } = await start({
    'audit-webhook-truncate-enabled': true,
    'audit-webhook-truncate-max-event-size': 15_000,
    'audit-webhook-truncate-max-batch-size': 28_000,
  });
  await create('dropped', '', `?padding=${'a'.repeat(15_000)}`);
  for (const name of ['a', 'b', 'c']) await create(name, 'a'.repeat(5000));
  const { logged, batches } = await finish();
  expect(logged).toHaveLength(4);
  expect(batches.map((batch) => batch.map(({ objectRef }) => objectRef.name))).toEqual([['a', 'b'], ['c']]);
});

test.each([0, 10 * 2 ** 20 + 1])('a limit of %i bytes for events stops the start', async (bytes) => {
  const flags = { 'audit-log-truncate-enabled': true, 'audit-log-truncate-max-event-size': bytes };
  await expect(start(flags)).rejects.toThrow('--audit-log-truncate-max-event-size must be positive, and at most');
});
