// The plugins that users configure with objects. Each loads its code when the first such object exists.

import type { Plugin, Step } from '../plugin.ts';
import { type Dispatcher, type Parts, REGISTRATION, type Surroundings } from './parts.ts';

function whileConfigured(around: Surroundings, resource: string, load: () => Promise<Dispatcher>): Step[] {
  const { collection } = around.resources.resource(REGISTRATION, resource).repository;
  let dispatch: Dispatcher | undefined;
  let loading: Promise<Dispatcher> | undefined;
  const run: Dispatcher = (request) => {
    if (collection.size === 0) return;
    if (dispatch) return dispatch(request);
    loading ??= load();
    return loading.then((loaded) => {
      dispatch = loaded;
      return loaded(request);
    });
  };
  return [{ run }];
}

export function configuredPlugins(parts: Parts): Plugin[] {
  const plugin = (
    name: string,
    stage: 'mutate' | 'validate',
    resource: string,
    load: (around: Surroundings) => Promise<Dispatcher>,
    caller = parts.caller,
  ): Plugin => ({
    name,
    withIdentities: name.endsWith('Webhook')
      ? (identities) => plugin(name, stage, resource, load, caller.withIdentities(identities))
      : undefined,
    steps(env) {
      const around = { ...parts, caller, env };
      return { [stage]: whileConfigured(around, resource, () => load(around)) };
    },
  });
  return [
    plugin('MutatingAdmissionWebhook', 'mutate', 'mutatingwebhookconfigurations', async (around) =>
      (await import('./mutating-webhooks.ts')).mutatingWebhooks(around),
    ),
    plugin('ValidatingAdmissionWebhook', 'validate', 'validatingwebhookconfigurations', async (around) =>
      (await import('./validating-webhooks.ts')).validatingWebhooks(around),
    ),
    plugin('ValidatingAdmissionPolicy', 'validate', 'validatingadmissionpolicybindings', async (around) =>
      (await import('./policies.ts')).validatingPolicies(around),
    ),
  ];
}
