import type { CertificateSigningRequest } from '#catalog/types/certificates.v1.ts';
import type { PersistentVolumeClaim } from '#catalog/types/core.v1.ts';
import type { ResourceSlice } from '#catalog/types/resource.v1.ts';
import type { AdmissionRequest } from '../../contracts/admission.ts';
import type { Environment } from '../../contracts/environment.ts';
import { NODE_LEASE_NAMESPACE } from '../../kind-helpers/node-identity.ts';
import { messageOf, qualifiedName, quote } from '../../machinery/errors/status-error.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { asJson, type KubeObject } from '../../machinery/object.ts';
import { refusal } from '../plugin.ts';
import { ownNode } from './own-node.ts';
import { ownPods } from './own-pods.ts';
import { podCertificates } from './pod-certificates.ts';
import type { Restriction } from './restriction.ts';
import { podTokens } from './tokens.ts';

const KUBELET_SIGNERS = ['kubernetes.io/kubelet-serving', 'kubernetes.io/kube-apiserver-client-kubelet'];

/** A kubelet reports on the resizing of a volume. These are the parts of a claim that it must leave alone. */
function partsBesidesResizing({ metadata, spec, status }: PersistentVolumeClaim) {
  const { resourceVersion, managedFields, ...ownMetadata } = metadata;
  const { capacity, conditions, allocatedResources, allocatedResourceStatuses, ...ownStatus } = status;
  return { metadata: asJson(ownMetadata), spec: asJson(spec), status: asJson(ownStatus) };
}

const volumeClaims: Restriction<PersistentVolumeClaim> = ({ subresource, object, old }, node) => {
  if (subresource !== 'status' || !object || !old) return 'may only update PVC status';
  const [now, before] = [partsBesidesResizing(object), partsBesidesResizing(old)];
  const changed = (['metadata', 'spec', 'status'] as const).filter((part) => !deepEqual(now[part], before[part]));
  if (changed.length === 0) return undefined;
  return `node ${quote(node)} is not allowed to update fields other than status.quantity and status.conditions: ${changed.join(', ')}`;
};

const namedAsNode =
  (what: string): Restriction<KubeObject> =>
  ({ name }, node) =>
    name === node ? undefined : `can only access ${what} with the same name as the requesting node`;

const leases: Restriction<KubeObject> = (request, node, env) =>
  request.namespace === NODE_LEASE_NAMESPACE
    ? namedAsNode('node lease')(request, node, env)
    : `can only access leases in the "${NODE_LEASE_NAMESPACE}" system namespace`;

/** An update cannot move a slice, and the authorizer has checked whose it is. */
const resourceSlices: Restriction<ResourceSlice> = ({ operation, object, old }, node) =>
  operation === 'UPDATE' || (object ?? old)?.spec.nodeName === node
    ? undefined
    : `can only ${operation.toLowerCase()} ResourceSlice with the same NodeName as the requesting node`;

const signingRequests: Restriction<CertificateSigningRequest> = async ({ operation, object }, node, env) => {
  if (env.features.has('AllowInsecureKubeletCertificateSigningRequests')) return undefined;
  if (operation !== 'CREATE' || !object || !KUBELET_SIGNERS.includes(object.spec.signerName)) return undefined;
  const { parseCertificateRequest } = await import('../../kind-helpers/certificate-request.ts');
  const own = `system:node:${node}`;
  try {
    return parseCertificateRequest(object.spec.request).subject.commonName === own
      ? undefined
      : `can only create a node CSR with CN=${own}`;
  } catch (error) {
    return `unable to parse csr: ${messageOf(error)}`;
  }
};

// Each is called only with objects of the resource that it is listed under.
const BY_RESOURCE = new Map(
  Object.entries({
    nodes: ownNode,
    persistentvolumeclaims: volumeClaims,
    pods: ownPods,
    serviceaccounts: podTokens,
    'certificatesigningrequests.certificates.k8s.io': signingRequests,
    'csinodes.storage.k8s.io': namedAsNode('CSINode'),
    'leases.coordination.k8s.io': leases,
    'podcertificaterequests.certificates.k8s.io': podCertificates,
    'resourceslices.resource.k8s.io': resourceSlices,
  }),
) as ReadonlyMap<string, Restriction<KubeObject>>;

export async function restrict(request: AdmissionRequest, node: string, env: Environment): Promise<void> {
  if (!node) throw refusal(request, `could not determine node from user ${quote(request.user.name)}`);
  const why = await BY_RESOURCE.get(qualifiedName(request.resource))?.(request, node, env);
  if (why) throw refusal(request, why);
}
