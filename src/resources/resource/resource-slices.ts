import type {
  Device,
  DeviceAttribute,
  DeviceTaint,
  ResourceSlice,
  ResourceSliceSpec,
} from '#catalog/types/resource.v1.ts';
import { stringify } from '../../machinery/json/stringify.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { now } from '../../machinery/time.ts';
import { type Check, Verbatim } from '../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain, labelValue, qualifiedName } from '../../machinery/validation/formats.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import type { Catalog } from '../../releases/catalog.ts';
import type { Feature, Features } from '../../releases/features.ts';
import { checkNodeSelector } from '../core/pods/validation/node-selector.ts';
import { checkBindingConditions, hasBindingConditions } from './binding-conditions.ts';
import { checkCounters } from './counters.ts';
import {
  checkAttributeName,
  checkDriverName,
  checkList,
  checkNamedList,
  checkPoolName,
  checksFirstBeta,
  DEVICES_API,
  shortened,
} from './formats.ts';
import { checkRequestPolicy } from './request-policy.ts';

const GATED_DEVICE_FIELDS: ReadonlyMap<Feature, readonly (keyof Device)[]> = new Map([
  ['DRADeviceTaints', ['taints']],
  ['DRAPartitionableDevices', ['consumesCounters', 'nodeName', 'nodeSelector', 'allNodes']],
  ['DRADeviceBindingConditions', ['bindsToNode', 'bindingConditions', 'bindingFailureConditions']],
  ['DRAConsumableCapacity', ['allowMultipleAllocations']],
]);

const NODE_FIELDS = ['nodeName', 'nodeSelector', 'allNodes', 'perDeviceNodeSelection'] as const;

const UNSET_OR_TRUE = 'must be either unset or set to true';

const listed = (fields: readonly string[]): string => fields.map((field) => `\`${field}\``).join(', ');

const NUMBER = '(0|[1-9]\\d*)';
const PRERELEASE = `(${NUMBER}|\\d*[A-Za-z-][\\dA-Za-z-]*)`;
const SEMVER = new RegExp(
  `^${NUMBER}\\.${NUMBER}\\.${NUMBER}(-${PRERELEASE}(\\.${PRERELEASE})*)?(\\+[\\dA-Za-z-]+(\\.[\\dA-Za-z-]+)*)?$`,
);

export function defaultTaints(taints: Device['taints'] = []): void {
  for (const taint of taints) taint.timeAdded ??= now();
}

export const resourceSlices: ResourceDefinition = defineResource<ResourceSlice>(DEVICES_API, 'resourceslices', {
  defaults({ spec }) {
    for (const { taints } of spec.devices ?? []) defaultTaints(taints);
  },
  prepare({ metadata, spec }, old, { env }) {
    // Even a change that is then dropped counts.
    if (old && !deepEqual(spec, old.spec)) metadata.generation = Number(old.metadata.generation ?? 0) + 1;
    dropGatedFields(spec, old?.spec, env.features);
  },
  generation: ({ spec }) => spec,
  validate({ spec }, root, old, { env }) {
    const check = root.at('spec');
    const { name, generation, resourceSliceCount: count } = spec.pool;
    checkDriverName(spec.driver, check.at('driver'));
    checkPoolName(name, check.at('pool.name'));
    check.at('pool.resourceSliceCount').holds(count > 0, count, 'must be greater than zero');
    check.at('pool.generation').holds(generation >= 0, generation, 'must be greater than or equal to zero');
    checkNodes(spec, check, env.catalog);
    checkNamedList(spec.devices, check.at('devices'), 128, (device, at) => {
      at.at('name').matches(device.name, dnsLabel);
      checkDevice(device, checksFirstBeta(env.catalog) ? at.at('basic') : at);
      checkDeviceNodes(device, at, spec);
    });
    checkCounters(spec, check);
    if (!old) return;
    check.at('pool.name').immutable(name, old.spec.pool.name);
    check.at('driver').immutable(spec.driver, old.spec.driver);
    check.at('nodeName').immutable(spec.nodeName, old.spec.nodeName);
  },
  deletion: { returnsObject: true },
  fields: { 'spec.nodeName': ({ spec }) => spec.nodeName ?? '', 'spec.driver': ({ spec }) => spec.driver },
  columns: [
    nameColumn,
    textColumn('Node', ({ spec }) => spec.nodeName),
    textColumn('Driver', ({ spec }) => spec.driver),
    textColumn('Pool', ({ spec }) => spec.pool.name),
    ageColumn,
  ],
});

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

function checkTaint({ key, value, effect }: DeviceTaint, check: Check): void {
  check.at('key').matches(key, qualifiedName);
  check.at('value').matches(value, labelValue);
  if (check.at('effect').present(effect)) check.at('effect').oneOf(effect, ['NoExecute', 'NoSchedule']);
}

function checkDevice(device: Device, check: Check): void {
  const { attributes = {}, capacity = {} } = device;
  const count = Object.keys(attributes).length + Object.keys(capacity).length;
  check.holds(count <= 32, count, 'the total number of attributes and capacities must not exceed 32');
  for (const [key, attribute] of Object.entries(attributes)) {
    const at = check.at('attributes').item(shortened(key));
    checkAttributeName(key, at);
    checkAttribute(attribute, at);
  }
  for (const [key, { value, requestPolicy }] of Object.entries(capacity)) {
    const at = check.at('capacity').item(shortened(key));
    checkAttributeName(key, at);
    if (!requestPolicy) continue;
    if (device.allowMultipleAllocations) checkRequestPolicy(requestPolicy, value, at.at('requestPolicy'));
    else at.at('requestPolicy').forbidden('allowMultipleAllocations must be true');
  }
  checkList(device.taints, check.at('taints'), 4, checkTaint);
  checkBindingConditions(device, check);
}

function checkAttribute({ int, bool, string, version }: DeviceAttribute, check: Check): void {
  check.at('string').maxBytes(string, 64);
  if (version !== undefined) {
    check
      .at('version')
      .holds(
        version.length < 1024 && SEMVER.test(version),
        version,
        'must be a string compatible with semver.org spec 2.0.0',
      );
    check.at('version').maxBytes(version, 64);
  }
  const shown = {
    IntValue: int ?? null,
    BoolValue: bool ?? null,
    StringValue: string ?? null,
    VersionValue: version ?? null,
  };
  const given = Object.values(shown).filter((value) => value !== null);
  const rule = 'exactly one value must be specified';
  if (check.present(given, rule) && given.length > 1) {
    const members = Object.entries(shown).map(([field, value]) => `"${field}":${stringify(value)}`);
    check.invalid(new Verbatim(`{${members.join(',')}}`), rule);
  }
}
