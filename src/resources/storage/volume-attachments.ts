import type { VolumeAttachment, VolumeAttachmentSource } from '#catalog/types/storage.v1.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsSubdomain } from '../../machinery/validation/formats.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition, type Write } from '../../registry/definition.ts';
import type { Features } from '../../releases/features.ts';
import { flagColumn } from '../core/volumes/cells.ts';
import { showStorageValue } from '../core/volumes/internal-forms.ts';
import { checkDriverName, defaultVolumeSource } from '../core/volumes/volume-sources.ts';
import { checkInlineVolumeSpec } from '../core/volumes/volume-spec.ts';
import { keepMetadata } from '../keep-metadata.ts';
import { checkTotalSize, STORAGE_VERSION } from './parameters.ts';

const ERRORS = ['attachError', 'detachError'] as const;
const EXACTLY_ONE = 'must specify exactly one of inlineVolumeSpec and persistentVolumeName';

function checkSource({ persistentVolumeName: name, inlineVolumeSpec }: VolumeAttachmentSource, check: Check): void {
  if (!inlineVolumeSpec && name === undefined) check.required(EXACTLY_ONE);
  else if (!inlineVolumeSpec)
    check.at('persistentVolumeName').present(name, 'must specify non empty persistentVolumeName');
  else if (name !== undefined) check.forbidden(EXACTLY_ONE);
  else checkInlineVolumeSpec(inlineVolumeSpec, check.at('inlineVolumeSpec'));
}

function checkContent({ spec, status }: VolumeAttachment, check: Check, features: Features): void {
  if (check.at('spec.attacher').present(spec.attacher) && features.has('AttacherAlwaysChecked'))
    checkDriverName(spec.attacher, check.at('spec.attacher'));
  checkSource(spec.source, check.at('spec.source'));
  check.at('spec.nodeName').matches(spec.nodeName, dnsSubdomain);
  checkTotalSize(status.attachmentMetadata, check.at('status.attachmentMetadata'));
  for (const field of ERRORS) {
    // Older messages name another limit than the one that holds.
    const named = features.has('VolumeErrorLimitNamed') ? 1024 : 256 << 10;
    if (Buffer.byteLength(status[field]?.message ?? '') > 1024) check.at(`status.${field}.message`).tooLong(named);
    check.at(`status.${field}.errorCode`).between(status[field]?.errorCode, 0, 2 ** 31 - 1);
  }
}

function validate(attachment: VolumeAttachment, check: Check, old: VolumeAttachment | undefined, { env }: Write): void {
  const { spec } = attachment;
  checkContent(attachment, check, env.features);
  if (!old) {
    if (!env.features.has('AttacherAlwaysChecked')) checkDriverName(spec.attacher, check.at('spec.attacher'));
    const name = spec.source.persistentVolumeName;
    if (name !== undefined) check.at('spec.source.persistentVolumeName').matches(name, dnsSubdomain);
    return;
  }
  // kube-apiserver checks an update twice, and clients see both sets of causes.
  checkContent(attachment, check, env.features);
  if (!deepEqual(spec, old.spec)) {
    check.at('spec').invalid(showStorageValue(env, 'storage.v1.VolumeAttachmentSpec', spec), 'field is immutable');
  }
}

export const volumeAttachments: ResourceDefinition = defineResource<VolumeAttachment>(
  STORAGE_VERSION,
  'volumeattachments',
  {
    requiresVersion: true,
    recheckMetadata: 'whole',
    defaults({ spec: { source } }) {
      if (source.inlineVolumeSpec) defaultVolumeSource(source.inlineVolumeSpec);
    },
    validate,
    subresources: {
      status: {
        recheckMetadata: 'whole',
        ignored: [['metadata'], ['spec']],
        prepare(attachment, old, { env }) {
          keepMetadata(attachment, old);
          if (env.features.has('MutableCSINodeAllocatableCount')) return;
          for (const field of ERRORS) {
            const error = attachment.status[field];
            if (error && old.status[field]?.errorCode === undefined) error.errorCode = undefined;
          }
        },
        validate,
      },
    },
    deletion: { returnsObject: true },
    columns: [
      nameColumn,
      { ...textColumn('Attacher', ({ spec }: VolumeAttachment) => spec.attacher), format: 'name' },
      textColumn('PV', ({ spec }) => spec.source.persistentVolumeName),
      textColumn('Node', ({ spec }) => spec.nodeName),
      flagColumn('Attached', ({ status }) => status.attached),
      ageColumn,
    ],
  },
);
