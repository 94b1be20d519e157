// The control plane of docs/hosted.md, as a pod on a node.
import { stepsOf } from './manual.ts';

/** A folder of the node, since the sandbox has no provisioner. */
const VOLUME = {
  apiVersion: 'v1',
  kind: 'PersistentVolume',
  metadata: { name: 'tenant' },
  spec: {
    capacity: { storage: '10Gi' },
    accessModes: ['ReadWriteOnce'],
    local: { path: '/var/lib/tenant' },
    nodeAffinity: {
      required: {
        nodeSelectorTerms: [
          { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: ['node-1'] }] },
        ],
      },
    },
  },
};

const ENV = { TENANT: 'shop', ADDRESS: '192.0.2.100', VOLUME: JSON.stringify(VOLUME) };

/** The sandbox has no load balancer, so the client goes to the pod that the Service lists as ready. */
const KUBECTL = `behind=$(kubectl --namespace shop get endpointslices --output \\
  jsonpath='{.items[0].endpoints[?(@.conditions.ready==true)].addresses[0]}:{.items[0].ports[0].port}')
kubectl --kubeconfig shop/super-admin.conf --server "https://$behind" --tls-server-name "$ADDRESS" --request-timeout 5s`;

export async function startTenant(node) {
  const sh = (script) => node.sh(script, ENV);
  await sh(`kubectl taint node node-1 node-role.kubernetes.io/control-plane-
    mkdir /var/lib/tenant
    echo "$VOLUME" | kubectl create --filename -`);
  const [, ...start] = stepsOf('hosted.md', 'Start one');
  await sh(start.join('\n'));
  return {
    /** Runs a command of kubectl in the tenant's cluster, until it succeeds. */
    kubectl: (command) => node.until(`${KUBECTL} ${command}`, ENV),
    backUp: () => sh(stepsOf('hosted.md', 'Back it up').join('\n')),
    upgrade: () => sh(start.at(-1)),
  };
}
