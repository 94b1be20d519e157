// Who may act in a signer's name, and what a signer may be asked for.

import type { CertificateSigningRequest } from '#catalog/types/certificates.v1.ts';
import { mayActForSigner, type SignerVerb } from '../../authz/signers.ts';
import type { AdmissionRequest } from '../../contracts/admission.ts';
import type { Authorizer } from '../../contracts/authorizer.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { on, type Plugin, refusal } from '../plugin.ts';

const GROUP = 'certificates.k8s.io';
const REQUESTS = `certificatesigningrequests.${GROUP}`;
const CLIENT_SIGNER = 'kubernetes.io/kube-apiserver-client';

async function requireSigner(
  authorizer: Authorizer,
  request: AdmissionRequest,
  verb: SignerVerb,
  signer: string,
): Promise<void> {
  if (await mayActForSigner(authorizer, request, verb, signer)) return;
  const what = verb === 'attest' ? 'attest for' : `${verb} requests with`;
  throw refusal(request, `user not permitted to ${what} signerName ${quote(signer)}`);
}

export const certificateApproval: Plugin = {
  name: 'CertificateApproval',
  steps: ({ authorizer }) => ({
    validate: [
      on<CertificateSigningRequest>(['UPDATE'], [`${REQUESTS}/approval`], (request) =>
        requireSigner(authorizer, request, 'approve', request.old?.spec.signerName ?? ''),
      ),
    ],
  }),
};

export const certificateSigning: Plugin = {
  name: 'CertificateSigning',
  steps: ({ authorizer }) => ({
    validate: [
      on<CertificateSigningRequest>(['UPDATE'], [`${REQUESTS}/status`], (request) => {
        const { object, old } = request;
        const isUnchanged =
          object.status.certificate === old?.status.certificate &&
          deepEqual(object.status.conditions ?? [], old?.status.conditions ?? []);
        return isUnchanged ? undefined : requireSigner(authorizer, request, 'sign', old?.spec.signerName ?? '');
      }),
    ],
  }),
};

type TrustBundle = KubeObject & { spec: { signerName?: string } };

/** The garbage collector changes owners and finalizers, and speaks for no signer. */
const attested = ({ metadata: { labels = {}, annotations = {} }, spec }: TrustBundle) => ({
  labels,
  annotations,
  spec,
});

export const clusterTrustBundleAttest: Plugin = {
  name: 'ClusterTrustBundleAttest',
  steps: ({ authorizer }) => ({
    validate: [
      on<TrustBundle>(['CREATE', 'UPDATE'], [`clustertrustbundles.${GROUP}`], (request) => {
        const { object, old } = request;
        if (!object.spec.signerName || (old && deepEqual(attested(object), attested(old)))) return;
        return requireSigner(authorizer, request, 'attest', object.spec.signerName);
      }),
    ],
  }),
};

/** No authorizer is asked about a member of `system:masters`, so such a certificate could never be revoked. */
export const certificateSubjectRestriction: Plugin = {
  name: 'CertificateSubjectRestriction',
  steps: () => ({
    validate: [
      on<CertificateSigningRequest>(['CREATE'], [REQUESTS], async (request) => {
        const { spec } = request.object;
        if (spec.signerName !== CLIENT_SIGNER) return;
        const { parseCertificateRequest } = await import('../../kind-helpers/certificate-request.ts');
        const groups = parseCertificateRequest(spec.request).subject.organizations;
        if (groups.includes('system:masters'))
          throw refusal(request, `use of ${CLIENT_SIGNER} signer with system:masters group is not allowed`);
      }),
    ],
  }),
};
