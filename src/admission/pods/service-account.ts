import type { Container, Pod, PodSpec, ServiceAccount, Volume } from '#catalog/types/core.v1.ts';
import { isMirrorPod } from '../../kind-helpers/pod-annotations.ts';
import { secretsOf } from '../../kind-helpers/pod-references.ts';
import { quote, unclassified } from '../../machinery/errors/status-error.ts';
import { deepCopy } from '../../machinery/json/value.ts';
import { generateName } from '../../machinery/random.ts';
import { on, type Plugin, type RequestFor, refusal } from '../plugin.ts';

const TOKEN_PATH = '/var/run/secrets/kubernetes.io/serviceaccount';
const VOLUME_PREFIX = 'kube-api-access-';
/** The issuer knows a mounted token by this odd lifetime, and may make it last longer. */
const TOKEN_SECONDS = 3607;
const ENFORCE_SECRETS = 'kubernetes.io/enforce-mountable-secrets';
const YES = ['1', 't', 'T', 'true', 'True', 'TRUE'];

const tokenVolume = (name: string): Volume => ({
  name,
  projected: {
    sources: [
      { serviceAccountToken: { expirationSeconds: TOKEN_SECONDS, path: 'token' } },
      { configMap: { name: 'kube-root-ca.crt', items: [{ key: 'ca.crt', path: 'ca.crt' }] } },
      {
        downwardAPI: {
          items: [{ path: 'namespace', fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.namespace' } }],
        },
      },
    ],
    defaultMode: 0o644,
  },
});

function mountToken(spec: PodSpec): void {
  const lacking = [...(spec.initContainers ?? []), ...(spec.containers ?? [])].filter(
    ({ volumeMounts }) => !volumeMounts?.some(({ mountPath }) => mountPath === TOKEN_PATH),
  );
  if (lacking.length === 0) return;
  const existing = spec.volumes?.find(({ name }) => name.startsWith(VOLUME_PREFIX));
  const name = existing?.name ?? generateName(VOLUME_PREFIX);
  if (!existing) spec.volumes = [...(spec.volumes ?? []), tokenVolume(name)];
  for (const container of lacking) {
    container.volumeMounts = [...(container.volumeMounts ?? []), { name, readOnly: true, mountPath: TOKEN_PATH }];
  }
}

/** A kubelet makes these, and must not gain by it what the pod would refer to. */
function mirrorPodProblem(pod: Pod): string | undefined {
  if (pod.spec.serviceAccountName) return 'a mirror pod may not reference service accounts';
  if (secretsOf(pod).size > 0) return 'a mirror pod may not reference secrets';
  const hasToken = pod.spec.volumes?.some(({ projected }) =>
    projected?.sources?.some((each) => each.serviceAccountToken),
  );
  return hasToken ? 'a mirror pod may not use ServiceAccountToken volume projections' : undefined;
}

type Use = [secret: string | undefined, description: string];

function* usesInEnv(containers: readonly Container[] | null | undefined, kind: string): Generator<Use> {
  for (const { name: container, env = [], envFrom = [] } of containers ?? []) {
    for (const { name, valueFrom } of env) {
      const secret = valueFrom?.secretKeyRef?.name;
      if (secret) yield [secret, `${kind} ${container} with envVar ${name} referencing secret.secretName="${secret}"`];
    }
    for (const { secretRef } of envFrom) {
      if (secretRef)
        yield [secretRef.name, `${kind} ${container} with envFrom referencing secret.secretName="${secretRef.name}"`];
    }
  }
}

function* usesInPod({ volumes = [], initContainers, containers }: PodSpec): Generator<Use> {
  for (const { secret } of volumes)
    if (secret) yield [secret.secretName, `volume with secret.secretName="${secret.secretName}"`];
  yield* usesInEnv(initContainers, 'init container');
  yield* usesInEnv(containers, 'container');
}

/** An account may confine its pods to the secrets that it lists. */
function requireListedSecrets(request: RequestFor<Pod>, account: ServiceAccount): void {
  if (!YES.includes(account.metadata.annotations?.[ENFORCE_SECRETS] ?? '')) return;
  function require(uses: Iterable<Use>, listed: readonly { name?: string }[] | undefined, noun: string): void {
    const names = new Set(listed?.map(({ name }) => name));
    for (const [name, use] of uses) {
      if (names.has(name)) continue;
      const why = `${use} is not allowed because service account ${account.metadata.name} does not reference that ${noun}`;
      throw request.subresource ? unclassified(why) : refusal(request, why);
    }
  }
  const { spec } = request.object;
  if (request.subresource) {
    require(usesInEnv(spec.ephemeralContainers, 'ephemeral container'), account.secrets, 'secret');
    return;
  }
  require(usesInPod(spec), account.secrets, 'secret');
  const pulls = spec.imagePullSecrets?.map(
    ({ name }, index): Use => [name, `imagePullSecrets[${index}].name="${name ?? ''}"`],
  );
  require(pulls ?? [], account.imagePullSecrets, 'imagePullSecret');
}

/** A pod runs as an account that exists, and gets its token and its secrets for pulling images. */
export const serviceAccount: Plugin = {
  name: 'ServiceAccount',
  steps({ views }) {
    const accounts = views.of<ServiceAccount>('v1', 'serviceaccounts');

    function accountOf(request: RequestFor<Pod>): ServiceAccount {
      const { namespace, object } = request;
      const name = object.spec.serviceAccountName;
      if (!name)
        throw refusal(request, `no service account specified for pod ${namespace}/${object.metadata.name ?? ''}`);
      const account = accounts.get(name, namespace);
      // A new namespace's first pod can arrive while its account is still being synced.
      if (!account) request.transaction.awaitWrite(accounts, name, namespace);
      if (!account)
        throw refusal(
          request,
          `error looking up service account ${namespace}/${name}: serviceaccount ${quote(name)} not found`,
        );
      return account;
    }

    function validate(request: RequestFor<Pod>): void {
      if (request.subresource || !isMirrorPod(request.object)) {
        requireListedSecrets(request, accountOf(request));
        return;
      }
      const problem = mirrorPodProblem(request.object);
      if (problem) throw refusal(request, problem);
    }

    function complete(request: RequestFor<Pod>): void {
      const { spec } = request.object;
      if (!isMirrorPod(request.object)) {
        spec.serviceAccountName ??= 'default';
        spec.serviceAccount = spec.serviceAccountName;
        const account = accountOf(request);
        if (spec.automountServiceAccountToken ?? account.automountServiceAccountToken ?? true) mountToken(spec);
        if (account.imagePullSecrets) spec.imagePullSecrets ??= deepCopy(account.imagePullSecrets);
      }
      validate(request);
    }

    return {
      mutate: [on(['CREATE'], ['pods'], complete)],
      validate: [on(['CREATE'], ['pods'], validate), on(['UPDATE'], ['pods/ephemeralcontainers'], validate)],
    };
  },
};
