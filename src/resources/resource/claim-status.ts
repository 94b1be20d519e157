// What the scheduler has allocated for a claim, who uses it, and what drivers report about its devices.

import type {
  AllocatedDeviceStatus,
  AllocationResult,
  NetworkDeviceData,
  ResourceClaim,
  ResourceClaimStatus,
} from '#catalog/types/resource.v1.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { type Check, Verbatim } from '../../machinery/validation/check.ts';
import { checkConditions } from '../../machinery/validation/conditions.ts';
import { dnsLabel } from '../../machinery/validation/formats.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { interfaceAddress } from '../../machinery/validation/ip.ts';
import type { Rules } from '../../registry/definition.ts';
import type { Catalog } from '../../releases/catalog.ts';
import type { Features } from '../../releases/features.ts';
import { checkNodeSelector } from '../core/pods/validation/node-selector.ts';
import { checkAdminAccess } from './admin-access.ts';
import { checkBindingConditions, hasBindingConditions } from './binding-conditions.ts';
import {
  asksForAdminAccess,
  asksForShares,
  checkRequestReference,
  checkRequestReferences,
  requestNames,
} from './claim-spec.ts';
import { checkDeclaredDriver, checkDeclaredPool, checkDeclaredUuid, isDeclared } from './declared-formats.ts';
import {
  checkConfiguration,
  checkDriverName,
  checkKeyedList,
  checkList,
  checkOpaqueData,
  checkPoolName,
  type DeviceId,
  idOf,
  MAX_RESULTS,
  reportRepeated,
} from './formats.ts';
import { checkStatusAccess } from './status-access.ts';
import { checkTolerations } from './taints.ts';

const CONSUMERS = { max: 256, key: 'uid', type: 'ResourceClaimConsumerReference' } as const;

/** kube-apiserver's messages show the shape of a device's id, and none of its values. */
const SHOWN_ID = '{"Driver":{},"Pool":{},"Device":{},"ShareID":{}}';

const allocatedIds = ({ allocation }: ResourceClaimStatus): Set<string> =>
  new Set(allocation?.devices.results?.map(idOf));

export const claimStatus: Rules<ResourceClaim, ResourceClaim> = {
  prepare({ metadata, status }, old, { env }) {
    const { labels, annotations, finalizers, ownerReferences } = old.metadata;
    Object.assign(metadata, { labels, annotations, finalizers, ownerReferences });
    dropGatedFields(status, old, env.features);
    // A scheduler that deallocates need not know about the drivers' reports.
    const [before, now] = [allocatedIds(old.status), allocatedIds(status)];
    const reports = status.devices?.filter((report) => now.has(idOf(report)) || !before.has(idOf(report)));
    status.devices = reports?.length ? reports : undefined;
  },
  async validate(claim, root, old, write) {
    const { catalog, features } = write.env;
    const { allocation, devices } = claim.status;
    const check = root.at('status');
    if (features.has('DRAResourceClaimGranularStatusAuthorization'))
      await checkStatusAccess(claim.status, old.status, check, write);
    checkReservations(claim, check.at('reservedFor'), old, catalog);
    checkReports(devices, check.at('devices'), allocatedIds(claim.status), catalog);
    if (!allocation || deepEqual(allocation, old.status.allocation)) return;
    if (!old.status.allocation?.devices.results?.some(({ adminAccess }) => adminAccess))
      checkAdminAccess(allocation.devices.results, check.at('allocation.devices.results'), write);
    const at = check.at('allocation');
    if (!old.status.allocation) checkAllocation(allocation, at, requestNames(claim.spec.devices), catalog);
    else if (isDeclared(catalog)) at.invalid(null, 'field cannot be modified once set');
    else at.invalid(internalForm(catalog.type('resource.v1.AllocationResult'), allocation), 'field is immutable');
  },
};

function dropGatedFields(status: ResourceClaimStatus, { spec, status: old }: ResourceClaim, features: Features): void {
  if (!features.has('DRAResourceClaimDeviceStatus') && !old.devices) status.devices = undefined;
  const { allocation, devices = [] } = status;
  const results = allocation?.devices.results ?? [];
  const had = old.allocation?.devices.results ?? [];
  const hadAdminAccess = asksForAdminAccess(spec.devices) || had.some(({ adminAccess }) => adminAccess !== undefined);
  if (!features.has('DRAAdminAccess') && !hadAdminAccess) for (const result of results) result.adminAccess = undefined;
  if (
    !features.has('DRAConsumableCapacity') &&
    !asksForShares(spec.devices) &&
    !had.some(({ shareID, consumedCapacity }) => shareID ?? consumedCapacity)
  ) {
    for (const result of results) result.consumedCapacity = undefined;
    for (const each of [...results, ...devices]) each.shareID = undefined;
  }
  // Its gate is alpha in every release, and cannot be opened here.
  if (!had.some(({ skipNodeOperations }) => skipNodeOperations))
    for (const result of results) delete result.skipNodeOperations;
  const isRevised = features.has('GatedClaimFieldsRevised');
  const keepsBinding =
    (isRevised
      ? features.has('DRADeviceBindingConditions')
      : hasBindingConditions(features) || old.allocation?.allocationTimestamp) ||
    had.some((result) => result.bindingConditions ?? result.bindingFailureConditions);
  if (!allocation || keepsBinding) return;
  if (!isRevised) allocation.allocationTimestamp = undefined;
  for (const result of results)
    Object.assign(result, { bindingConditions: undefined, bindingFailureConditions: undefined });
}

function checkReservations(
  { metadata, status }: ResourceClaim,
  check: Check,
  old: ResourceClaim,
  catalog: Catalog,
): void {
  const { reservedFor, allocation } = status;
  if (!reservedFor) return;
  checkKeyedList(reservedFor, check, CONSUMERS, catalog, (consumer, at) => {
    for (const field of ['resource', 'name', 'uid'] as const) at.at(field).present(consumer[field]);
  });
  const before = new Map(old.status.reservedFor?.map((consumer) => [consumer.uid, consumer]));
  if (!allocation) check.forbidden('may not be specified when `allocated` is not set');
  else if (metadata.deletionTimestamp && reservedFor.some((consumer) => !deepEqual(consumer, before.get(consumer.uid))))
    check.forbidden('new entries may not be added while `deallocationRequested` or `deletionTimestamp` are set');
}

function checkShareId(id: string, check: Check): void {
  const problem = uuidProblem(id);
  if (problem) check.invalid(id, `error validating uid: ${problem}`);
  else if (id.length !== 36 || id !== id.toLowerCase())
    check.invalid(
      id,
      'uid must be in RFC 4122 normalized form, `xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx` with lowercase hexadecimal characters',
    );
}

/** A UUID can also be written without dashes, in braces or as a URN. */
function uuidProblem(id: string): string | undefined {
  const length = Buffer.byteLength(id);
  if (![32, 36, 38, 45].includes(length)) return `invalid UUID length: ${length}`;
  const digits = id.replace(/^urn:uuid:|^\{(.*)\}$/i, '$1');
  return /^(?:[\da-f]{32}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i.test(digits) ? undefined : 'invalid UUID format';
}

function checkDeviceId(
  { driver, pool, device, shareID }: DeviceId,
  check: Check,
  catalog: Catalog,
  isResult = false,
): void {
  const declared = isDeclared(catalog);
  if (shareID !== undefined) (declared ? checkDeclaredUuid : checkShareId)(shareID, check.at('shareID'));
  (declared && isResult ? checkDeclaredDriver : checkDriverName)(driver, check.at('driver'), catalog);
  (declared && isResult ? checkDeclaredPool : checkPoolName)(pool, check.at('pool'));
  check.at('device').matches(device, dnsLabel);
}

function checkAllocation(
  { devices, nodeSelector }: AllocationResult,
  check: Check,
  requests: ReadonlySet<string>,
  catalog: Catalog,
): void {
  checkList(devices.results, check.at('devices.results'), MAX_RESULTS, catalog, (result, at) => {
    checkRequestReference(result.request, at.at('request'), requests);
    checkDeviceId(result, at, catalog, true);
    checkBindingConditions(result, at, catalog);
    if (catalog.features.has('AllocatedTolerationsChecked'))
      checkTolerations(result.tolerations, at.at('tolerations'), catalog);
  });
  checkList(devices.config, check.at('devices.config'), 64, catalog, (config, at) => {
    if (at.at('source').present(config.source)) at.at('source').oneOf(config.source, ['FromClaim', 'FromClass']);
    checkRequestReferences(config.requests, at.at('requests'), requests, catalog);
    checkConfiguration(config, at, catalog);
  });
  if (nodeSelector) checkNodeSelector(nodeSelector, check.at('nodeSelector'));
}

function checkReports(
  reports: AllocatedDeviceStatus[] | undefined,
  check: Check,
  allocated: ReadonlySet<string>,
  catalog: Catalog,
): void {
  const seen = new Set<string>();
  check.each(reports, (report, at) => {
    const id = idOf(report);
    checkDeviceId(report, at, catalog);
    at.holds(allocated.has(id), new Verbatim(SHOWN_ID), 'must be an allocated device in the claim');
    if (seen.has(id))
      reportRepeated(
        report,
        at,
        { field: 'deviceID', value: new Verbatim(SHOWN_ID), type: 'AllocatedDeviceStatus' },
        catalog,
      );
    seen.add(id);
    at.at('conditions').maxItems(report.conditions, 8);
    checkConditions(report.conditions, at.at('conditions'), catalog.features);
    if (report.data != null) checkOpaqueData(report.data, at.at('data'));
    if (report.networkData) checkNetworkData(report.networkData, at.at('networkData'), catalog);
  });
}

function checkNetworkData(
  { interfaceName, hardwareAddress, ips }: NetworkDeviceData,
  check: Check,
  catalog: Catalog,
): void {
  check.at('interfaceName').maxBytes(interfaceName, 256);
  check.at('hardwareAddress').maxBytes(hardwareAddress, 128);
  const seen = new Set<string>();
  checkList(ips, check.at('ips'), 16, catalog, (address, at) => {
    at.matches(address, interfaceAddress);
    at.unique(address, seen);
  });
}
