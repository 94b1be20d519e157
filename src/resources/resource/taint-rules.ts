import type { DeviceTaintRule } from '#catalog/types/resource.v1beta2.ts';
import { now } from '../../machinery/time.ts';
import { checkConditions } from '../../machinery/validation/conditions.ts';
import { dnsLabel } from '../../machinery/validation/formats.ts';
import { ageColumn, ageOf, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineForm, defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { keepMetadata } from '../keep-metadata.ts';
import { checkDriverName, checkPoolName, DEVICES_API } from './formats.ts';
import { checkTaint, defaultTaints } from './taints.ts';

/** Every release that serves the kind has it in this version. */
const BETA = 'resource.k8s.io/v1beta2';

const defaults = ({ spec }: DeviceTaintRule): void => defaultTaints([spec.taint]);

export const taintRules: ResourceDefinition = defineResource<DeviceTaintRule>(BETA, 'devicetaintrules', {
  defaults,
  prepare({ spec: { taint } }, old) {
    // A toleration's seconds count from when the present effect began.
    if (old && taint.effect !== old.spec.taint.effect && taint.timeAdded === old.spec.taint.timeAdded)
      taint.timeAdded = now();
  },
  generation: ({ spec }) => spec,
  validate({ spec }, check, old, { env: { catalog } }) {
    const { driver, pool, device } = spec.deviceSelector ?? {};
    if (driver !== undefined) checkDriverName(driver, check.at('spec.deviceSelector.driver'), catalog);
    if (pool !== undefined) checkPoolName(pool, check.at('spec.deviceSelector.pool'));
    if (device !== undefined) check.at('spec.deviceSelector.device').matches(device, dnsLabel);
    checkTaint(spec.taint, check.at('spec.taint'), catalog, old?.spec.taint);
  },
  subresources: {
    status: {
      ignored: [['metadata'], ['spec']],
      prepare: keepMetadata,
      validate({ status }, check, _old, { env }) {
        checkConditions(status.conditions, check.at('status.conditions'), env.features);
        check.at('status.conditions').maxItems(status.conditions, 8);
      },
    },
  },
  deletion: { returnsObject: true },
  columns: [
    nameColumn,
    textColumn('Key', ({ spec }) => spec.taint.key),
    textColumn('Value', ({ spec }) => spec.taint.value),
    textColumn('Effect', ({ spec }) => spec.taint.effect),
    textColumn('TimeAdded', ({ spec }) => spec.taint.timeAdded && ageOf(spec.taint.timeAdded)),
    ageColumn,
  ],
});

/** In v1 an update must give its `resourceVersion`, and a delete answers with a Status. */
export const taintRulesV1: ResourceDefinition = {
  ...defineForm<DeviceTaintRule, DeviceTaintRule>(DEVICES_API, taintRules.resource, {
    of: taintRules,
    read: (stored) => stored,
    write: (shown) => ({ ...shown, apiVersion: BETA }),
    defaults,
  }),
  definition: { ...taintRules.definition, requiresVersion: true, deletion: undefined },
};
