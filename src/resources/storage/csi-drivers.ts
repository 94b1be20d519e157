import type { CSIDriver, TokenRequest } from '#catalog/types/storage.v1.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { flagColumn } from '../core/volumes/cells.ts';
import { STORAGE_VERSION } from './parameters.ts';

function checkTokenRequests(requests: TokenRequest[] | undefined, check: Check): void {
  const audiences = new Set<string>();
  check.each(requests, ({ audience, expirationSeconds: seconds }, at) => {
    if (!at.at('audience').unique(audience, audiences) || seconds === undefined) return;
    at.at('expirationSeconds').holds(seconds >= 600, seconds, 'may not specify a duration less than 10 minutes');
    at.at('expirationSeconds').holds(
      seconds <= 2 ** 32,
      seconds,
      'may not specify a duration larger than 2^32 seconds',
    );
  });
}

const GATED_FIELDS = [
  ['CSIServiceAccountTokenSecrets', 'serviceAccountTokenInSecrets'],
  ['MutableCSINodeAllocatableCount', 'nodeAllocatableUpdatePeriodSeconds'],
  ['SELinuxMountReadWriteOncePod', 'seLinuxMount'],
  ['VolumeLimitScaling', 'preventPodSchedulingIfMissing'],
] as const;

export const csiDrivers: ResourceDefinition = defineResource<CSIDriver>(STORAGE_VERSION, 'csidrivers', {
  requiresVersion: true,
  defaults({ spec }, features) {
    spec.attachRequired ??= true;
    spec.podInfoOnMount ??= false;
    spec.storageCapacity ??= false;
    spec.fsGroupPolicy ??= 'ReadWriteOnceWithFSType';
    spec.volumeLifecycleModes ??= ['Persistent'];
    spec.requiresRepublish ??= false;
    if (features.has('SELinuxMountReadWriteOncePod')) spec.seLinuxMount ??= false;
    if (features.has('VolumeLimitScaling')) spec.preventPodSchedulingIfMissing ??= false;
  },
  prepare({ metadata, spec }, old, { env: { features } }) {
    for (const [gate, field] of GATED_FIELDS)
      if (!features.has(gate) && old?.spec[field] === undefined) spec[field] = undefined;
    // Unlike other kinds' generations, this one is not set on create.
    if (old && !deepEqual(spec, old.spec)) metadata.generation = Number(old.metadata.generation ?? 0) + 1;
  },
  validate({ spec }, root, old, { env }) {
    const check = root.at('spec');
    const { volumeLifecycleModes: modes } = spec;
    check.at('fsGroupPolicy').oneOf(spec.fsGroupPolicy, ['File', 'None', 'ReadWriteOnceWithFSType']);
    checkTokenRequests(spec.tokenRequests, check.at('tokenRequests'));
    for (const mode of modes ?? []) check.at('volumeLifecycleModes').oneOf(mode, ['Persistent', 'Ephemeral']);
    const period = spec.nodeAllocatableUpdatePeriodSeconds ?? 10;
    check
      .at('nodeAllocatableUpdatePeriodSeconds')
      .holds(period >= 10, period, 'must be greater than or equal to 10 seconds');
    const inSecrets = spec.serviceAccountTokenInSecrets;
    if (inSecrets !== undefined && !spec.tokenRequests)
      check
        .at('serviceAccountTokenInSecrets')
        .invalid(inSecrets, 'serviceAccountTokenInSecrets is set but no tokenRequests are specified');
    if (!old) return;
    check.at('attachedRequired').immutable(spec.attachRequired, old.spec.attachRequired);
    check.at('volumeLifecycleModes').immutable(modes, old.spec.volumeLifecycleModes);
    if (env.features.has('MutableCSIDriverSpec')) return;
    check.at('fsGroupPolicy').immutable(spec.fsGroupPolicy, old.spec.fsGroupPolicy);
    check.at('podInfoOnMount').immutable(spec.podInfoOnMount, old.spec.podInfoOnMount);
  },
  warnings: ({ spec }, old, { env }) =>
    env.features.has('CSIServiceAccountTokenSecrets') &&
    spec.tokenRequests &&
    spec.serviceAccountTokenInSecrets === undefined &&
    !deepEqual(spec.tokenRequests, old?.spec.tokenRequests)
      ? [
          'spec.serviceAccountTokenInSecrets is unset; if supported by this CSI driver, set to true to prevent possible logging of tokens in volume attributes',
        ]
      : [],
  deletion: { returnsObject: true },
  columns: [
    nameColumn,
    flagColumn('AttachRequired', ({ spec }) => spec.attachRequired),
    flagColumn('PodInfoOnMount', ({ spec }) => spec.podInfoOnMount),
    flagColumn('StorageCapacity', ({ spec }) => spec.storageCapacity),
    textColumn(
      'TokenRequests',
      ({ spec }) => spec.tokenRequests?.map(({ audience }) => audience).join(',') ?? '<unset>',
    ),
    flagColumn('RequiresRepublish', ({ spec }) => spec.requiresRepublish),
    textColumn('Modes', ({ spec }) => spec.volumeLifecycleModes?.join(',')),
    ageColumn,
  ],
});
