import type { CustomResourceDefinition } from '#catalog/types/apiextensions.v1.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import type { Finding } from './conditions.ts';

export const APPROVAL_ANNOTATION = 'api-approved.kubernetes.io';

const SEE = 'see https://github.com/kubernetes/enhancements/pull/1111';

/** A definition in one of the Kubernetes project's own groups must say where it was approved. Others have nothing to say. */
export function approvalOf({ metadata, spec }: CustomResourceDefinition): Finding | undefined {
  if (!/(?:^|\.)(?:k8s|kubernetes)\.io$/.test(spec.group)) return undefined;
  const note = metadata.annotations?.[APPROVAL_ANNOTATION];
  const finding = (status: string, reason: string, message: string): Finding => ({
    type: 'KubernetesAPIApprovalPolicyConformant',
    status,
    reason,
    message,
  });
  const needed = `protected groups must have approval annotation ${quote(APPROVAL_ANNOTATION)}`;
  if (!note) return finding('False', 'MissingAnnotation', `${needed}, ${SEE}`);
  if (note.startsWith('unapproved')) return finding('False', 'UnapprovedAnnotation', `not approved: ${quote(note)}`);
  if (/^[a-zA-Z][a-zA-Z\d+.-]*:\/\/[^/\s]/.test(note) && URL.canParse(note))
    return finding('True', 'ApprovedAnnotation', `approved in ${note}`);
  return finding(
    'False',
    'InvalidAnnotation',
    `${needed} with either a URL or a reason starting with "unapproved", ${SEE}`,
  );
}
