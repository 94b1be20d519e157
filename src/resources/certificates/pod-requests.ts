// A kubelet's request for a pod's certificate. A signer answers in its status.

import type * as V1 from '#catalog/types/certificates.v1.ts';
import type { PodCertificateRequest as Request } from '#catalog/types/certificates.v1beta1.ts';
import { mayActForSigner } from '../../authz/signers.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { nameColumn, textColumn, wide } from '../../registry/columns.ts';
import { defineForm, defineResource, type ResourceDefinition, type Rules } from '../../registry/definition.ts';
import { keepMetadata } from '../keep-metadata.ts';

const BETA = 'certificates.k8s.io/v1beta1';

function defaults({ spec }: V1.PodCertificateRequest): void {
  spec.maxExpirationSeconds ??= 24 * 60 * 60;
}

const requestStatus: Rules<Request, Request> = {
  ignored: [['metadata'], ['spec']],
  prepare: keepMetadata,
  async validate(request, check, old, write) {
    if (!check.failed)
      (await import('./pod-request-status.ts')).checkPodRequestStatus(
        request,
        check.at('status'),
        old,
        write.env.features,
      );
    if (check.failed || deepEqual(request.status, old.status)) return;
    const { signerName } = old.spec;
    if (!(await mayActForSigner(write.env.authorizer, write, 'sign', signerName)))
      check
        .at('spec.signerName')
        .forbidden(`User ${quote(write.user.name)} is not permitted to "sign" for signer ${quote(signerName)}`);
  },
};

export const podRequests: ResourceDefinition = defineResource<Request>(BETA, 'podcertificaterequests', {
  requiresVersion: true,
  defaults,
  async validate({ spec }, check, old, { env }) {
    if (!old) (await import('./pod-request-spec.ts')).checkPodRequestSpec(spec, check.at('spec'), env.features);
    else if (!deepEqual(spec, old.spec)) {
      const schema = env.catalog.type('certificates.v1beta1.PodCertificateRequestSpec');
      check.at('spec').invalid(internalForm(schema, spec), 'field is immutable');
    }
  },
  subresources: { status: requestStatus },
  fields: {
    'spec.signerName': ({ spec }) => spec.signerName,
    'spec.podName': ({ spec }) => spec.podName,
    'spec.nodeName': ({ spec }) => spec.nodeName,
  },
  columns: [
    nameColumn,
    textColumn('PodName', ({ spec }) => spec.podName),
    textColumn('ServiceAccountName', ({ spec }) => spec.serviceAccountName),
    textColumn('NodeName', ({ spec }) => spec.nodeName),
    textColumn('SignerName', ({ spec }) => spec.signerName),
    textColumn('State', ({ status }) => status.conditions?.at(-1)?.type ?? 'Pending'),
    wide(
      textColumn('UnverifiedUserAnnotations', ({ spec }) => {
        const pairs = Object.entries(spec.unverifiedUserAnnotations ?? {}).map((pair) => pair.join('='));
        return pairs.sort().join(',') || '<none>';
      }),
    ),
  ],
});

/** v1 has no fields for a bare key and its proof. A request that was made with them keeps them. */
export const podRequestsV1: ResourceDefinition = defineForm<Request, V1.PodCertificateRequest>(
  'certificates.k8s.io/v1',
  podRequests.resource,
  {
    of: podRequests,
    read: ({ spec: { pkixPublicKey, proofOfPossession, ...spec }, ...rest }) => ({ ...rest, spec }),
    write(shown, old) {
      const { pkixPublicKey = null, proofOfPossession = null } = old?.spec ?? {};
      return { ...shown, apiVersion: BETA, spec: { ...shown.spec, pkixPublicKey, proofOfPossession } };
    },
    defaults,
  },
);
