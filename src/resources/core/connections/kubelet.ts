import type { Node } from '#catalog/types/core.v1.ts';
import type { Destination } from '../../../contracts/destination.ts';
import type { Environment } from '../../../contracts/environment.ts';
import { simulatedKubelets } from '../../../contracts/simulated-kubelets.ts';
import { badRequest, notFound, unclassified } from '../../../machinery/errors/status-error.ts';
import { hostToDial } from '../../../machinery/ip.ts';

export function kubeletOf(nodeName: string, env: Environment): Destination {
  const { views, kubelets } = env;
  if (simulatedKubelets(env)?.hasNode(nodeName))
    throw badRequest(`node ${nodeName} is simulated, and runs no containers`);
  const node = views.of<Node>('v1', 'nodes').get(nodeName);
  if (!node) throw notFound({ group: '', name: 'nodes' }, nodeName);
  const { addresses = [], daemonEndpoints } = node.status;
  const [preferred] = kubelets.addressTypes.flatMap((type) => addresses.filter((each) => each.type === type));
  if (!preferred) {
    const known = addresses.map(({ type, address }) => `{${type} ${address}}`).join(' ');
    throw unclassified(`no preferred addresses found; known addresses: [${known}]`);
  }
  const port = daemonEndpoints.kubeletEndpoint.Port;
  return { host: hostToDial(preferred.address), port: port > 0 ? port : kubelets.defaultPort, tls: kubelets.tls };
}
