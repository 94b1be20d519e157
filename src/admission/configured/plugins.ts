// The plugins that users configure with objects. Each loads its code when the first such object exists.
import type { AdmissionRequest } from '../../contracts/admission.ts';
import type { Environment } from '../../contracts/environment.ts';
import type { Eventually } from '../../machinery/object.ts';
import type { Logger } from '../../observability/log.ts';
import type { ResourceTable } from '../../registry/resource-table.ts';
import type { WebhookCaller } from '../../webhooks/caller.ts';
import type { Plugin, Step } from '../plugin.ts';

export const REGISTRATION = 'admissionregistration.k8s.io/v1';

export interface Parts {
  readonly resources: ResourceTable;
  readonly caller: WebhookCaller;
  readonly log: Logger;
}

export interface Surroundings extends Parts {
  readonly env: Environment;
}

export type Dispatcher = (request: AdmissionRequest) => Eventually<void>;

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
  ): Plugin => ({
    name,
    steps(env) {
      const around = { ...parts, env };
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
