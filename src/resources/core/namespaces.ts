import type { Namespace } from '#catalog/types/core.v1.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsLabel, qualifiedName } from '../../machinery/validation/formats.ts';
import { checkFinalizerDomain, nameLike } from '../../machinery/validation/metadata.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';

/** The namespace controller takes it away once the namespace is empty. */
const CONTENT_FINALIZER = 'kubernetes';

function checkFinalizer(finalizer: string, check: Check): void {
  check.matches(finalizer, qualifiedName);
  checkFinalizerDomain(finalizer, check);
}

function labelWithName(metadata: Namespace['metadata']): void {
  if (metadata.name) metadata.labels = { ...metadata.labels, 'kubernetes.io/metadata.name': metadata.name };
}

export const namespaces: ResourceDefinition = defineResource<Namespace>('v1', 'namespaces', {
  name: nameLike(dnsLabel),
  defaults({ metadata, status }) {
    labelWithName(metadata);
    status.phase ??= 'Active';
  },
  prepare({ metadata, spec, status }, old) {
    // Only now is a generated name known. One that is no valid name is refused as such, and not as a label too.
    if (dnsLabel(metadata.name ?? '').length === 0) labelWithName(metadata);
    if (old) spec.finalizers = old.spec.finalizers;
    else {
      status.phase = 'Active';
      if (!spec.finalizers?.includes(CONTENT_FINALIZER))
        spec.finalizers = [...(spec.finalizers ?? []), CONTENT_FINALIZER];
    }
  },
  validate({ spec }, check, old) {
    if (!old) for (const finalizer of spec.finalizers ?? []) checkFinalizer(finalizer, check.at('spec.finalizers'));
  },
  subresources: {
    status: {
      validate({ metadata, status: { phase = '' } }, check) {
        const [wanted, when] = metadata.deletionTimestamp ? ['Terminating', 'not empty'] : ['Active', 'empty'];
        check
          .at('status.Phase')
          .holds(phase === wanted, phase, `may only be '${wanted}' if \`deletionTimestamp\` is ${when}`);
      },
    },
    finalize: {
      ignored: [['status']],
      prepare(namespace, old) {
        namespace.status = old.status;
      },
      validate: ({ spec }, check) => check.at('spec.finalizers').each(spec.finalizers, checkFinalizer),
    },
  },
  deletion: {
    begin({ status }) {
      status.phase = 'Terminating';
    },
    isHeld: ({ spec }) => Boolean(spec.finalizers?.length),
  },
  fields: { 'status.phase': ({ status }) => status.phase ?? '' },
  columns: [nameColumn, textColumn('Status', ({ status }) => status.phase), ageColumn],
});
