import type { Environment } from '../contracts/environment.ts';
import type { ControllerContext } from './controller.ts';
import { keepReconciled } from './keep-reconciled.ts';

const SYSTEM_NAMESPACES = ['kube-system', 'kube-public', 'kube-node-lease', 'default'];

export const keepSystemNamespaces = ({ views, client }: Environment, context: ControllerContext): Promise<void> =>
  keepReconciled('create the system namespaces', context, async () => {
    const missing = SYSTEM_NAMESPACES.filter((name) => !views.of('v1', 'namespaces').has(name));
    await Promise.all(missing.map((name) => client.create('v1', 'namespaces', { metadata: { name } })));
  });
