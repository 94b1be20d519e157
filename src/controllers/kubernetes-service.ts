// The Service by which pods find the API server. It has the first address of the primary range.
import type { Service, ServiceSpec } from '#catalog/types/core.v1.ts';
import type { Environment } from '../contracts/environment.ts';
import { firstAddressOf } from '../machinery/ip.ts';
import { deepEqual } from '../machinery/json/value.ts';
import type { ControllerContext } from './controller.ts';
import { keepReconciled, tryTo, withoutRaces } from './keep-reconciled.ts';

const WHAT = 'keep the Service "kubernetes"';

const find = ({ views }: Environment): Service | undefined =>
  views.of<Service>('v1', 'services').get('kubernetes', 'default');

const exposure = ({ settings: { ownNodePort } }: Environment, { securePort }: ControllerContext): ServiceSpec => ({
  type: ownNodePort ? 'NodePort' : 'ClusterIP',
  ports: [{ name: 'https', protocol: 'TCP', port: 443, targetPort: securePort(), nodePort: ownNodePort }],
});

async function createIfMissing(env: Environment, context: ControllerContext): Promise<void> {
  if (find(env)) return;
  const clusterIP = firstAddressOf(env.settings.serviceIpRanges[0]);
  try {
    await env.client.create<Service>('v1', 'services', {
      metadata: {
        name: 'kubernetes',
        namespace: 'default',
        labels: { component: 'apiserver', provider: 'kubernetes' },
      },
      spec: { ...exposure(env, context), clusterIP, ipFamilyPolicy: 'SingleStack' },
    });
  } catch (error) {
    // Its address is found to be taken before its name is, when another server was quicker.
    if (!find(env)) throw error;
  }
}

export const keepKubernetesService = (env: Environment, context: ControllerContext): Promise<void> =>
  keepReconciled(WHAT, context, () => createIfMissing(env, context));

/** Only once, so that servers on different ports do not take turns to change it. */
export async function pointKubernetesServiceHere(env: Environment, context: ControllerContext): Promise<void> {
  async function point(): Promise<void> {
    const service = find(env);
    const spec = { ...service?.spec, ...exposure(env, context) };
    if (service && !deepEqual(service.spec, spec)) await env.client.update('v1', 'services', { ...service, spec });
  }
  await tryTo(WHAT, context, withoutRaces(point));
}
