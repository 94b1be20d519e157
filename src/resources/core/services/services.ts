import type { Endpoints, Service } from '#catalog/types/core.v1.ts';
import { isExternallyAccessible, takesClusterIp } from '../../../kind-helpers/service-types.ts';
import { now } from '../../../machinery/time.ts';
import { dns1035Label, dnsLabel } from '../../../machinery/validation/formats.ts';
import { nameLike } from '../../../machinery/validation/metadata.ts';
import { defineResource, type ResourceDefinition, type Write } from '../../../registry/definition.ts';
import type { Features } from '../../../releases/features.ts';
import { ipFormat } from '../../networking/address-formats.ts';
import { loadBalancerWarnings } from '../../networking/checks.ts';
import { dropFieldsOfOldType, keepAllocatedValues, linkClusterIps } from './carry-over.ts';
import { allocateClusterIps, releaseClusterIps } from './cluster-ips.ts';
import { SERVICE_COLUMNS } from './columns.ts';
import { settleFamilies } from './ip-families.ts';
import { allocateNodePorts, releaseNodePorts } from './node-ports.ts';
import { checkService, checkServiceStatus, TRAFFIC_POLICIES } from './validation.ts';
import { serviceWarnings } from './warnings.ts';

function defaults({ spec, status }: Service, features: Features): void {
  spec.type ??= 'ClusterIP';
  spec.sessionAffinity ??= 'None';
  if (spec.sessionAffinity === 'None') spec.sessionAffinityConfig = undefined;
  if (spec.sessionAffinity === 'ClientIP') {
    const timeoutSeconds = spec.sessionAffinityConfig?.clientIP?.timeoutSeconds ?? 10800;
    spec.sessionAffinityConfig = { clientIP: { timeoutSeconds } };
  }
  for (const port of spec.ports ?? []) {
    port.protocol ??= 'TCP';
    port.targetPort ||= port.port;
  }
  if (isExternallyAccessible(spec)) spec.externalTrafficPolicy ??= 'Cluster';
  if (takesClusterIp(spec)) spec.internalTrafficPolicy ??= 'Cluster';
  if (spec.type !== 'LoadBalancer') return;
  spec.allocateLoadBalancerNodePorts ??= true;
  if (features.has('LoadBalancerIPMode')) {
    for (const ingress of status.loadBalancer.ingress ?? []) if (ingress.ip) ingress.ipMode ??= 'VIP';
  }
}

function prepare(service: Service, old: Service | undefined, write: Write): void {
  const { spec } = service;
  if (old) keepAllocatedValues(spec, old.spec);
  linkClusterIps(spec, old?.spec);
  settleFamilies(service, old?.spec, write.env.settings, ipFormat(write.env.features, old?.spec.clusterIPs));
  allocateClusterIps(service, old, write);
  allocateNodePorts(service, old, write);
  if (old) dropFieldsOfOldType(service, old.spec);
  // It means nothing without a cluster IP. A wrong value stays, to be refused.
  if (!takesClusterIp(spec) && TRAFFIC_POLICIES.includes(spec.internalTrafficPolicy ?? '')) {
    spec.internalTrafficPolicy = undefined;
  }
  if (!write.env.features.has('ServiceTrafficDistribution') && old?.spec.trafficDistribution === undefined) {
    spec.trafficDistribution = undefined;
  }
}

/** A later Service of the same name must not inherit them. */
function deleteEndpoints({ metadata: { name = '', namespace } }: Service, { env, transaction }: Write): void {
  const view = env.views.of<Endpoints>('v1', 'endpoints');
  const endpoints = transaction.read(view, name, namespace);
  if (!endpoints?.metadata.finalizers) transaction.delete(view, name, namespace);
  else if (!endpoints.metadata.deletionTimestamp) {
    const metadata = { ...endpoints.metadata, deletionTimestamp: now(), deletionGracePeriodSeconds: 0 };
    transaction.put(view, { ...endpoints, metadata });
  }
}

export const services: ResourceDefinition = defineResource<Service>('v1', 'services', {
  name: nameLike(dnsLabel),
  createOnUpdate: true,
  defaults,
  prepare,
  validate: (service, check, old, { env }) => checkService(service, old, check, env),
  warnings: serviceWarnings,
  subresources: {
    status: {
      prepare({ status }, old, { env }) {
        if (env.features.has('LoadBalancerIPMode') || old.status.loadBalancer.ingress?.some(({ ipMode }) => ipMode))
          return;
        for (const ingress of status.loadBalancer.ingress ?? []) ingress.ipMode = undefined;
      },
      validate: (service, check, old, { env }) => checkServiceStatus(service, old, check, env),
      warnings: ({ status }) => loadBalancerWarnings(status.loadBalancer.ingress),
    },
  },
  deletion: {
    returnsObject: true,
    onRemove(service, write) {
      releaseClusterIps(service, write);
      releaseNodePorts(service, write);
      deleteEndpoints(service, write);
    },
  },
  fields: { 'spec.clusterIP': ({ spec }) => spec.clusterIP ?? '', 'spec.type': ({ spec }) => spec.type ?? '' },
  columns: SERVICE_COLUMNS,
  without: {
    RelaxedServiceNameValidation: { name: nameLike(dns1035Label) },
    ServiceFieldSelectors: { fields: undefined },
  },
});
