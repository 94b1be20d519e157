import type { Lease } from '#catalog/types/coordination.v1.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { qualifiedName } from '../../machinery/validation/formats.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';

export const OLDEST_FIRST = 'OldestEmulationVersion';

export function checkStrategy(strategy: string, check: Check): void {
  // kube-apiserver names the field twice.
  if (strategy.includes('/')) check.at('strategy').matches(strategy, qualifiedName);
  else check.at('strategy').oneOf(strategy, [OLDEST_FIRST]);
}

export const leases: ResourceDefinition = defineResource<Lease>('coordination.k8s.io/v1', 'leases', {
  createOnUpdate: true,
  requiresVersion: true,
  anyFinalizer: true,
  prepare({ spec }, old, { env }) {
    if (env.features.has('CoordinatedLeaderElection')) return;
    if (old?.spec.strategy === undefined) spec.strategy = undefined;
    if (old?.spec.preferredHolder === undefined) spec.preferredHolder = undefined;
  },
  validate({ spec }, check) {
    check.at('spec.leaseDurationSeconds').positive(spec.leaseDurationSeconds);
    check.at('spec.leaseTransitions').nonNegative(spec.leaseTransitions);
    if (spec.strategy !== undefined) checkStrategy(spec.strategy, check.at('spec.strategy'));
    if (spec.preferredHolder && !spec.strategy)
      check.at('spec.preferredHolder').forbidden('may only be specified if `strategy` is defined');
  },
  columns: [nameColumn, textColumn('Holder', ({ spec }) => spec.holderIdentity), ageColumn],
});
