// The official JavaScript client, over HTTP/1.1.
import * as k8s from '@kubernetes/client-node';
import { expect, test, vi } from 'vitest';
import { testServer } from '../support/server.ts';

const api = testServer();
const namespace = 'default';

function config() {
  const kubeConfig = new k8s.KubeConfig();
  kubeConfig.loadFromString(api.kubeconfig);
  return kubeConfig;
}

test('creates, reads, replaces, patches, lists and deletes', async () => {
  const core = config().makeApiClient(k8s.CoreV1Api);
  const name = 'settings';
  const created = await core.createNamespacedConfigMap({
    namespace,
    body: { metadata: { name, labels: { app: 'shop' } }, data: { a: '1' } },
  });
  await core.replaceNamespacedConfigMap({ namespace, name, body: { ...created, data: { a: '2' } } });
  await expect(core.replaceNamespacedConfigMap({ namespace, name, body: created })).rejects.toMatchObject({
    code: 409,
  });
  await core.patchNamespacedConfigMap({ namespace, name, body: [{ op: 'add', path: '/data/b', value: '3' }] });

  const { items } = await core.listNamespacedConfigMap({ namespace, labelSelector: 'app=shop' });
  expect(items.map(({ data }) => data)).toEqual([{ a: '2', b: '3' }]);
  await core.deleteNamespacedConfigMap({ namespace, name });
  await expect(core.readNamespacedConfigMap({ namespace, name })).rejects.toMatchObject({ code: 404 });
});

test('an informer follows changes', async () => {
  const core = config().makeApiClient(k8s.CoreV1Api);
  const informer = k8s.makeInformer(config(), `/api/v1/namespaces/${namespace}/secrets`, () =>
    core.listNamespacedSecret({ namespace }),
  );
  const seen = [];
  for (const verb of ['add', 'update', 'delete'])
    informer.on(verb, ({ metadata }) => seen.push(`${verb} ${metadata.name}`));
  await core.createNamespacedSecret({ namespace, body: { metadata: { name: 'before' } } });
  await informer.start();

  await core.createNamespacedSecret({ namespace, body: { metadata: { name: 'after' } } });
  await core.replaceNamespacedSecret({
    namespace,
    name: 'before',
    body: { metadata: { name: 'before' }, stringData: { a: '1' } },
  });
  await core.deleteNamespacedSecret({ namespace, name: 'after' });
  await vi.waitFor(() => expect(seen).toEqual(['add before', 'add after', 'update before', 'delete after']), 5000);
  await informer.stop();
});

test('finds a resource by discovery, and applies to it', async () => {
  const objects = k8s.KubernetesObjectApi.makeApiClient(config());
  const lease = {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: { name: 'leader', namespace },
    spec: { holderIdentity: 'me' },
  };
  const applied = await objects.patch(
    lease,
    undefined,
    undefined,
    'operator',
    undefined,
    k8s.PatchStrategy.ServerSideApply,
  );
  expect(applied.metadata.managedFields).toMatchObject([{ manager: 'operator', operation: 'Apply' }]);
  expect((await config().makeApiClient(k8s.VersionApi).getCode()).gitVersion).toBe('v1.34.3+keelson');
});
