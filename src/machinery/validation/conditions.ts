import type { Condition } from '#catalog/types/meta.v1.ts';
import type { Check } from './check.ts';
import { patterned, qualifiedName } from './formats.ts';
import type { MetadataFeatures } from './metadata.ts';

const conditionReason = patterned(
  '[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?',
  Infinity,
  "a condition reason must start with alphabetic character, optionally followed by a string of alphanumeric characters or '_,:', and must end with an alphanumeric character or '_'",
  'my_name',
  'MY_NAME',
  'MyName',
  'ReasonA,ReasonB',
  'ReasonA:ReasonB',
);

/** For the kinds that use the common Condition type. */
export function checkConditions(
  conditions: Condition[] | null | undefined,
  check: Check,
  features?: MetadataFeatures,
): void {
  const isDeclarative = features?.has('DeclarativeMetadata');
  const types = new Set<string>();
  check.each(conditions, ({ type, status, observedGeneration = 0, lastTransitionTime, reason, message }, at) => {
    (isDeclarative ? at : at.at('type')).unique(type, types);
    if (!isDeclarative || at.at('type').present(type, 'is required')) at.at('type').matches(type, qualifiedName);
    if (!isDeclarative || at.at('status').present(status)) at.at('status').oneOf(status, ['False', 'True', 'Unknown']);
    at.at('observedGeneration').holds(
      observedGeneration >= 0,
      observedGeneration,
      'must be greater than or equal to zero',
    );
    at.at('lastTransitionTime').present(lastTransitionTime);
    if (at.at('reason').present(reason)) {
      at.at('reason').matches(reason, conditionReason);
      at.at('reason').maxBytes(reason, 1024);
    }
    at.at('message').maxBytes(message, 32 << 10);
  });
}
