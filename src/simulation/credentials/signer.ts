// Signs the approved certificate requests of Kubernetes' own signers.
import type { CertificateSigningRequest } from '#catalog/types/certificates.v1.ts';
import { parseCertificateRequest } from '../../kind-helpers/certificate-request.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { getOwn } from '../../machinery/json/value.ts';
import { now } from '../../machinery/time.ts';
import { isTrue } from '../conditions.ts';
import { CERTIFICATE_REQUEST } from '../kinds.ts';
import type { Cluster } from '../runtime/cluster.ts';

/** Resolves to a certificate in PEM. Key usages are X.509's bits, and extended ones are OIDs. */
export type Sign = (
  request: string,
  keyUsages: number,
  extendedUsages: readonly string[],
  notAfter: Date,
) => Promise<string>;

const YEAR_SECONDS = 365 * 86_400;
const KEY_USAGES: Readonly<Record<string, number>> = { 'digital signature': 1, 'key encipherment': 4 };
const PURPOSES = { 'server auth': '1.3.6.1.5.5.7.3.1', 'client auth': '1.3.6.1.5.5.7.3.2' };

const SIGNERS: Readonly<Record<string, { purpose: keyof typeof PURPOSES; isForNodes?: boolean }>> = {
  'kubernetes.io/kube-apiserver-client': { purpose: 'client auth' },
  'kubernetes.io/kube-apiserver-client-kubelet': { purpose: 'client auth', isForNodes: true },
  'kubernetes.io/kubelet-serving': { purpose: 'server auth', isForNodes: true },
};

function check(
  { spec: { request, usages = [] } }: CertificateSigningRequest,
  { purpose, isForNodes }: (typeof SIGNERS)[string],
): void {
  const other = usages.find((usage) => usage !== purpose && !getOwn(KEY_USAGES, usage));
  if (other) throw new Error(`invalid usage for ${purpose.replace(' auth', '')} certificate: ${other}`);
  if (!usages.includes(purpose))
    throw new Error(`missing required usage for ${purpose.replace(' auth', '')} certificate: ${purpose}`);
  if (!isForNodes) return;
  const { organizations, commonName } = parseCertificateRequest(request).subject;
  if (organizations.join() !== 'system:nodes') throw new Error('subject organization is not system:nodes');
  if (!commonName.startsWith('system:node:')) throw new Error('subject common name does not begin with system:node:');
}

export function signCertificates(cluster: Cluster, sign: Sign): void {
  const { writer } = cluster.actor('certificate-controller');
  cluster.loopOver(CERTIFICATE_REQUEST, async (request) => {
    const { spec, status } = request;
    const signer = getOwn(SIGNERS, spec.signerName);
    if (
      !signer ||
      status.certificate ||
      !isTrue(status, 'Approved') ||
      isTrue(status, 'Denied') ||
      isTrue(status, 'Failed')
    )
      return;
    const next = { ...status };
    try {
      check(request, signer);
      const keyUsages = (spec.usages ?? []).reduce((bits, usage) => bits | (getOwn(KEY_USAGES, usage) ?? 0), 0);
      const notAfter = new Date(Date.now() + Math.min(spec.expirationSeconds ?? YEAR_SECONDS, YEAR_SECONDS) * 1000);
      next.certificate = btoa(await sign(atob(spec.request ?? ''), keyUsages, [PURPOSES[signer.purpose]], notAfter));
    } catch (error) {
      const failure = { type: 'Failed', status: 'True', reason: 'SignerValidationFailure', message: messageOf(error) };
      next.conditions = [
        ...(status.conditions ?? []),
        { ...failure, lastUpdateTime: now(), lastTransitionTime: now() },
      ];
    }
    await writer.setStatus(CERTIFICATE_REQUEST, request, next);
  });
}
