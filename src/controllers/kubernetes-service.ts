// The Service by which pods find the API server. It has the first address of the primary range.
import type { Service, ServicePort } from '#catalog/types/core.v1.ts';
import type { Environment } from '../contracts/environment.ts';
import { formatIp, parseCidr } from '../machinery/ip.ts';
import { deepEqual } from '../machinery/json/value.ts';
import type { ControllerContext } from './index.ts';
import { keepReconciled, tryTo } from './keep-reconciled.ts';

const WHAT = 'keep the Service "kubernetes"';

const find = ({ views }: Environment): Service | undefined =>
  views.of<Service>('v1', 'services').get('kubernetes', 'default');

const portsFor = ({ securePort }: ControllerContext): ServicePort[] => [
  { name: 'https', protocol: 'TCP', port: 443, targetPort: securePort() },
];

async function createIfMissing(env: Environment, context: ControllerContext): Promise<void> {
  const network = parseCidr(env.settings.serviceIpRanges[0])?.network;
  if (!network || find(env)) return;
  await env.client.create<Service>('v1', 'services', {
    metadata: { name: 'kubernetes', namespace: 'default', labels: { component: 'apiserver', provider: 'kubernetes' } },
    spec: {
      ports: portsFor(context),
      clusterIP: formatIp({ ...network, value: network.value + 1n }),
      ipFamilyPolicy: 'SingleStack',
    },
  });
}

export const keepKubernetesService = (env: Environment, context: ControllerContext): Promise<void> =>
  keepReconciled(WHAT, context, () => createIfMissing(env, context));

/** Only once, so that servers on different ports do not take turns to change it. */
export async function pointKubernetesServiceHere(env: Environment, context: ControllerContext): Promise<void> {
  const service = find(env);
  const spec = { ...service?.spec, type: 'ClusterIP', ports: portsFor(context) };
  if (service && !deepEqual(service.spec, spec)) {
    await tryTo(WHAT, context, env.client.update('v1', 'services', { ...service, spec }));
  }
}
