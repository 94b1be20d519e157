// The kinds that the simulation reads and writes.
import type { ControllerRevision, DaemonSet, Deployment, ReplicaSet, StatefulSet } from '#catalog/types/apps.v1.ts';
import type { CronJob, Job } from '#catalog/types/batch.v1.ts';
import type { CertificateSigningRequest } from '#catalog/types/certificates.v1.ts';
import type { Lease } from '#catalog/types/coordination.v1.ts';
import type * as core from '#catalog/types/core.v1.ts';
import type { EndpointSlice } from '#catalog/types/discovery.v1.ts';
import type { PodDisruptionBudget } from '#catalog/types/policy.v1.ts';
import type { StorageClass } from '#catalog/types/storage.v1.ts';
import type { KubeObject } from '../machinery/object.ts';

export interface Kind<T extends KubeObject = KubeObject> {
  readonly apiVersion: string;
  readonly kind: string;
  readonly resource: string;
  /** Never set: it only ties the kind to its type. */
  readonly sample?: T;
}

const kindOf = <T extends KubeObject>(
  apiVersion: string,
  kind: string,
  resource = `${kind.toLowerCase()}s`,
): Kind<T> => ({ apiVersion, kind, resource });

export const BUDGET = kindOf<PodDisruptionBudget>('policy/v1', 'PodDisruptionBudget');
export const CERTIFICATE_REQUEST = kindOf<CertificateSigningRequest>(
  'certificates.k8s.io/v1',
  'CertificateSigningRequest',
);
export const CLAIM = kindOf<core.PersistentVolumeClaim>('v1', 'PersistentVolumeClaim');
export const CONFIG_MAP = kindOf<core.ConfigMap>('v1', 'ConfigMap');
export const CRON_JOB = kindOf<CronJob>('batch/v1', 'CronJob');
export const DAEMON_SET = kindOf<DaemonSet>('apps/v1', 'DaemonSet');
export const DEPLOYMENT = kindOf<Deployment>('apps/v1', 'Deployment');
export const ENDPOINTS = kindOf<core.Endpoints>('v1', 'Endpoints', 'endpoints');
export const ENDPOINT_SLICE = kindOf<EndpointSlice>('discovery.k8s.io/v1', 'EndpointSlice');
export const EVENT = kindOf<core.Event>('v1', 'Event');
export const JOB = kindOf<Job>('batch/v1', 'Job');
export const LEASE = kindOf<Lease>('coordination.k8s.io/v1', 'Lease');
export const NAMESPACE = kindOf<core.Namespace>('v1', 'Namespace');
export const NODE = kindOf<core.Node>('v1', 'Node');
export const POD = kindOf<core.Pod>('v1', 'Pod');
export const REPLICA_SET = kindOf<ReplicaSet>('apps/v1', 'ReplicaSet');
export const REPLICATION_CONTROLLER = kindOf<core.ReplicationController>('v1', 'ReplicationController');
export const REVISION = kindOf<ControllerRevision>('apps/v1', 'ControllerRevision');
export const SECRET = kindOf<core.Secret>('v1', 'Secret');
export const SERVICE = kindOf<core.Service>('v1', 'Service');
export const SERVICE_ACCOUNT = kindOf<core.ServiceAccount>('v1', 'ServiceAccount');
export const STATEFUL_SET = kindOf<StatefulSet>('apps/v1', 'StatefulSet');
export const STORAGE_CLASS = kindOf<StorageClass>('storage.k8s.io/v1', 'StorageClass', 'storageclasses');
export const VOLUME = kindOf<core.PersistentVolume>('v1', 'PersistentVolume');
