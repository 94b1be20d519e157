// How a scheduler gives a pod its node.

import type { Binding, Pod } from '#catalog/types/core.v1.ts';
import type { Status } from '#catalog/types/meta.v1.ts';
import { withCondition } from '../../../kind-helpers/pod-conditions.ts';
import { badRequest, conflict, notFound, quote, unclassified } from '../../../machinery/errors/status-error.ts';
import { Check } from '../../../machinery/validation/check.ts';
import { checkAnnotations, checkLabels } from '../../../machinery/validation/labels.ts';
import {
  type Action,
  type Call,
  defineAction,
  defineResource,
  type ResourceDefinition,
} from '../../../registry/definition.ts';

export const PODS = { group: '', name: 'pods' } as const;

export const success = (): Status => ({ kind: 'Status', metadata: {}, status: 'Success' });

function checkIsMeant({ metadata }: Pod, { metadata: meant }: Binding, dryRun: boolean): void {
  const { name = '', namespace } = metadata;
  for (const [field, label] of [
    ['uid', 'UID'],
    ['resourceVersion', 'ResourceVersion'],
  ] as const) {
    if (!meant[field] || meant[field] === metadata[field]) continue;
    const key = `${dryRun ? '' : '/registry'}/pods/${namespace}/${name}`;
    const why = `Precondition failed: ${label} in precondition: ${meant[field]}, ${label} in object meta: ${metadata[field]}`;
    throw conflict(
      PODS,
      name,
      `StorageError: invalid object, Code: 4, Key: ${key}, ResourceVersion: 0, AdditionalErrorMsg: ${why}`,
    );
  }
}

function whyNotBind({ metadata, spec }: Pod): string | undefined {
  if (metadata.deletionTimestamp) return 'is being deleted, cannot be assigned to a host';
  if (spec.nodeName) return `is already assigned to node ${quote(spec.nodeName)}`;
  return spec.schedulingGates && 'has non-empty .spec.schedulingGates';
}

function prepare({ metadata, target }: Binding, { name, env }: Call): void {
  if (!name) throw badRequest('Name parameter required.');
  if (name !== metadata.name) throw badRequest('name in URL does not match name in Binding object');
  const check = Check.root();
  if (env.features.has('BindingMetadataValidation')) {
    checkLabels(metadata.labels, check.at('metadata.labels'));
    checkAnnotations(metadata.annotations, check.at('metadata.annotations'));
  }
  if (target.kind && target.kind !== 'Node') check.at('target.kind').unsupported(target.kind, ['Node', '<empty>']);
  check.at('target.name').present(target.name);
  if (check.failed) throw unclassified(check.summary());
}

async function bind(body: Binding, { env, name, namespace, dryRun, context }: Call): Promise<Status> {
  const { metadata, target } = body;
  const pods = env.views.of<Pod>('v1', 'pods');
  await env.client.transact(
    (transaction) => {
      const pod = transaction.read(pods, name, namespace);
      if (!pod) throw notFound(PODS, name);
      checkIsMeant(pod, body, dryRun);
      const why = whyNotBind(pod);
      if (why) throw conflict({ group: '', name: 'pods/binding' }, name, `pod ${name} ${why}`);
      const annotations = metadata.annotations
        ? { ...pod.metadata.annotations, ...metadata.annotations }
        : pod.metadata.annotations;
      const takesLabels = metadata.labels && env.features.has('PodTopologyLabelsAdmission');
      const labels = takesLabels ? { ...pod.metadata.labels, ...metadata.labels } : pod.metadata.labels;
      const status = withCondition(pod.status, { type: 'PodScheduled', status: 'True' });
      transaction.put(pods, {
        ...pod,
        metadata: { ...pod.metadata, labels, annotations },
        spec: { ...pod.spec, nodeName: target.name },
        status: env.features.has('ClearingNominatedNodeNameAfterBinding')
          ? { ...status, nominatedNodeName: undefined }
          : status,
      });
    },
    { dryRun, context },
  );
  return success();
}

const action: Action<Binding> = { keepsIdentity: true, prepare, run: bind };

export const binding = defineAction(action);

/** The older way to the same thing. */
export const bindings: ResourceDefinition = defineResource<Binding>('v1', 'bindings', { action });
