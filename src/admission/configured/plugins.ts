// The plugins that users configure with objects. Each loads its code when the first such object exists.

import type { Plugin, Step } from '../plugin.ts';
import { type Dispatcher, type DispatchParts, MUTATION, type Parts, REGISTRATION } from './parts.ts';
import { staticObjects } from './static-objects.ts';

const MUTATING_BINDINGS = 'mutatingadmissionpolicybindings';

function whileConfigured(parts: DispatchParts, resource: string, load: () => Promise<Dispatcher>): Step[] {
  const { collection } = parts.resources.resource(
    resource === MUTATING_BINDINGS ? MUTATION : REGISTRATION,
    resource,
  ).repository;
  const files = parts.env.once(staticObjects);
  let loading: Promise<Dispatcher> | undefined;
  const run: Dispatcher = async (request) => {
    loading ??= load();
    await (await loading)(request);
  };
  return [{ isIdle: () => collection.size === 0 && !files.has(resource), run }];
}

export function configuredPlugins(given: Parts): Plugin[] {
  const plugin = (
    name: string,
    stage: 'mutate' | 'validate',
    resource: string,
    load: (parts: DispatchParts) => Promise<Dispatcher>,
    caller = given.caller,
  ): Plugin => ({
    name,
    withIdentities: name.endsWith('Webhook')
      ? (identities) => plugin(name, stage, resource, load, caller.withIdentities(identities))
      : undefined,
    steps(env) {
      const parts = { ...given, caller, env };
      return { [stage]: whileConfigured(parts, resource, () => load(parts)) };
    },
  });
  return [
    plugin('MutatingAdmissionPolicy', 'mutate', MUTATING_BINDINGS, async (parts) =>
      (await import('./mutating-policies.ts')).mutatingPolicies(parts),
    ),
    plugin('MutatingAdmissionWebhook', 'mutate', 'mutatingwebhookconfigurations', async (parts) =>
      (await import('./mutating-webhooks.ts')).mutatingWebhooks(parts),
    ),
    plugin('ValidatingAdmissionWebhook', 'validate', 'validatingwebhookconfigurations', async (parts) =>
      (await import('./validating-webhooks.ts')).validatingWebhooks(parts),
    ),
    plugin('ValidatingAdmissionPolicy', 'validate', 'validatingadmissionpolicybindings', async (parts) =>
      (await import('./policies.ts')).validatingPolicies(parts),
    ),
  ];
}
