import type { Service, ServicePort } from '#catalog/types/core.v1.ts';
import { formatSelector } from '../../../machinery/selectors/labels.ts';
import { ageColumn, nameColumn, textColumn, wide } from '../../../registry/columns.ts';
import type { Column } from '../../../registry/definition.ts';
import { loadBalancerAddresses } from '../../networking/cells.ts';

function describeExternal({ spec: { type, externalIPs = [], externalName }, status }: Service): string | undefined {
  if (type === 'ExternalName') return externalName;
  if (type !== 'LoadBalancer') return externalIPs.join(',') || '<none>';
  return [...loadBalancerAddresses(status.loadBalancer.ingress), ...externalIPs].join(',') || '<pending>';
}

const describePort = ({ port, nodePort = 0, protocol }: ServicePort): string =>
  `${port}${nodePort > 0 ? `:${nodePort}` : ''}/${protocol}`;

export const SERVICE_COLUMNS: readonly Column<Service>[] = [
  nameColumn,
  textColumn('Type', ({ spec }) => spec.type),
  textColumn('Cluster-IP', ({ spec }) => spec.clusterIP ?? '<none>'),
  textColumn('External-IP', describeExternal),
  textColumn('Port(s)', ({ spec }) => spec.ports?.map(describePort).join(',') ?? '<none>'),
  ageColumn,
  wide(textColumn('Selector', ({ spec }) => formatSelector({ matchLabels: spec.selector }) || '<none>')),
];
