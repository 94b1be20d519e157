// Refuses a change to a running pod that its node could not carry out.
import type { Node, Pod } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../contracts/environment.ts';
import { isSidecar } from '../../kind-helpers/pod-containers.ts';
import { compareQuantities, podTotals } from '../../kind-helpers/pod-resources.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { Quantity } from '../../machinery/quantity.ts';
import { equalByValue } from '../../machinery/schema/equal-by-value.ts';
import { on, type Plugin, type RequestFor, refusal } from '../plugin.ts';

const changesBoundPod = ({ object, old }: RequestFor<Pod>): boolean =>
  object.spec.nodeName !== undefined && object.metadata.generation !== old?.metadata.generation;

function nodeOf(request: RequestFor<Pod>, { views }: Environment): Node {
  const name = request.object.spec.nodeName ?? '';
  const node = views.of<Node>('v1', 'nodes').get(name);
  if (!node) throw refusal(request, `node ${quote(name)} not found`);
  return node;
}

/** In the order of their names. */
function featuresNeeded({ spec }: Pod, { spec: old, status }: Pod, { catalog, features }: Environment): string[] {
  const differ = (left: unknown, right: unknown): boolean =>
    !equalByValue(catalog.type('core.v1.ResourceRequirements'), left, right);
  const needs = {
    GuaranteedQoSPodCPUResize:
      !features.has('GuaranteedResizeUndeclared') &&
      status.qosClass === 'Guaranteed' &&
      old.containers?.some(({ resources }, index) =>
        compareQuantities(resources.requests?.cpu ?? '0', spec.containers?.[index]?.resources.requests?.cpu ?? '0'),
      ),
    InPlacePodLevelResourcesVerticalScaling: differ(spec.resources, old.resources),
    InPlacePodVerticalScalingInitContainers: old.initContainers?.some(
      (each, index) => !isSidecar(each) && differ(each.resources, spec.initContainers?.[index]?.resources),
    ),
  };
  return Object.entries(needs).flatMap(([name, isNeeded]) => (isNeeded ? [name] : []));
}

export const nodeDeclaredFeatureValidator: Plugin = {
  name: 'NodeDeclaredFeatureValidator',
  steps: (env) => ({
    validate: [
      on<Pod>(['UPDATE'], ['pods', 'pods/resize'], (request) => {
        const needed = changesBoundPod(request) ? featuresNeeded(request.object, request.old as Pod, env) : [];
        if (needed.length === 0) return;
        const { metadata, status } = nodeOf(request, env);
        const lacked = needed.filter((name) => !status.declaredFeatures?.includes(name)).join(', ');
        if (lacked)
          throw refusal(
            request,
            `pod update requires features ${lacked} which are not available on node ${quote(metadata.name ?? '')}`,
          );
      }),
    ],
  }),
};

function excessOf(pod: Pod, { status }: Node): string[] {
  const requests = podTotals({ ...pod, status: {} }, 'requests');
  return (['cpu', 'memory'] as const).flatMap((name) => {
    const [asked, room] = [requests.get(name) ?? Quantity.zero, Quantity.parse(status.allocatable?.[name] ?? '0')];
    const shown = (amount: Quantity): bigint => amount.scaled(name === 'cpu' ? -3 : 0);
    return asked.compare(room) > 0 ? [`${name}, requested: ${shown(asked)}, allocatable: ${shown(room)}`] : [];
  });
}

export const podResizeValidator: Plugin = {
  name: 'PodResizeValidator',
  steps: (env) => ({
    validate: [
      on<Pod>(['UPDATE'], ['pods/resize'], (request) => {
        if (!changesBoundPod(request)) return;
        const node = nodeOf(request, env);
        const { name = '', labels } = node.metadata;
        const os = labels?.['kubernetes.io/os'] ?? 'linux';
        if (os !== 'linux') {
          const why = `pod resize is only supported on linux nodes, node ${quote(name)} is ${quote(os)}`;
          throw refusal(request, why, [{ reason: 'UnsupportedPlatform' }]);
        }
        const excess = excessOf(request.object, node).join('; ');
        if (excess)
          throw refusal(request, `node didn't have enough allocatable resources: ${excess}`, [
            { reason: 'NodeCapacity' },
          ]);
      }),
    ],
  }),
};
