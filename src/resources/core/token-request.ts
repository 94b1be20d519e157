import type { BoundObjectReference, TokenRequest } from '#catalog/types/authentication.v1.ts';
import type { Pod } from '#catalog/types/core.v1.ts';
import type { TokenSubject } from '../../contracts/tokens.ts';
import { badRequest, conflict, notFound, quote } from '../../machinery/errors/status-error.ts';
import { groupOf, type KubeObject, versionOf } from '../../machinery/object.ts';
import { formatTime, now } from '../../machinery/time.ts';
import { Check } from '../../machinery/validation/check.ts';
import { type Call, defineAction } from '../../registry/definition.ts';

const GROUP = 'authentication.k8s.io';
const CHECKS_UID = 'TokenRequestServiceAccountUIDValidation';
const BINDABLE = new Map(Object.entries({ Pod: 'pods', Secret: 'secrets', Node: 'nodes' }));

function find<T extends KubeObject>({ env }: Call, resource: string, name: string, namespace: string): T {
  const object = env.views.of<T>('v1', resource).get(name, namespace);
  if (!object) throw notFound({ group: '', name: resource }, name);
  return object;
}

function bindingOf(
  { apiVersion = '', kind = '', name = '', uid }: BoundObjectReference,
  call: Call,
): Partial<TokenSubject> {
  const { features } = call.env;
  const resource = groupOf(apiVersion) === '' ? BINDABLE.get(kind) : undefined;
  if (resource && kind === 'Node' && !features.has('ServiceAccountTokenNodeBinding'))
    throw badRequest(
      'cannot bind token to a Node object as the "ServiceAccountTokenNodeBinding" feature-gate is disabled',
    );
  if (!resource)
    throw badRequest(
      `cannot bind token to object of type ${groupOf(apiVersion)}/${versionOf(apiVersion)}, Kind=${kind}`,
    );
  const object = find(call, resource, name, kind === 'Node' ? '' : call.namespace);
  const identity = { name, uid: object.metadata.uid };
  const { serviceAccountName = '', nodeName } =
    kind === 'Pod' ? (object as Pod).spec : { serviceAccountName: call.name, nodeName: undefined };
  if (serviceAccountName !== call.name) {
    throw badRequest(
      `cannot bind token for serviceaccount ${quote(call.name)} to pod running with different serviceaccount name.`,
    );
  }
  if (uid && uid !== identity.uid) {
    const why = `the UID in the bound object reference (${uid}) does not match the UID in record. The object might have been deleted and then recreated`;
    throw conflict({ group: '', name: kind }, name, why);
  }
  if (kind !== 'Pod') return kind === 'Node' ? { node: identity } : { secret: identity };
  if (!features.has('ServiceAccountTokenPodNodeInfo')) return { pod: identity };
  return {
    node: nodeName ? { name: nodeName, uid: call.env.views.of('v1', 'nodes').get(nodeName)?.metadata.uid } : undefined,
    pod: identity,
  };
}

function accountUid(wanted: string | undefined, call: Call): string | undefined {
  const { name, namespace, env } = call;
  const { uid } = find(call, 'serviceaccounts', name, namespace).metadata;
  if (!wanted || wanted === uid || !env.features.has(CHECKS_UID)) return uid;
  const why = `the UID in the token request (${wanted}) does not match the UID of the service account (${uid})`;
  throw conflict({ group: GROUP, name: 'TokenRequest' }, name, why);
}

export const tokenRequest = defineAction<TokenRequest>({
  keepsIdentity: true,
  defaults({ spec }) {
    spec.expirationSeconds ??= 3600;
  },
  prepare(request, call) {
    const { metadata, spec } = request;
    const { name, env } = call;
    // Their gate cannot be opened.
    spec.attestations = undefined;
    const check = Check.root();
    if (metadata.name && metadata.name !== name)
      check.at('metadata.name').invalid(metadata.name, 'must match the service account name if specified');
    check.throwIfFailed(GROUP, 'TokenRequest', name);
    const uid = accountUid(metadata.uid, call);

    const asked = spec.expirationSeconds ?? 0;
    check.at('spec.expirationSeconds').holds(asked >= 600, asked, 'may not specify a duration less than 10 minutes');
    check
      .at('spec.expirationSeconds')
      .holds(asked <= 2 ** 32, asked, 'may not specify a duration larger than 2^32 seconds');
    check.throwIfFailed(GROUP, 'TokenRequest', '');

    Object.assign(metadata, { name, creationTimestamp: now() }, env.features.has('TokenRequestUid') && { uid });
    if (!spec.audiences?.length) spec.audiences = [...env.tokenIssuer.audiences];
    request.status = { token: '', expirationTimestamp: null };
  },
  async run({ apiVersion, kind, metadata, spec }, call) {
    const { name, namespace, env } = call;
    const uid = accountUid(metadata.uid, call);
    const asked = spec.expirationSeconds ?? 0;
    const seconds = Math.min(Number(asked), env.tokenIssuer.maxSeconds);
    if (seconds < asked) call.warn(`requested expiration of ${asked} seconds shortened to ${seconds} seconds`);

    const subject = {
      namespace,
      ...(spec.boundObjectRef && bindingOf(spec.boundObjectRef, call)),
      serviceaccount: { name, uid },
    };
    const { token, id, expiresAt } = await env.tokenIssuer.issue(subject, spec.audiences ?? [], seconds);
    if (id) call.annotate?.('authentication.kubernetes.io/issued-credential-id', `JTI=${id}`);
    return {
      apiVersion,
      kind,
      metadata,
      spec: { ...spec, expirationSeconds: seconds },
      status: { token, expirationTimestamp: formatTime(expiresAt) },
    };
  },
});
