import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import {
  AdmissionregistrationV1Api,
  CoreV1Api,
  CustomObjectsApi,
  KubeConfig,
  RbacAuthorizationV1Api,
} from '@kubernetes/client-node';
import { start } from 'keelson';
import { afterAll, afterEach, expect, test } from 'vitest';
import { DATABASES } from '../src/database.ts';
import { startOperator } from '../src/operator.ts';
import { createWebhook, webhookConfiguration } from '../src/webhook.ts';

function load(kubeconfig: string): KubeConfig {
  const config = new KubeConfig();
  config.loadFromString(kubeconfig);
  return config;
}

const namespace = 'shop';
const OPERATOR = { serviceAccount: 'shop/operator' };

const server = await start({ manifests: ['config/crd', 'config/rbac'] });
const admin = load(server.kubeconfig);
const [core, custom] = [admin.makeApiClient(CoreV1Api), admin.makeApiClient(CustomObjectsApi)];

const tls = await server.webhookTls();
const webhook = createWebhook(tls).listen(0, '127.0.0.1');
await once(webhook, 'listening');
const body = webhookConfiguration(`https://127.0.0.1:${(webhook.address() as AddressInfo).port}`, tls.caBundle);
await admin.makeApiClient(AdmissionregistrationV1Api).createValidatingWebhookConfiguration({ body });

// The operator runs with its own rights, and goes on running from one test to the next.
const passwords = new Map<string, string>();
const operator = await startOperator({
  config: load(await server.kubeconfigFor(OPERATOR)),
  namespace,
  accounts: {
    ensure: async (user, password) => void passwords.set(user, password),
    drop: async (user) => void passwords.delete(user),
  },
  onError() {},
});

const clean = await server.snapshot();

afterEach(async () => {
  server.faults.clear();
  await server.restore(clean);
  passwords.clear();
});

afterAll(async () => {
  await operator.stop();
  await server.stop();
  webhook.close();
});

const orders = { ...DATABASES, namespace, name: 'orders' };
const createOrders = (user = 'clerk') =>
  custom.createNamespacedCustomObject({
    ...orders,
    body: { apiVersion: 'shop.example.com/v1', kind: 'Database', metadata: { name: 'orders' }, spec: { user } },
  });
const untilReady = () =>
  expect.poll(() => custom.getNamespacedCustomObject(orders)).toMatchObject({ status: { ready: true } });
const storedPasswords = async () =>
  (await core.listNamespacedSecret({ namespace })).items.map(({ data }) => atob(data?.password ?? ''));

test('a Database gets an account, whose password is in a Secret', async () => {
  await createOrders();
  await untilReady();
  expect(await storedPasswords()).toEqual([passwords.get('clerk')]);
});

test('deleting a Database drops its account, and its Secret is collected', async () => {
  await createOrders();
  await untilReady();
  await custom.deleteNamespacedCustomObject(orders);
  await expect.poll(storedPasswords).toEqual([]);
  expect(passwords.size).toBe(0);
});

test('the webhook refuses a reserved user', async () => {
  await expect(createOrders('root')).rejects.toThrow('the user root is reserved');
});

test('a refused create is tried again', async () => {
  const fault = server.faults.add({ verb: 'create', resource: 'secrets', times: 1, status: 409 });
  await createOrders();
  await untilReady();
  expect(fault.hits).toBe(1);
});

test('the password is the stored one, even if the operator never heard that it was stored', async () => {
  const fault = server.faults.add({ verb: 'create', resource: 'secrets', times: 1, stored: true, drop: true });
  await createOrders();
  await untilReady();
  expect(fault.hits).toBe(1);
  expect(await storedPasswords()).toEqual([passwords.get('clerk')]);
});

test('the operator outlives a watch that expires', async () => {
  const fault = server.faults.add({ resource: 'databases', watch: 'expire', times: 1 });
  await createOrders();
  await untilReady();
  expect(fault.hits).toBe(1);
});

test('the Role has what the operator needs, and no more', async () => {
  await createOrders();
  await untilReady();
  const role = await admin.makeApiClient(RbacAuthorizationV1Api).readNamespacedRole({ namespace, name: 'operator' });
  expect(server.requests.rulesFor(OPERATOR)).toEqual({ cluster: [], namespaces: { shop: role.rules } });
});
