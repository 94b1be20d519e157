// A Lease in kube-system for each server, by which others can tell how many there are.
import { createHash, randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { Lease } from '#catalog/types/coordination.v1.ts';
import type { Environment } from '../contracts/environment.ts';
import { hasReason } from '../machinery/errors/status-error.ts';
import { formatMicroTime } from '../machinery/time.ts';
import { labelValue } from '../machinery/validation/formats.ts';
import type { ControllerContext } from './controller.ts';
import { ensure, keepReconciled } from './keep-reconciled.ts';

const [VERSION, NAMESPACE] = ['coordination.k8s.io/v1', 'kube-system'];
const [LABEL, COMPONENT] = ['apiserver.kubernetes.io/identity', 'kube-apiserver'];
const LEASE_SECONDS = 3600;
const BASE32 = 'abcdefghijklmnopqrstuvwxyz234567';

/** The name that kube-apiserver has on this machine, so that a swap leaves no second Lease. */
export function identityOf(host: string): string {
  const hash = createHash('sha256');
  for (const part of [host, COMPONENT].map((text) => Buffer.from(text)))
    hash.update(Uint8Array.of(part.length >> 8, part.length & 0xff)).update(part);
  // 128 bits and two of padding are 26 digits.
  const digits = (BigInt(`0x${hash.digest('hex').slice(0, 32)}`) << 2n).toString(32).padStart(26, '0');
  return `apiserver-${digits.replace(/./g, (digit) => BASE32.charAt(Number.parseInt(digit, 32)))}`;
}

export async function keepIdentityLease(env: Environment, context: ControllerContext): Promise<void> {
  if (!env.features.has('APIServerIdentity')) return;
  const host = hostname();
  const name = identityOf(host);
  const labels = { [LABEL]: COMPONENT, ...(labelValue(host).length === 0 && { 'kubernetes.io/hostname': host }) };
  const holder = { holderIdentity: `${name}_${randomUUID()}`, leaseDurationSeconds: LEASE_SECONDS };
  await keepReconciled("renew the server's Lease", context, async () => {
    const now = Date.now();
    const spec = { ...holder, renewTime: formatMicroTime(Math.floor(now / 1000), (now % 1000) * 1000) };
    await ensure<Lease>(env, VERSION, 'leases', { metadata: { name, namespace: NAMESPACE, labels }, spec });
  });
}

const hasExpired = ({ spec: { renewTime, leaseDurationSeconds = 0 } }: Lease): boolean =>
  !renewTime || Date.parse(renewTime) + leaseDurationSeconds * 1000 < Date.now();

export async function collectIdentityLeases(
  { views, client, features }: Environment,
  context: ControllerContext,
): Promise<void> {
  async function round(): Promise<void> {
    for (const lease of views.of<Lease>(VERSION, 'leases').list(NAMESPACE)) {
      const { name = '', labels, resourceVersion } = lease.metadata;
      if (labels?.[LABEL] !== COMPONENT || !hasExpired(lease)) continue;
      await client
        .delete(VERSION, 'leases', name, NAMESPACE, { preconditions: { resourceVersion } })
        .catch((error: unknown) => {
          if (!hasReason(error, 'NotFound')) throw error;
        });
    }
  }
  if (features.has('APIServerIdentity'))
    await keepReconciled('delete the Leases of servers that are gone', context, round, 600_000);
}
