import type { Environment } from '../contracts/environment.ts';

const SYSTEM_NAMESPACES = ['kube-system', 'kube-public', 'kube-node-lease', 'default'];

export async function createSystemNamespaces({ views, client }: Environment): Promise<void> {
  const missing = SYSTEM_NAMESPACES.filter((name) => !views.of('v1', 'namespaces').has(name));
  await Promise.all(missing.map((name) => client.create('v1', 'namespaces', { metadata: { name } })));
}
