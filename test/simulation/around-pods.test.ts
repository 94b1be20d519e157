// Claims, endpoints, load balancers, certificates and tokens.
import { KeyObject, webcrypto, X509Certificate } from 'node:crypto';
import { Pkcs10CertificateRequestGenerator } from '@peculiar/x509';
import { expect, test } from 'vitest';
import { cluster, pathOf, pod, until, workload } from '../support/cluster.ts';
import { clientOf } from '../support/kit.ts';

const DATA = 'persistentvolumeclaims/data';
const claimSpec = (storage, more = {}) => ({
  accessModes: ['ReadWriteOnce'],
  resources: { requests: { storage } },
  ...more,
});
const claim = (more?) => ({ metadata: { name: 'data' }, spec: claimSpec('2Gi', more) });
const user = () => pod('web', { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] });
const volume = (name, storage, more = {}) => ({
  metadata: { name },
  spec: {
    accessModes: ['ReadWriteOnce'],
    capacity: { storage },
    storageClassName: 'local',
    local: { path: '/mnt' },
    ...more,
  },
});
const on = (node) => ({
  nodeAffinity: {
    required: {
      nodeSelectorTerms: [{ matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: [node] }] }],
    },
  },
});

test('a pod waits for its claim, which is provisioned, grows, and takes its volume with it', async () => {
  const c = await cluster();
  await c.create('pods', user());
  await c
    .condition('pods/web', 'PodScheduled')
    .toMatchObject({ message: '0/3 nodes are available: persistentvolumeclaim "data" not found.' });
  await c.create('persistentvolumeclaims', claim());
  await c.status('pods/web').toMatchObject({ phase: 'Running' });
  await c.patch(DATA, { spec: claimSpec('3Gi') });
  await c.status(DATA).toMatchObject({ phase: 'Bound', capacity: { storage: '3Gi' } });
  await c.remove(DATA);
  await c.remove('pods/web');
  await until(() => c.names('persistentvolumes')).toEqual([]);
});

test('a claim that waits for its pod gets the smallest volume that fits, and the pod goes to that', async () => {
  const c = await cluster();
  await c.create('storageclasses', {
    metadata: { name: 'local' },
    provisioner: 'kubernetes.io/no-provisioner',
    volumeBindingMode: 'WaitForFirstConsumer',
  });
  for (const each of [
    volume('small', '1Gi', on('node-1')),
    volume('large', '9Gi', on('node-2')),
    volume('right', '3Gi', on('node-2')),
  ])
    await c.create('persistentvolumes', each);
  await c.create('persistentvolumeclaims', claim({ storageClassName: 'local' }));
  await c.events('data').toEqual([expect.stringMatching(/^WaitForFirstConsumer/)]);
  await c.create('pods', user());
  await until(() => c.get('pods/web')).toMatchObject({ spec: { nodeName: 'node-2' }, status: { phase: 'Running' } });
  await c.remove('pods/web');
  await c.remove(DATA);
  await until(async () => (await c.list('persistentvolumes')).map(({ status }) => status.phase)).toEqual([
    'Available',
    'Released',
    'Available',
  ]);
});

test('a claim waits for its class, and an ephemeral volume gets a claim that goes with its pod', async () => {
  const c = await cluster();
  await c.create(
    'pods',
    pod('web', {
      volumes: [
        { name: 'tmp', ephemeral: { volumeClaimTemplate: { spec: claimSpec('1Gi', { storageClassName: 'fast' }) } } },
      ],
    }),
  );
  await c.events('web-tmp').toEqual(['ProvisioningFailed: storageclass.storage.k8s.io "fast" not found']);
  await c.create('storageclasses', { metadata: { name: 'fast' }, provisioner: 'csi.example.com' });
  await c.status('pods/web').toMatchObject({ phase: 'Running' });
  await c.remove('pods/web');
  await until(() => c.names('persistentvolumeclaims')).toEqual([]);
});

test("a Service's endpoints follow its pods, and a load balancer gets an address", async () => {
  const c = await cluster();
  await c.create('services', {
    metadata: { name: 'web' },
    spec: { type: 'LoadBalancer', selector: { app: 'web' }, ports: [{ port: 80, targetPort: 'http' }] },
  });
  await c.status('services/web').toMatchObject({ loadBalancer: { ingress: [{ ip: '127.97.0.1' }] } });
  await until(() => c.list('endpointslices')).toMatchObject([{ endpoints: null }]);
  const script = c.server.podScripts.add({ outcome: 'NeverReady' });
  await c.create('pods', pod('web', {}, { ports: [{ name: 'http', containerPort: 8080 }] }));
  const slices = (ready) => [
    {
      ports: [{ port: 8080 }],
      endpoints: [{ addresses: ['127.128.0.1'], conditions: { ready }, targetRef: { name: 'web' }, zone: 'zone-a' }],
    },
  ];
  await until(() => c.list('endpointslices')).toMatchObject(slices(false));
  script.remove();
  await until(() => c.list('endpointslices')).toMatchObject(slices(true));
  await until(() => c.list('endpoints')).toMatchObject([
    { subsets: [{ addresses: [{ ip: '127.128.0.1' }], ports: [{ port: 8080 }] }] },
  ]);
  await c.remove('services/web');
  await until(async () => [await c.names('endpointslices'), await c.names('endpoints')]).toEqual([[], []]);
  const own = { metadata: { name: 'own' }, subsets: [{ addresses: [{ ip: '127.0.0.1' }] }] };
  expect((await c.api.post(pathOf('endpoints'), own)).text).toContain('may not be in the loopback range');
});

test('a slice holds at most a hundred endpoints', async () => {
  const c = await cluster();
  await c.create('services', { metadata: { name: 'web' }, spec: { clusterIP: 'None', selector: { app: 'web' } } });
  await c.create('replicasets', workload('web', { replicas: 103 }));
  await until(async () => (await c.list('endpointslices')).map(({ endpoints }) => endpoints?.length).sort()).toEqual([
    100, 3,
  ]);
});

const whoIs = async (c, identity) =>
  (await clientOf(c.server.kubeconfig, identity).post('/apis/authentication.k8s.io/v1/selfsubjectreviews', {})).body
    .status.userInfo?.username;

test('an approved request gets a certificate that the server accepts, unless its signer would refuse it', async () => {
  const c = await cluster();
  const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const request = btoa(
    (await Pkcs10CertificateRequestGenerator.create({ name: 'CN=ana', keys, signingAlgorithm: algorithm })).toString(
      'pem',
    ),
  );
  for (const [name, signer] of [
    ['ana', 'kube-apiserver-client'],
    ['node', 'kube-apiserver-client-kubelet'],
    ['unapproved', 'kube-apiserver-client'],
  ]) {
    await c.create('certificatesigningrequests', {
      metadata: { name },
      spec: { request, signerName: `kubernetes.io/${signer}`, usages: ['client auth'], expirationSeconds: 600 },
    });
    if (name !== 'unapproved')
      await c.patch(`certificatesigningrequests/${name}/approval`, {
        status: { conditions: [{ type: 'Approved', status: 'True' }] },
      });
  }
  await c.status('certificatesigningrequests/ana').toHaveProperty('certificate');
  const certificate = atob((await c.get('certificatesigningrequests/ana')).status.certificate);
  expect(Date.parse(new X509Certificate(certificate).validTo)).toBeLessThanOrEqual(Date.now() + 600_000);
  expect(
    await whoIs(c, { certificate, key: KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }) }),
  ).toBe('ana');
  await c
    .condition('certificatesigningrequests/node', 'Failed')
    .toMatchObject({ message: 'subject organization is not system:nodes' });
  expect((await c.get('certificatesigningrequests/unapproved')).status).toEqual({});
});

test('a token Secret gets a token that works, and goes with its account', async () => {
  const c = await cluster();
  await c.create('serviceaccounts', { metadata: { name: 'robot' } });
  await c.create('secrets', {
    metadata: { name: 'token', annotations: { 'kubernetes.io/service-account.name': 'robot' } },
    type: 'kubernetes.io/service-account-token',
  });
  await until(async () => Object.keys((await c.get('secrets/token')).data ?? {})).toEqual([
    'ca.crt',
    'namespace',
    'token',
  ]);
  expect(await whoIs(c, { token: atob((await c.get('secrets/token')).data.token) })).toBe(
    'system:serviceaccount:default:robot',
  );
  await c.remove('serviceaccounts/robot');
  await until(() => c.names('secrets')).toEqual([]);
});
