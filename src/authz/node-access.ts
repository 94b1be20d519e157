// What a kubelet may do. A write that is allowed here for any object is narrowed by NodeRestriction, which sees the body.

import type { ClusterRole } from '#catalog/types/rbac.v1.ts';
import type { Access, Decision } from '../contracts/authorizer.ts';
import type { Views } from '../contracts/views.ts';
import { NODE_LEASE_NAMESPACE } from '../kind-helpers/node-identity.ts';
import { ruleAllows } from '../kind-helpers/policy-rules.ts';
import { copyWith } from '../machinery/json/value.ts';
import { asObject, type Eventually } from '../machinery/object.ts';
import type { Catalog } from '../releases/catalog.ts';
import type { Features } from '../releases/features.ts';
import { NodeGraph } from './node-graph.ts';

export type NodeAccess = (node: string, access: Access) => Eventually<Decision>;

interface Question extends Access {
  readonly node: string;
  readonly graph: NodeGraph;
  readonly features: Features;
}

/** `true`, or why not. `undefined` leaves it to the rules of the role `system:node`. */
type Answer = true | string | undefined;

const READ = ['get', 'list', 'watch'];
const OWN_OBJECT = ['get', 'create', 'update', 'patch', 'delete'];

function ifRelated({ graph, node, resource, namespace, name }: Question): Answer {
  if (!name) return 'No Object name found';
  return (
    graph.relates(node, resource, namespace, name) || `no relationship found between node '${node}' and this object`
  );
}

const selectsOwnNode = ({ fieldSelector = [], node }: Question): boolean =>
  fieldSelector.some(({ key, operator, values }) => key === 'spec.nodeName' && operator === 'In' && values[0] === node);

function getRelated(question: Question): Answer {
  if (question.verb !== 'get') return 'can only get individual resources of this type';
  return question.subresource ? 'cannot get subresource' : ifRelated(question);
}

function readRelated(question: Question): Answer {
  if (!READ.includes(question.verb)) return 'can only read resources of this type';
  if (question.subresource) return 'cannot read subresource';
  return question.namespace ? ifRelated(question) : 'can only read namespaced object of this type';
}

function volumeClaims(question: Question): Answer {
  if (question.subresource !== 'status') return getRelated(question);
  return ['update', 'patch'].includes(question.verb) ? ifRelated(question) : 'can only get/update/patch this type';
}

function serviceAccounts(question: Question): Answer {
  const { verb, subresource, name, features } = question;
  const mayGet =
    features.has('KubeletServiceAccountTokenForCredentialProviders') || features.has('PodCertificateRequest');
  if (verb === 'get' && !subresource) {
    if (mayGet) return readRelated(question);
    if (features.has('ServiceAccountReadsExplained')) return 'not allowed to get service accounts';
  }
  if (verb !== 'create' || !name) return 'can only create tokens for individual service accounts';
  return subresource === 'token' ? ifRelated(question) : 'can only create token subresource of serviceaccount';
}

function leases({ verb, namespace, name, node }: Question): Answer {
  if (!OWN_OBJECT.includes(verb)) return 'can only get, create, update, patch, or delete a node lease';
  if (namespace !== NODE_LEASE_NAMESPACE)
    return `can only access leases in the "${NODE_LEASE_NAMESPACE}" system namespace`;
  return verb === 'create' || name === node || 'can only access node lease with the same name as the requesting node';
}

function csiNodes({ verb, subresource, name, node }: Question): Answer {
  if (!OWN_OBJECT.includes(verb)) return 'can only get, create, update, patch, or delete a CSINode';
  if (subresource) return 'cannot authorize CSINode subresources';
  return verb === 'create' || name === node || 'can only access CSINode with the same name as the requesting node';
}

function resourceSlices(question: Question): Answer {
  const { verb, subresource, features } = question;
  if (!features.has('DynamicResourceAllocation')) return undefined;
  if (subresource) return 'cannot authorize ResourceSlice subresources';
  if (OWN_OBJECT.includes(verb)) return verb === 'create' || ifRelated(question);
  if (!['list', 'watch', 'deletecollection'].includes(verb))
    return 'only the following verbs are allowed for a ResourceSlice: get, watch, list, create, update, patch, delete, deletecollection';
  if (!features.has('AuthorizeNodeWithSelectors')) return true;
  return selectsOwnNode(question) || 'can only list/watch/deletecollection resourceslices with nodeName field selector';
}

function podCertificateRequests(question: Question): Answer {
  const { verb, subresource, features } = question;
  if (!features.has('PodCertificateRequest') || !features.has('AuthorizeNodeWithSelectors')) return '';
  if (subresource) return 'nodes may not access the status subresource of PodCertificateRequests';
  if (verb === 'create') return true;
  if (verb === 'get') return ifRelated(question);
  if (!READ.includes(verb)) return `nodes may not ${verb} podcertificaterequests`;
  return selectsOwnNode(question) || 'can only list/watch podcertificaterequests with nodeName field selector';
}

const isNarrowedRead = ({ verb, subresource, features }: Question): boolean =>
  !subresource && READ.includes(verb) && features.has('AuthorizeNodeWithSelectors');

function nodes(question: Question): Answer {
  if (!isNarrowedRead(question)) return undefined;
  const { name, node } = question;
  return name === node || `node '${node}' cannot read ${name ? `'${name}'` : 'all nodes'}, only its own Node object`;
}

function pods(question: Question): Answer {
  if (!isNarrowedRead(question)) return undefined;
  if (question.verb === 'get') return ifRelated(question);
  if (selectsOwnNode(question)) return true;
  return question.name ? ifRelated(question) : 'can only list/watch pods with spec.nodeName field selector';
}

const BY_RESOURCE: ReadonlyMap<string, (question: Question) => Answer> = new Map(
  Object.entries({
    '/configmaps': readRelated,
    '/nodes': nodes,
    '/persistentvolumeclaims': volumeClaims,
    '/persistentvolumes': getRelated,
    '/pods': pods,
    '/secrets': readRelated,
    '/serviceaccounts': serviceAccounts,
    'certificates.k8s.io/podcertificaterequests': podCertificateRequests,
    'coordination.k8s.io/leases': leases,
    'resource.k8s.io/resourceclaims': getRelated,
    'resource.k8s.io/resourceslices': resourceSlices,
    'storage.k8s.io/csinodes': csiNodes,
    'storage.k8s.io/volumeattachments': getRelated,
  }),
);

export function nodeAccess(views: Views, catalog: Catalog): NodeAccess {
  const graph = new NodeGraph(views);
  // The release's own rules: changing the stored role gives nodes nothing.
  const role = catalog
    .bootstrap('clusterroles')
    .map((each) => asObject<ClusterRole>(each))
    .find(({ metadata }) => metadata.name === 'system:node');
  const rules = role?.rules ?? [];
  function judge(node: string, access: Access): Decision {
    const decide = access.isResource ? BY_RESOURCE.get(`${access.group}/${access.resource}`) : undefined;
    const answer =
      decide?.(copyWith(access, { node, graph, features: catalog.features })) ??
      (rules.some((rule) => ruleAllows(rule, access)) || '');
    return answer === true ? { verdict: 'allow', reason: '' } : { verdict: 'none', reason: answer };
  }
  return (node, access) => graph.readyFor(access.resource)?.then(() => judge(node, access)) ?? judge(node, access);
}
