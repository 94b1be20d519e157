import type { Namespace, Pod } from '#catalog/types/core.v1.ts';
import type { AdmissionRequest } from '../../contracts/admission.ts';
import { containersOf } from '../../kind-helpers/pod-containers.ts';
import { on, type Plugin } from '../plugin.ts';
import { type Configuration, configurationOf, readConfiguration } from './configuration.ts';
import { hasPolicyLabel, isOpen, LABEL_PREFIX, policyOf } from './policy.ts';

const WITH_TEMPLATE = [
  'podtemplates',
  'replicationcontrollers',
  'daemonsets.apps',
  'deployments.apps',
  'replicasets.apps',
  'statefulsets.apps',
  'cronjobs.batch',
  'jobs.batch',
];

/** A pod that was admitted before the policy may still be labelled and finalized, but not made to run anything new. */
function runsSomethingNew(pod: Pod, old: Pod): boolean {
  const images = new Map(containersOf(old.spec).map(({ name, image }) => [name, image ?? '']));
  return containersOf(pod.spec).some(({ name, image = '' }) => images.get(name) !== image);
}

const podSecurityWith = (configuration: Configuration): Plugin => ({
  name: 'PodSecurity',
  configured: (settings) => podSecurityWith(readConfiguration(settings)),
  steps(env) {
    const { views, catalog } = env;
    const { defaults, exempt } = configuration;
    const namespaces = views.of<Namespace>('v1', 'namespaces');

    async function review(request: AdmissionRequest): Promise<void> {
      const { kind, namespace, user, object, old, annotate } = request;
      if (exempt.namespaces.has(namespace)) return annotate?.(`${LABEL_PREFIX}exempt`, 'namespace');
      if (exempt.usernames.has(user.name)) return annotate?.(`${LABEL_PREFIX}exempt`, 'user');
      const policy = policyOf(namespaces.get(namespace)?.metadata.labels, defaults);
      if (isOpen(policy.enforce) && isOpen(policy.warn) && isOpen(policy.audit))
        return kind === 'Pod' ? annotate?.(`${LABEL_PREFIX}enforce-policy`, 'privileged:latest') : undefined;
      if (kind === 'Pod' && old && !runsSomethingNew(object as Pod, old as Pod)) return;
      await (await import('./reviews.ts')).reviewPod(request, policy, configuration, catalog);
    }

    return {
      validate: [
        on(['CREATE', 'UPDATE'], ['pods', 'pods/ephemeralcontainers', ...WITH_TEMPLATE], review),
        on<Namespace>(['CREATE', 'UPDATE'], ['namespaces'], async (request) => {
          if (hasPolicyLabel(request.object.metadata.labels) || hasPolicyLabel(request.old?.metadata.labels))
            await (await import('./reviews.ts')).reviewNamespace(request, configuration, env);
        }),
      ],
    };
  },
});

/** Holds pods to the Pod Security Standard that their namespace names. */
export const podSecurity: Plugin = podSecurityWith(configurationOf({}));
