// Resizing as releases had it while its gate was closed by default.

import type { Container, Pod, PodSpec } from '#catalog/types/core.v1.ts';
import { containerStatusesOf } from '../../../kind-helpers/pod-containers.ts';
import { deepCopy, deepEqual } from '../../../machinery/json/value.ts';
import type { Features } from '../../../releases/features.ts';

/** Every container gets a policy, and `status.resize` tells its kubelet of a change. */
export const proposesResizes = (features: Features): boolean =>
  features.has('InPlacePodVerticalScaling') && !features.has('ResizeConditions');

export const resizesByUpdate = (features: Features): boolean =>
  features.has('InPlacePodVerticalScaling') && !features.has('ResizeSubresource');

export function defaultResizePolicies({ containers }: PodSpec): void {
  for (const container of containers ?? []) {
    for (const resourceName of ['cpu', 'memory']) {
      const { resources, resizePolicy = [] } = container;
      if (resources.requests?.[resourceName] && !resizePolicy.some((each) => each.resourceName === resourceName))
        container.resizePolicy = [...resizePolicy, { resourceName, restartPolicy: 'NotRequired' }];
    }
  }
}

export function proposeResize(pod: Pod, old: Pod, features: Features): void {
  const held = new Map(pod.status.containerStatuses?.map((status) => [status.name, status]));
  const isResized = ({ name, resources }: Container, index: number): boolean => {
    if (!resources.requests || deepEqual(resources, old.spec.containers?.[index]?.resources)) return false;
    return (
      !resizesByUpdate(features) ||
      (held.has(name) && !deepEqual(resources.requests, held.get(name)?.allocatedResources))
    );
  };
  if (pod.spec.containers?.some(isResized)) pod.status = { ...pod.status, resize: 'Proposed' };
  if (resizesByUpdate(features) || features.has('InPlacePodVerticalScalingAllocatedStatus')) return;
  pod.status = deepCopy(pod.status);
  for (const status of containerStatusesOf(pod.status)) status.allocatedResources = undefined;
}
