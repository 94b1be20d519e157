import type {
  Container,
  DownwardAPIVolumeFile,
  HTTPGetAction,
  Pod,
  PodSpec,
  PodStatus,
  Probe,
  ResourceRequirements,
  Volume,
} from '#catalog/types/core.v1.ts';
import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import { containerStatusesOf, containersOf } from '../../../kind-helpers/pod-containers.ts';
import { roundUpResources } from '../../../kind-helpers/pod-resources.ts';
import { isEmptyObject } from '../../../machinery/json/value.ts';
import type { Features } from '../../../releases/features.ts';
import { defaultClaimSpec } from '../volumes/claim-spec.ts';
import { defaultVolumeSource } from '../volumes/volume-sources.ts';
import { defaultResizePolicies, proposesResizes } from './early-resize.ts';
import { defaultPullPolicy } from './image-name.ts';
import { defaultPodResources, fillIn } from './pod-level-resources.ts';

const FILE_MODE = 0o644;
const INIT_CONTAINER_ANNOTATION = /^pod\.(?:alpha|beta)\.kubernetes\.io\/init-container(?:s|-statuses)$/;

/** What a pod and a template have in common. */
export function defaultPodSpec(spec: PodSpec, features: Features): void {
  spec.restartPolicy ??= 'Always';
  spec.terminationGracePeriodSeconds ??= 30;
  spec.dnsPolicy ??= 'ClusterFirst';
  spec.securityContext ??= {};
  spec.schedulerName ??= 'default-scheduler';
  // `serviceAccount` is an older name for the same field.
  const account = spec.serviceAccountName ?? spec.serviceAccount;
  if (account) spec.serviceAccountName = spec.serviceAccount = account;
  for (const volume of spec.volumes ?? []) defaultVolume(volume, features);
  for (const container of containersOf(spec)) defaultContainer(container);
  if (features.has('DefaultHostNetworkHostPortsInPodTemplates')) defaultHostPorts(spec);
  roundUpResources(spec.overhead);
  roundUp(spec.resources);
}

/** A template has none of these, so that adding one never rolls a workload out again. */
export function defaultPod({ metadata, spec, status }: Pod, features: Features): void {
  dropInitContainerAnnotations(metadata);
  defaultStatus(status);
  for (const list of [spec.initContainers, spec.containers]) {
    for (const { resources } of list ?? []) {
      for (const name in resources.limits) fillIn(resources, 'requests', name, resources.limits[name] as string);
    }
  }
  defaultHostPorts(spec);
  if (proposesResizes(features)) defaultResizePolicies(spec);
  if (!features.has('PodLevelResourcesFixDefaulting')) defaultPodResources(spec, features);
  spec.enableServiceLinks ??= true;
  defaultPodSpec(spec, features);
  if ((spec.terminationGracePeriodSeconds ?? 0) < 0) spec.terminationGracePeriodSeconds = 1;
}

function defaultHostPorts({ hostNetwork, initContainers = [], containers }: PodSpec): void {
  if (!hostNetwork) return;
  for (const { ports = [] } of [...initContainers, ...(containers ?? [])])
    for (const port of ports) if (port.containerPort) port.hostPort ??= port.containerPort;
}

/** Init containers were once annotations, which a very old kubelet would still run unchecked. */
export function dropInitContainerAnnotations(metadata: ObjectMeta): void {
  const { annotations } = metadata;
  if (!annotations) return;
  for (const key in annotations) if (INIT_CONTAINER_ANNOTATION.test(key)) delete annotations[key];
  if (isEmptyObject(annotations)) delete metadata.annotations;
}

function defaultStatus(status: PodStatus): void {
  // A client that knows only `podIP` leaves the list as it was, so `podIP` wins.
  if (status.podIP && status.podIP !== status.podIPs?.[0]?.ip) status.podIPs = [{ ip: status.podIP }];
  else if (status.podIPs?.[0]?.ip) status.podIP = status.podIPs[0].ip;
  for (const { allocatedResources, resources } of [status, ...containerStatusesOf(status)]) {
    roundUpResources(allocatedResources);
    roundUp(resources);
  }
}

function roundUp(resources: ResourceRequirements | undefined): void {
  roundUpResources(resources?.limits);
  roundUpResources(resources?.requests);
}

function defaultContainer(container: Container): void {
  container.terminationMessagePath ??= '/dev/termination-log';
  container.terminationMessagePolicy ??= 'File';
  container.imagePullPolicy ??= defaultPullPolicy(container.image);
  for (const port of container.ports ?? []) port.protocol ??= 'TCP';
  for (const { valueFrom } of container.env ?? []) {
    if (valueFrom?.fieldRef) valueFrom.fieldRef.apiVersion ??= 'v1';
    if (valueFrom?.fileKeyRef) valueFrom.fileKeyRef.optional ??= false;
  }
  roundUp(container.resources);
  defaultProbe(container.livenessProbe);
  defaultProbe(container.readinessProbe);
  defaultProbe(container.startupProbe);
  defaultHttpGet(container.lifecycle?.postStart?.httpGet);
  defaultHttpGet(container.lifecycle?.preStop?.httpGet);
}

function defaultProbe(probe: Probe | undefined): void {
  if (!probe) return;
  probe.timeoutSeconds ??= 1;
  probe.periodSeconds ??= 10;
  probe.successThreshold ??= 1;
  probe.failureThreshold ??= 3;
  defaultHttpGet(probe.httpGet);
  if (probe.grpc) probe.grpc.service ??= '';
}

function defaultHttpGet(action: HTTPGetAction | undefined): void {
  if (!action) return;
  action.path ??= '/';
  action.scheme ??= 'HTTP';
}

function defaultFiles(files: DownwardAPIVolumeFile[] | undefined): void {
  for (const { fieldRef } of files ?? []) if (fieldRef) fieldRef.apiVersion ??= 'v1';
}

function hasSource(volume: Volume): boolean {
  for (const key in volume) if (key !== 'name' && volume[key as keyof Volume]) return true;
  return false;
}

function defaultVolume(volume: Volume, features: Features): void {
  if (!hasSource(volume)) volume.emptyDir = {};
  const { secret, configMap, downwardAPI, projected, hostPath, iscsi, rbd, azureDisk, scaleIO, image } = volume;
  for (const files of [secret, configMap, downwardAPI, projected]) if (files) files.defaultMode ??= FILE_MODE;
  defaultFiles(downwardAPI?.items);
  for (const source of projected?.sources ?? []) {
    defaultFiles(source.downwardAPI?.items);
    if (source.serviceAccountToken) source.serviceAccountToken.expirationSeconds ??= 3600;
  }
  if (volume.ephemeral?.volumeClaimTemplate) defaultClaimSpec(volume.ephemeral.volumeClaimTemplate.spec);
  defaultVolumeSource({ hostPath, iscsi, rbd, azureDisk, scaleIO });
  if (image && features.has('ImageVolume')) image.pullPolicy ??= defaultPullPolicy(image.reference);
}
