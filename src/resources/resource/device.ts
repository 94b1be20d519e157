// What a slice says of one device: its attributes, capacities and taints.

import type { Device, DeviceAttribute } from '#catalog/types/resource.v1.ts';
import { stringify } from '../../machinery/json/stringify.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { type Check, Verbatim } from '../../machinery/validation/check.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { checkUnion } from '../declared-rules.ts';
import { LISTS } from './alpha-fields.ts';
import { checkBindingConditions } from './binding-conditions.ts';
import { isDeclared } from './declared-formats.ts';
import { atKey, checkAttributeName, checkList, checksFirstBeta, shortened } from './formats.ts';
import { checkRequestPolicy } from './request-policy.ts';
import { checkTaint } from './taints.ts';

const NUMBER = '(0|[1-9]\\d*)';
const PRERELEASE = `(${NUMBER}|\\d*[A-Za-z-][\\dA-Za-z-]*)`;
const SEMVER = new RegExp(
  `^${NUMBER}\\.${NUMBER}\\.${NUMBER}(-${PRERELEASE}(\\.${PRERELEASE})*)?(\\+[\\dA-Za-z-]+(\\.[\\dA-Za-z-]+)*)?$`,
);

const SCALARS = ['int', 'bool', 'string', 'version'] as const;

/** The devices that came in v1beta1 without `basic`, which the version that is stored cannot show. */
export const WITHOUT_BASIC = new WeakSet<Device>();

/** `old` is the device of that name in the stored slice. */
export function checkDevice(device: Device, check: Check, old: Device | undefined, catalog: Catalog): void {
  const { features } = catalog;
  const { attributes = {}, capacity = {}, taints } = device;
  if (checksFirstBeta(catalog) && WITHOUT_BASIC.has(device)) check.required();
  const count = Object.keys(attributes).length + Object.keys(capacity).length;
  check.holds(count <= 32, count, 'the total number of attributes and capacities must not exceed 32');
  const values = Object.values(attributes).reduce((sum, each) => sum + valueCount(each), 0);
  if (features.has('AttributeListFields'))
    check.holds(values <= 48, values, 'the total number of attribute values must not exceed 48');
  for (const [key, attribute] of Object.entries(attributes)) {
    checkAttributeName(key, atKey(check.at('attributes'), key, catalog), catalog);
    checkAttribute(attribute, check.at('attributes').item(shortened(key)), catalog);
  }
  if (!features.has('UnchangedDeviceFieldsUnchecked') || !deepEqual(device.capacity, old?.capacity))
    checkCapacity(device, check.at('capacity'), catalog);
  const isLater = features.has('DeviceTaintEffectNone');
  // A later release may have stored effects that this one does not know.
  if (!isLater || !deepEqual(taints, old?.taints))
    checkList(taints, check.at('taints'), isLater ? 16 : 4, catalog, (taint, at) => checkTaint(taint, at, catalog));
  checkBindingConditions(device, check, catalog);
}

const valueCount = (attribute: DeviceAttribute): number =>
  LISTS.reduce((sum, field) => sum + (attribute[field]?.length ?? 0), 0) || 1;

function checkCapacity({ capacity = {}, allowMultipleAllocations }: Device, check: Check, catalog: Catalog): void {
  for (const [key, { value, requestPolicy }] of Object.entries(capacity)) {
    checkAttributeName(key, atKey(check, key, catalog), catalog);
    if (!requestPolicy) continue;
    const at = check.item(shortened(key)).at('requestPolicy');
    if (allowMultipleAllocations) checkRequestPolicy(requestPolicy, value, at, catalog);
    else at.forbidden('allowMultipleAllocations must be true');
  }
}

function checkVersion(version: string, check: Check): void {
  check.holds(
    version.length < 1024 && SEMVER.test(version),
    version,
    'must be a string compatible with semver.org spec 2.0.0',
  );
  check.maxBytes(version, 64);
}

function checkAttribute(attribute: DeviceAttribute, check: Check, catalog: Catalog): void {
  const { features } = catalog;
  check.at('string').maxBytes(attribute.string, 64);
  check.at('strings').each(attribute.strings, (each, at) => at.maxBytes(each, 64));
  if (attribute.version !== undefined) checkVersion(attribute.version, check.at('version'));
  check.at('versions').each(attribute.versions, checkVersion);

  const fields = features.has('AttributeListFields') ? [...SCALARS, ...LISTS] : SCALARS;
  const given = fields.filter((field) => attribute[field] != null).length;
  const rule = 'exactly one value must be specified';
  if (given === 1) return;
  if (isDeclared(catalog)) checkUnion(attribute, fields, check);
  else if (given > 1)
    check.invalid(new Verbatim(`{${fields.map((field) => member(attribute, field)).join(',')}}`), rule);
  else if (features.has('DeviceCausesRevised')) check.invalid('', rule);
  else check.required(rule);
}

/** Under Go's name, such as `IntValue` or `IntValues`. */
function member(attribute: DeviceAttribute, field: keyof DeviceAttribute): string {
  const name = field.replace(
    /^(.)(.*?)(s?)$/,
    (_, first, rest, plural) => `${first.toUpperCase()}${rest}Value${plural}`,
  );
  return `"${name}":${stringify(attribute[field] ?? null)}`;
}
