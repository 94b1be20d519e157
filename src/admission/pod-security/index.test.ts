import { expect, test } from 'vitest';
import { testServer } from '../../../test/support/server.ts';
import { Catalog } from '../../releases/catalog.ts';
import { pod } from '../../resources/core/pods/fixtures.ts';
import { podSecurity } from './index.ts';

const api = testServer();
const labelled = (labels) => ({
  labels: Object.fromEntries(
    Object.entries(labels).map(([key, value]) => [`pod-security.kubernetes.io/${key}`, value]),
  ),
});
const secured = (securityContext) => ({ containers: [{ name: 'c', image: 'i', securityContext }] });

async function namespaceWith(labels) {
  const { metadata } = await api.must.post('/api/v1/namespaces', {
    metadata: { generateName: 'n-', ...labelled(labels) },
  });
  const path = `/api/v1/namespaces/${metadata.name}`;
  await api.must.post(`${path}/serviceaccounts`, { metadata: { name: 'default' } });
  return path;
}

test.each([
  [{ hostPID: true }, 'host namespaces (hostPID=true)'],
  [{ volumes: [{ name: 'v', hostPath: { path: '/' } }] }, 'hostPath volumes (volume "v")'],
  [secured({ privileged: true }), 'privileged (container "c" must not set securityContext.privileged=true)'],
  [secured({ capabilities: { add: ['KILL', 'SYS_ADMIN'] } }), 'must not include "SYS_ADMIN" in'],
  [secured({ seLinuxOptions: { user: 'u' } }), 'user may not be set'],
  [{ securityContext: { seccompProfile: { type: 'Unconfined' } } }, 'seccompProfile (pod must not'],
  [{ securityContext: { sysctls: [{ name: 'kernel.sem', value: '1' }] } }, 'forbidden sysctls (kernel.sem)'],
])('baseline refuses %j', async (spec, why) => {
  const { status, body } = await api.post(`${await namespaceWith({ enforce: 'baseline' })}/pods`, pod('a', spec));
  expect([status, body.message]).toEqual([403, expect.stringContaining(why)]);
});

test('restricted asks for more with each version', async () => {
  const spec = secured({
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    seccompProfile: { type: 'RuntimeDefault' },
  });
  const statusAt = async (version) =>
    (
      await api.post(
        `${await namespaceWith({ enforce: 'restricted', 'enforce-version': version })}/pods`,
        pod('a', spec),
      )
    ).status;
  expect([await statusAt('v1.21'), await statusAt('v1.22'), await statusAt('latest')]).toEqual([201, 403, 403]);
});

test('a template is warned about, and not refused', async () => {
  const path = await namespaceWith({ enforce: 'baseline' });
  const { status, warnings } = await api.post(`${path}/podtemplates`, {
    metadata: { name: 'a' },
    template: { spec: pod('a', { hostIPC: true }).spec },
  });
  expect([status, warnings]).toEqual([
    201,
    ['would violate PodSecurity "baseline:latest": host namespaces (hostIPC=true)'],
  ]);
});

test('an older pod is reported and can be labelled, but runs nothing new', async () => {
  const path = await namespaceWith({});
  for (const name of ['a', 'b']) await api.must.post(`${path}/pods`, pod(name, { hostPID: true }));
  const { warnings } = await api.patch(path, { metadata: labelled({ enforce: 'baseline' }) });
  expect(warnings.at(-1)).toBe('a (and 1 other pod): host namespaces');
  expect((await api.patch(`${path}/pods/a`, { metadata: { labels: { a: 'b' } } })).status).toBe(200);
  const debugging = { spec: { ephemeralContainers: [{ name: 'debug', image: 'i' }] } };
  expect((await api.patch(`${path}/pods/a/ephemeralcontainers`, debugging)).status).toBe(403);
});

test('a level that does not exist is refused', async () => {
  const { causes } = await api.post('/api/v1/namespaces', { metadata: { name: 'a', ...labelled({ enforce: 'x' }) } });
  expect(causes).toEqual([expect.stringContaining('must be one of privileged, baseline, restricted')]);
});

test('the audit mode annotates, and lets the pod through', async () => {
  const views = { of: () => ({ get: () => ({ metadata: labelled({ audit: 'baseline' }) }) }) };
  const [step] = podSecurity.steps({ catalog: new Catalog(), views }).validate;
  const annotations = new Map();
  const annotate = (key, value) => annotations.set(key.replace('pod-security.kubernetes.io/', ''), value);
  await step.run({ kind: 'Pod', namespace: 'a', user: { name: 'ann' }, object: pod('a', { hostPID: true }), annotate });
  expect(Object.fromEntries(annotations)).toEqual({
    'enforce-policy': 'privileged:latest',
    'audit-violations': 'would violate PodSecurity "baseline:latest": host namespaces (hostPID=true)',
  });
});
