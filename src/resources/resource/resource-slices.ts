import type { Device, ResourceSlice, ResourceSliceSpec } from '#catalog/types/resource.v1.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain } from '../../machinery/validation/formats.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import type { Catalog } from '../../releases/catalog.ts';
import type { Feature, Features } from '../../releases/features.ts';
import { checkNodeSelector } from '../core/pods/validation/node-selector.ts';
import { dropAlphaFields, hasLists } from './alpha-fields.ts';
import { hasBindingConditions } from './binding-conditions.ts';
import { checkCounters } from './counters.ts';
import { checkDevice } from './device.ts';
import { checkDriverName, checkKeyedList, checkPoolName, checksFirstBeta, DEVICES_API } from './formats.ts';
import { defaultTaints } from './taints.ts';

const GATED_DEVICE_FIELDS: ReadonlyMap<Feature, readonly (keyof Device)[]> = new Map([
  ['DRADeviceTaints', ['taints']],
  ['DRAPartitionableDevices', ['consumesCounters', 'nodeName', 'nodeSelector', 'allNodes']],
  ['DRADeviceBindingConditions', ['bindsToNode', 'bindingConditions', 'bindingFailureConditions']],
  ['DRAConsumableCapacity', ['allowMultipleAllocations']],
]);

const NODE_FIELDS = ['nodeName', 'nodeSelector', 'allNodes', 'perDeviceNodeSelection'] as const;

const UNSET_OR_TRUE = 'must be either unset or set to true';

const listed = (fields: readonly string[]): string => fields.map((field) => `\`${field}\``).join(', ');

const FIELDS = {
  'spec.nodeName': ({ spec }: ResourceSlice) => spec.nodeName ?? '',
  'spec.driver': ({ spec }: ResourceSlice) => spec.driver,
};

export const resourceSlices: ResourceDefinition = defineResource<ResourceSlice>(DEVICES_API, 'resourceslices', {
  defaults({ spec }) {
    for (const { taints } of spec.devices ?? []) defaultTaints(taints);
  },
  prepare({ metadata, spec }, old, { env }) {
    // Even a change that is then dropped counts.
    if (old && !deepEqual(spec, old.spec)) metadata.generation = Number(old.metadata.generation ?? 0) + 1;
    dropGatedFields(spec, old?.spec, env.features);
    dropAlphaFields(spec, old?.spec);
  },
  generation: ({ spec }) => spec,
  validate({ spec }, root, old, { env }) {
    const check = root.at('spec');
    const { name, generation, resourceSliceCount: count } = spec.pool;
    checkDriverName(spec.driver, check.at('driver'), env.catalog);
    checkPoolName(name, check.at('pool.name'));
    check.at('pool.resourceSliceCount').holds(count > 0, count, 'must be greater than zero');
    check.at('pool.generation').holds(generation >= 0, generation, 'must be greater than or equal to zero');
    checkNodes(spec, check, env.catalog);
    const before = new Map(old?.spec.devices?.map((device) => [device.name, device]));
    const list = { max: maxDevices(spec, env.features), key: 'name' } as const;
    checkKeyedList(spec.devices, check.at('devices'), list, env.catalog, (device, at) => {
      at.at('name').matches(device.name, dnsLabel);
      checkDevice(device, checksFirstBeta(env.catalog) ? at.at('basic') : at, before.get(device.name), env.catalog);
      checkDeviceNodes(device, at, spec);
    });
    checkCounters(spec, check, env.catalog);
    if (!old) return;
    check.at('pool.name').immutable(name, old.spec.pool.name);
    check.at('driver').immutable(spec.driver, old.spec.driver);
    check.at('nodeName').immutable(spec.nodeName, old.spec.nodeName);
  },
  deletion: { returnsObject: true },
  warnings: ({ spec: { driver } }, _old, { env }) =>
    driver !== driver.toLowerCase() && env.features.has('DriverNameCaseWarning')
      ? [`spec.driver: driver names should be lowercase; ${quote(driver)} contains uppercase characters`]
      : [],
  fields: { ...FIELDS, 'spec.pool.name': ({ spec }) => spec.pool.name },
  without: { ResourceSlicePoolSelector: { fields: FIELDS } },
  columns: [
    nameColumn,
    textColumn('Node', ({ spec }) => spec.nodeName),
    textColumn('Driver', ({ spec }) => spec.driver),
    textColumn('Pool', ({ spec }) => spec.pool.name),
    ageColumn,
  ],
});

function maxDevices({ devices = [] }: ResourceSliceSpec, features: Features): number {
  const isLarge = (device: Device): boolean => Boolean(device.taints ?? device.consumesCounters) || hasLists(device);
  return features.has('CounterSetsInOwnSlices') && devices.some(isLarge) ? 64 : 128;
}

function dropGatedFields(spec: ResourceSliceSpec, old: ResourceSliceSpec | undefined, features: Features): void {
  const devices = spec.devices ?? [];
  for (const [gate, fields] of GATED_DEVICE_FIELDS) {
    const isOpen = gate === 'DRADeviceBindingConditions' ? hasBindingConditions(features) : features.has(gate);
    if (isOpen || old?.devices?.some((device) => fields.some((field) => device[field] !== undefined))) continue;
    for (const device of devices) for (const field of fields) delete device[field];
    if (gate === 'DRAConsumableCapacity')
      for (const { capacity = {} } of devices)
        for (const each of Object.values(capacity)) each.requestPolicy = undefined;
    if (gate === 'DRAPartitionableDevices' && !(old?.sharedCounters ?? old?.perDeviceNodeSelection)) {
      spec.sharedCounters = undefined;
      spec.perDeviceNodeSelection = undefined;
    }
  }
}

/** Which nodes can reach the devices. */
function checkNodes(spec: ResourceSliceSpec, check: Check, catalog: Catalog): void {
  const { nodeName, nodeSelector } = spec;
  if (nodeName === '') check.at('nodeName').invalid('', 'must be either unset or set to a non-empty string');
  else if (nodeName) check.at('nodeName').matches(nodeName, dnsSubdomain);
  for (const field of ['allNodes', 'perDeviceNodeSelection'] as const)
    if (spec[field] === false) check.at(field).invalid(false, UNSET_OR_TRUE);
  if (nodeSelector) {
    checkNodeSelector(nodeSelector, check.at('nodeSelector'));
    if (nodeSelector.nodeSelectorTerms?.length !== 1) {
      const shown = internalForm(catalog.type('[]core.v1.NodeSelectorTerm'), nodeSelector.nodeSelectorTerms);
      check.at('nodeSelector.nodeSelectorTerms').invalid(shown, 'must have exactly one node selector term');
    }
  }
  const given = NODE_FIELDS.filter((field) => spec[field]);
  const rule = `exactly one of ${listed(NODE_FIELDS)} is required`;
  if (check.present(given, rule))
    check.holds(given.length === 1, `{${listed(given)}}`, `${rule}, but multiple fields are set`);
}

function checkDeviceNodes(device: Device, check: Check, { perDeviceNodeSelection }: ResourceSliceSpec): void {
  const { nodeName, nodeSelector, allNodes } = device;
  const condition = '`perDeviceNodeSelection` is set to true in the ResourceSlice spec';
  if (!perDeviceNodeSelection) {
    if ((nodeName ?? nodeSelector ?? allNodes) !== undefined)
      check.invalid(null, `\`nodeName\`, \`nodeSelector\` and \`allNodes\` can only be set if ${condition}`);
    return;
  }
  if (nodeName === '') check.at('nodeName').invalid('', 'must not be empty');
  else if (nodeName) check.at('nodeName').matches(nodeName, dnsSubdomain);
  if (nodeSelector) checkNodeSelector(nodeSelector, check.at('nodeSelector'));
  if (allNodes === false) check.at('allNodes').invalid(false, UNSET_OR_TRUE);
  const given = (['nodeName', 'nodeSelector', 'allNodes'] as const).filter((field) => device[field]);
  const rule = `exactly one of \`nodeName\`, \`nodeSelector\`, or \`allNodes\` is required when ${condition}`;
  if (check.present(given, rule)) check.holds(given.length === 1, `{${listed(given)}}`, rule);
}
