import type { Container, ContainerStatus, PodSpec, PodStatus } from '#catalog/types/core.v1.ts';

/** Where a spec keeps containers, in the order in which they start. */
export const CONTAINER_LISTS = ['initContainers', 'containers', 'ephemeralContainers'] as const;

export function containersOf(spec: PodSpec): readonly Container[] {
  const { initContainers, containers, ephemeralContainers } = spec;
  if (!initContainers && !ephemeralContainers) return containers ?? [];
  return CONTAINER_LISTS.flatMap((list) => spec[list] ?? []);
}

/** Whether an init container keeps running beside the others. */
export const isSidecar = (initContainer: Container): boolean => initContainer.restartPolicy === 'Always';

export const containerStatusesOf = (status: PodStatus): ContainerStatus[] => [
  ...(status.initContainerStatuses ?? []),
  ...(status.containerStatuses ?? []),
  ...(status.ephemeralContainerStatuses ?? []),
];
