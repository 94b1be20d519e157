import type { Node } from '#catalog/types/core.v1.ts';
import { roundUpResources } from '../../kind-helpers/pod-resources.ts';
import { deepCopy } from '../../machinery/json/value.ts';
import { cidrWarnings } from '../../machinery/validation/ip.ts';
import { ageColumn, nameColumn, textColumn, wide } from '../../registry/columns.ts';
import { type Column, defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import type { Features } from '../../releases/features.ts';
import { checkNode, checkNodeChange } from './node-validation.ts';

const ROLE_PREFIX = 'node-role.kubernetes.io/';

export const nodes: ResourceDefinition = defineResource<Node>('v1', 'nodes', {
  createsWithStatus: true,
  defaults({ spec, status }) {
    // A client that knows only the older, single field wins.
    if (spec.podCIDR && spec.podCIDR !== spec.podCIDRs?.[0]) spec.podCIDRs = [spec.podCIDR];
    spec.podCIDR = spec.podCIDRs?.[0] || undefined;
    status.allocatable ??= deepCopy(status.capacity);
    roundUpResources(status.capacity);
    roundUpResources(status.allocatable);
  },
  prepare(node, old, { env }) {
    if (!old?.spec.configSource) node.spec.configSource = undefined;
    if (!env.features.has('InPlacePodVerticalScalingSchedulerPreemption') && !old?.spec.podPreemptionPolicy)
      node.spec.podPreemptionPolicy = undefined;
    // An update has the old object's own status.
    node.status = { ...node.status };
    dropUnusedConfig(node, old);
    dropGatedStatus(node, old, env.features);
  },
  recheckMetadata: 'both',
  validate(node, check, old, { env }) {
    checkNode(node, check, old, env.catalog);
    if (old) checkNodeChange(node, check, old, env.catalog);
  },
  warnings: ({ spec: { configSource, externalID, podCIDRs = [] } }) => [
    ...(configSource ? ['spec.configSource: the feature is removed'] : []),
    ...(externalID ? ['spec.externalID: this field is deprecated, and is unused by Kubernetes'] : []),
    ...podCIDRs.flatMap((cidr, index) => cidrWarnings(`spec.podCIDRs[${index}]`, cidr)),
  ],
  subresources: {
    status: {
      prepare(node, old, { env }) {
        dropUnusedConfig(node, old);
        if (!env.features.has('KubeletInUserNamespace') && old.status.nodeInfo.runningInUserNamespace === undefined)
          node.status.nodeInfo.runningInUserNamespace = undefined;
      },
      validate: (node, check, old, { env }) => checkNodeChange(node, check, old, env.catalog),
    },
  },
  fields: { 'spec.unschedulable': ({ spec }) => String(spec.unschedulable ?? false) },
  columns: nodeColumns(true),
  without: { NodeArchitectureShown: { columns: nodeColumns(false) } },
});

function nodeColumns(showsArchitecture: boolean): Column<Node>[] {
  return [
    nameColumn,
    textColumn('Status', (node) => `${readinessOf(node)}${node.spec.unschedulable ? ',SchedulingDisabled' : ''}`),
    textColumn('Roles', (node) => rolesOf(node).join(',') || '<none>'),
    ageColumn,
    textColumn('Version', ({ status }) => status.nodeInfo.kubeletVersion),
    wide(textColumn('Internal-IP', (node) => addressOf(node, 'InternalIP'))),
    wide(textColumn('External-IP', (node) => addressOf(node, 'ExternalIP'))),
    wide(textColumn('OS-Image', ({ status }) => status.nodeInfo.osImage || '<unknown>')),
    wide(
      textColumn(
        'Kernel-Version',
        ({
          status: {
            nodeInfo: { kernelVersion, architecture },
          },
        }) => `${kernelVersion || '<unknown>'}${showsArchitecture && architecture ? ` (${architecture})` : ''}`,
      ),
    ),
    wide(textColumn('Container-Runtime', ({ status }) => status.nodeInfo.containerRuntimeVersion || '<unknown>')),
  ];
}

function dropUnusedConfig({ status }: Node, old: Node | undefined): void {
  if (!old?.status.config) status.config = undefined;
}

function dropGatedStatus({ status }: Node, old: Node | undefined, features: Features): void {
  if (!features.has('RecursiveReadOnlyMounts') && !features.has('UserNamespacesSupport'))
    status.runtimeHandlers = undefined;
  if (!features.has('SupplementalGroupsPolicy') && !old?.status.features) status.features = undefined;
  if (!features.has('NodeDeclaredFeatures') && !old?.status.declaredFeatures) status.declaredFeatures = undefined;
}

function readinessOf({ status }: Node): string {
  const ready = status.conditions?.findLast(({ type }) => type === 'Ready');
  if (!ready) return 'Unknown';
  return ready.status === 'True' ? 'Ready' : 'NotReady';
}

function rolesOf({ metadata: { labels = {} } }: Node): string[] {
  const roles = Object.keys(labels)
    .filter((key) => key.startsWith(ROLE_PREFIX))
    .map((key) => key.slice(ROLE_PREFIX.length));
  const named = labels['kubernetes.io/role'];
  return [...new Set(named ? [...roles, named] : roles)].sort();
}

const addressOf = ({ status }: Node, wanted: string): string =>
  status.addresses?.find(({ type }) => type === wanted)?.address ?? '<none>';
