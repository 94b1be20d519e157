import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fileWith, peerWith, serverWith } from '../support/configured.ts';
import { scratchFolder } from '../support/server.ts';

const PODS = '/api/v1/namespaces/default/pods';
const REVIEW = { kind: 'ImageReview', apiVersion: 'imagepolicy.k8s.io/v1alpha1' };
const pod = (name, image, more = {}) => ({ metadata: { name }, spec: { containers: [{ name: 'a', image }], ...more } });
const inPlace = (configuration) => ({
  apiVersion: 'apiserver.config.k8s.io/v1',
  kind: 'AdmissionConfiguration',
  plugins: [{ name: 'ImagePolicyWebhook', configuration }],
});

/** The webhook goes by the first image. */
async function start(settings = {}, fileOf = inPlace) {
  const statuses = {
    good: { allowed: true, auditAnnotations: { scanned: 'yes' } },
    bad: { allowed: false, reason: 'it is not signed' },
    silent: {},
  };
  const hook = await peerWith(({ spec: { containers } }) => {
    const status = statuses[containers[0].image];
    return status ? { ...REVIEW, status } : Number(containers[0].image);
  });
  const imagePolicy = { kubeConfigFile: hook.kubeconfig(), retryBackoff: 1, ...settings };
  const log = join(scratchFolder(), 'audit.log');
  const rules = [{ level: 'Metadata', verbs: ['create'], resources: [{ resources: ['pods'] }] }];
  const api = await serverWith({
    'enable-admission-plugins': 'ImagePolicyWebhook',
    'disable-admission-plugins': 'ServiceAccount',
    'admission-control-config-file': fileWith(fileOf({ imagePolicy })),
    'audit-policy-file': fileWith({
      apiVersion: 'audit.k8s.io/v1',
      kind: 'Policy',
      omitStages: ['RequestReceived'],
      rules,
    }),
    'audit-log-path': log,
  });
  async function annotations() {
    await api.stop();
    return JSON.parse(readFileSync(log, 'utf8').split('\n')[0]).annotations;
  }
  return { api, hook, annotations };
}

test('the webhook gets the images, and the annotations that are meant for it', async () => {
  const { api, hook, annotations } = await start();
  const meant = { 'a.image-policy.k8s.io/ticket': '1' };
  const { spec } = pod('a', 'good', { initContainers: [{ name: 'b', image: 'first' }] });
  await api.must.post(PODS, { metadata: { name: 'a', annotations: { ...meant, other: 'a' } }, spec });
  expect(hook.received.map(({ body }) => body)).toEqual([
    {
      ...REVIEW,
      metadata: {},
      spec: { containers: [{ image: 'good' }, { image: 'first' }], annotations: meant, namespace: 'default' },
      status: { allowed: false },
    },
  ]);
  expect(hook.received[0].headers.authorization).toBe('Bearer from-keelson');
  expect(await annotations()).toMatchObject({ 'imagepolicywebhook.image-policy.k8s.io/scanned': 'yes' });
});

test('an image is refused however it gets into a pod', async () => {
  const { api } = await start();
  await api.must.post(PODS, pod('a', 'good'));
  const answers = [
    await api.post(PODS, pod('b', 'silent')),
    await api.post(PODS, pod('b', 'bad')),
    await api.patch(`${PODS}/a`, pod('a', 'bad')),
    await api.patch(`${PODS}/a/ephemeralcontainers`, { spec: { ephemeralContainers: [{ name: 'e', image: 'bad' }] } }),
  ];
  const denied = 'is forbidden: image policy webhook backend denied one or more images: it is not signed';
  expect(answers.map(({ status, body }) => `${status} ${body.message}`)).toEqual([
    '403 pods "b" is forbidden: one or more images rejected by webhook backend',
    `403 pods "b" ${denied}`,
    `403 pods "a" ${denied}`,
    `403 pods "a" ${denied}`,
  ]);
});

test.each([
  [{}, ['good', 'bad']],
  [{ allowTTL: -1 }, ['good', 'good', 'bad']],
  [{ denyTTL: -1 }, ['good', 'bad', 'bad']],
])('with %j it is asked about %j', async (settings, asked) => {
  const { api, hook } = await start(settings);
  for (const image of ['good', 'good', 'bad', 'bad']) await api.post(`${PODS}?dryRun=All`, pod('a', image));
  expect(hook.received.map(({ body }) => body.spec.containers[0].image)).toEqual(asked);
});

test.each([
  ['404', 1, 'the server could not find the requested resource'],
  ['500', 5, 'an error on the server ("500") has prevented the request from succeeding'],
])('after the status %s and %i calls the pod is refused', async (image, calls, message) => {
  const { api, hook } = await start();
  expect((await api.post(PODS, pod('a', image))).body.message).toBe(`pods "a" is forbidden: ${message}`);
  expect(hook.received).toHaveLength(calls);
});

test('defaultAllow lets a pod past a failure, and not past a refusal', async () => {
  const { api, annotations } = await start({ defaultAllow: true });
  expect((await api.must.post(PODS, pod('a', '404'))).metadata.annotations).toBeUndefined();
  expect((await api.post(PODS, pod('b', 'bad'))).status).toBe(403);
  expect(await annotations()).toMatchObject({ 'imagepolicywebhook.image-policy.k8s.io/failed-open': 'true' });
});

test('the file can be its settings alone', async () => {
  const { api } = await start({}, (settings) => settings);
  expect((await api.post(PODS, pod('a', 'bad'))).status).toBe(403);
});

test.each([
  [{ allowTTL: 1801 }, 'allowTTL: must be a whole number'],
  [{ denyTTL: '30s' }, 'denyTTL: must be a whole number'],
  [{ retryBackoff: -2 }, 'retryBackoff: must be a whole number'],
  [{ kubeConfigFile: '' }, 'kubeConfigFile: is required'],
])('%j stops the start', (settings, message) => expect(start(settings)).rejects.toThrow(message));
