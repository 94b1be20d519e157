import type { Device, DeviceAttribute, ResourceSlice, ResourceSliceSpec } from '#catalog/types/resource.v1.ts';
import { stringify } from '../../machinery/json/stringify.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { now } from '../../machinery/time.ts';
import { type Check, Verbatim } from '../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain } from '../../machinery/validation/formats.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import type { Catalog } from '../../releases/catalog.ts';
import type { Feature, Features } from '../../releases/features.ts';
import { checkNodeSelector } from '../core/pods/validation/node-selector.ts';
import { checkAttributeName, checkDriverName, checkNamedList, checkPoolName, DEVICES_API } from './formats.ts';

const GATED_DEVICE_FIELDS: ReadonlyMap<Feature, readonly (keyof Device)[]> = new Map([
  ['DRADeviceTaints', ['taints']],
  ['DRAPartitionableDevices', ['consumesCounters', 'nodeName', 'nodeSelector', 'allNodes']],
  ['DRADeviceBindingConditions', ['bindsToNode', 'bindingConditions', 'bindingFailureConditions']],
  ['DRAConsumableCapacity', ['allowMultipleAllocations']],
]);

const NODE_FIELDS = ['nodeName', 'nodeSelector', 'allNodes', 'perDeviceNodeSelection'] as const;

const NUMBER = '(0|[1-9]\\d*)';
const PRERELEASE = `(${NUMBER}|\\d*[A-Za-z-][\\dA-Za-z-]*)`;
const SEMVER = new RegExp(
  `^${NUMBER}\\.${NUMBER}\\.${NUMBER}(-${PRERELEASE}(\\.${PRERELEASE})*)?(\\+[\\dA-Za-z-]+(\\.[\\dA-Za-z-]+)*)?$`,
);

export const resourceSlices: ResourceDefinition = defineResource<ResourceSlice>(DEVICES_API, 'resourceslices', {
  defaults({ spec }) {
    for (const { taints = [] } of spec.devices ?? []) for (const taint of taints) taint.timeAdded ??= now();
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
    checkNamedList(spec.devices, check.at('devices'), 128, checkDevice);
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
    if (features.has(gate) || old?.devices?.some((device) => fields.some((field) => device[field] !== undefined)))
      continue;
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
  const { nodeName, nodeSelector, allNodes } = spec;
  if (nodeName === '') check.at('nodeName').invalid('', 'must be either unset or set to a non-empty string');
  else if (nodeName) check.at('nodeName').matches(nodeName, dnsSubdomain);
  if (allNodes === false) check.at('allNodes').invalid(false, 'must be either unset or set to true');
  if (nodeSelector) {
    checkNodeSelector(nodeSelector, check.at('nodeSelector'));
    if (nodeSelector.nodeSelectorTerms?.length !== 1) {
      const shown = internalForm(catalog.type('[]core.v1.NodeSelectorTerm'), nodeSelector.nodeSelectorTerms);
      check.at('nodeSelector.nodeSelectorTerms').invalid(shown, 'must have exactly one node selector term');
    }
  }
  const listed = (fields: readonly string[]): string => fields.map((field) => `\`${field}\``).join(', ');
  const given = NODE_FIELDS.filter((field) => spec[field]);
  const rule = `exactly one of ${listed(NODE_FIELDS)} is required`;
  if (check.present(given, rule))
    check.holds(given.length === 1, `{${listed(given)}}`, `${rule}, but multiple fields are set`);
}

function checkDevice({ name, attributes = {}, capacity = {} }: Device, check: Check): void {
  check.at('name').matches(name, dnsLabel);
  const count = Object.keys(attributes).length + Object.keys(capacity).length;
  check.holds(count <= 32, count, 'the total number of attributes and capacities must not exceed 32');
  for (const [key, attribute] of Object.entries(attributes)) {
    const at = check.at('attributes').item(shortened(key));
    checkAttributeName(key, at);
    checkAttribute(attribute, at);
  }
  for (const key in capacity) checkAttributeName(key, check.at('capacity').item(shortened(key)));
}

/** A field's path shows only the two ends of a key that is longer than any valid one. */
function shortened(key: string): string {
  const longest = 63 + 1 + 32;
  return key.length <= longest ? key : `${key.slice(0, 47)}...${key.slice(-46)}`;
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
