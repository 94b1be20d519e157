import type { CustomResourceDefinition, CustomResourceDefinitionCondition } from '#catalog/types/apiextensions.v1.ts';
import { now } from '../../machinery/time.ts';

export const DEFINITIONS_VERSION = 'apiextensions.k8s.io/v1';
export const DEFINITIONS = 'customresourcedefinitions';
/** Keeps a deleted definition until its objects are gone. */
export const CLEANUP_FINALIZER = 'customresourcecleanup.apiextensions.k8s.io';

export type Finding = Omit<CustomResourceDefinitionCondition, 'lastTransitionTime'>;

type Conditions = CustomResourceDefinition['status']['conditions'];

export const isTrue = (conditions: Conditions, type: string): boolean =>
  conditions?.some((each) => each.type === type && each.status === 'True') ?? false;

export const isEstablished = ({ status }: CustomResourceDefinition): boolean =>
  isTrue(status.conditions, 'Established');

/** A condition keeps its place, and its time unless its status changes. */
export function withCondition(conditions: Conditions, finding: Finding): CustomResourceDefinitionCondition[] {
  const earlier = conditions?.find(({ type }) => type === finding.type);
  const condition = {
    ...finding,
    lastTransitionTime: earlier?.status === finding.status ? earlier.lastTransitionTime : now(),
  };
  return earlier
    ? (conditions ?? []).map((each) => (each === earlier ? condition : each))
    : [...(conditions ?? []), condition];
}
