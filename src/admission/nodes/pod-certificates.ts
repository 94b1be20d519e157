// A node asks for certificates only for its own pods, and from the signers that their volumes name.
import type { PodCertificateRequest } from '#catalog/types/certificates.v1.ts';
import type { Node, Pod, ServiceAccount } from '#catalog/types/core.v1.ts';
import { accessTo } from '../../contracts/authorizer.ts';
import type { Views } from '../../contracts/views.ts';
import { isMirrorPod } from '../../kind-helpers/pod-annotations.ts';
import { quote, unclassified } from '../../machinery/errors/status-error.ts';
import type { KubeObject } from '../../machinery/object.ts';
import type { Restriction } from './restriction.ts';

function named<T extends KubeObject>(views: Views, what: string, name: string, namespace?: string): T {
  const kind = what.replace(' ', '');
  const object = views.of<T>('v1', `${kind}s`).get(name, namespace);
  if (object) return object;
  const key = quote(namespace ? `${namespace}/${name}` : name);
  throw unclassified(
    `while retrieving ${what} ${key} named in the PodCertificateRequest: ${kind} ${quote(name)} not found`,
  );
}

const mountsFrom = ({ spec: { volumes = [] } }: Pod, signer: string): boolean =>
  volumes.some(({ projected }) =>
    projected?.sources?.some(({ podCertificate }) => podCertificate?.signerName === signer),
  );

/** What a stale view of the cluster could explain is a 500, after which a kubelet tries again. */
export const podCertificates: Restriction<PodCertificateRequest> = async (
  request,
  node,
  { views, features, authorizer },
) => {
  const { operation, object, namespace, resource, user, context } = request;
  if (operation !== 'CREATE' || !object) return `unexpected operation ${operation}`;
  const { nodeName, nodeUID, podName, podUID, serviceAccountName, serviceAccountUID, signerName } = object.spec;
  const key = quote(`${namespace}/${podName}`);
  const subject = `PodCertificateRequest for pod ${key}`;

  if (nodeName !== node)
    return `PodCertificateRequest.Spec.NodeName=${quote(nodeName)}, which is not the requesting node ${quote(node)}`;
  const { uid: ofNode = '' } = named<Node>(views, 'node', node).metadata;
  if (nodeUID !== ofNode)
    throw unclassified(
      `${subject} names node UID ${quote(nodeUID)}, inconsistent with the running node (${quote(ofNode)})`,
    );

  const pod = named<Pod>(views, 'pod', podName, namespace);
  const [{ uid: ofPod = '' }, { serviceAccountName: account = '' }] = [pod.metadata, pod.spec];
  if (podUID !== ofPod)
    throw unclassified(`${subject} contains pod UID (${quote(podUID)}) which differs from running pod ${quote(ofPod)}`);
  if (pod.spec.nodeName !== node)
    return `pod ${key} is not running on node ${quote(node)} named in the PodCertificateRequest`;
  if (isMirrorPod(pod)) return `pod ${key} is a mirror pod`;

  if (serviceAccountName !== account)
    return `${subject} contains serviceAccountName (${quote(serviceAccountName)}) that differs from running pod (${quote(account)})`;
  const { uid: ofAccount = '' } = named<ServiceAccount>(views, 'service account', account, namespace).metadata;
  if (serviceAccountUID !== ofAccount)
    throw unclassified(
      `${subject} names service account UID ${quote(serviceAccountUID)}, which differs from the running service account (${quote(ofAccount)})`,
    );

  if (!features.has('PodCertificateSignerRestriction') || mountsFrom(pod, signerName)) return undefined;
  const access = accessTo({
    verb: 'request-serviceaccounts-podcertificate-signer',
    group: resource.group,
    version: resource.version,
    // In a role, a slash would begin a subresource.
    resource: signerName.replaceAll('/', ':'),
    namespace,
    name: account,
  });
  if ((await authorizer.authorize(user, access, context)).verdict === 'allow') return undefined;
  return `pod ${key} does not mount a podCertificate projected volume for signer ${quote(signerName)}`;
};
