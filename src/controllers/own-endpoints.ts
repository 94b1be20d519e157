// Each server keeps a lease in the store, and writes the addresses of all the leases into the kubernetes Endpoints.
import type { Endpoints } from '#catalog/types/core.v1.ts';
import type { EndpointSlice } from '#catalog/types/discovery.v1.ts';
import type { Environment } from '../contracts/environment.ts';
import type { View } from '../contracts/views.ts';
import type { ControllerContext } from './controller.ts';
import { ensure, keepReconciled, tryTo, withoutRaces } from './keep-reconciled.ts';

const WHAT = 'keep the Endpoints "kubernetes"';
/** kube-apiserver's, which shares these leases. They are renewed every ten seconds. */
const LEASE_MS = 15_000;
const OWN = { name: 'kubernetes', namespace: 'default' };

const leasesOf = ({ views }: Environment): View<Endpoints> => views.hidden('masterleases', 'v1', 'Endpoints');

/** No pod can reach a server on loopback, and Endpoints may not name one. */
const isPublished = ({ settings }: Environment, { address }: ControllerContext): boolean =>
  settings.keepsOwnEndpoints && !/^(?:127\.|::1$)/.test(address);

/** Only a server's first round sets the port, so that servers on different ports do not take turns to change it. */
async function publish(env: Environment, context: ControllerContext, setsPort: boolean): Promise<void> {
  const ips = leasesOf(env).keys();
  const stored = env.views.of<Endpoints>('v1', 'endpoints').get(OWN.name, OWN.namespace);
  const port = (setsPort ? undefined : stored?.subsets?.[0]?.ports?.[0]?.port) ?? context.securePort();
  const ports = [{ name: 'https', port, protocol: 'TCP' }];
  await Promise.all([
    ensure<Endpoints>(env, 'v1', 'endpoints', {
      metadata: { ...OWN, labels: { 'endpointslice.kubernetes.io/skip-mirror': 'true' } },
      subsets: ips.length > 0 ? [{ addresses: ips.map((ip) => ({ ip })), ports }] : undefined,
    }),
    ensure<EndpointSlice>(env, 'discovery.k8s.io/v1', 'endpointslices', {
      metadata: { ...OWN, labels: { 'kubernetes.io/service-name': OWN.name } },
      addressType: context.address.includes(':') ? 'IPv6' : 'IPv4',
      endpoints: ips.length > 0 ? ips.map((ip) => ({ addresses: [ip], conditions: { ready: true } })) : null,
      ports: ips.length > 0 ? ports : null,
    }),
  ]);
}

export async function keepOwnEndpoints(env: Environment, context: ControllerContext): Promise<void> {
  if (!isPublished(env, context)) return;
  const { address, leaving } = context;
  let isFirst = true;
  await keepReconciled(WHAT, { ...context, signal: leaving }, async () => {
    const lease = { metadata: {}, subsets: [{ addresses: [{ ip: address }] }] };
    await env.client.transact((transaction) => {
      if (!leaving.aborted) transaction.put(leasesOf(env), lease, { key: address, ttlMs: LEASE_MS });
    });
    await publish(env, context, isFirst);
    isFirst = false;
  });
}

export async function leaveOwnEndpoints(env: Environment, context: ControllerContext): Promise<void> {
  if (!isPublished(env, context)) return;
  const leave = async (): Promise<void> => {
    await env.client.transact((transaction) => transaction.delete(leasesOf(env), context.address));
    await publish(env, context, false);
  };
  await tryTo(WHAT, context, withoutRaces(leave));
}
