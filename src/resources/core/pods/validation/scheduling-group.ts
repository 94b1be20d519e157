import type { PodSpec } from '#catalog/types/core.v1.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain } from '../../../../machinery/validation/formats.ts';

/** Only 1.35 has `workloadRef`. `schedulingGroup` took its place. */
export type GroupedSpec = PodSpec & { workloadRef?: { name: string; podGroup: string; podGroupReplicaKey?: string } };

/** `check` stands at the spec. */
export function checkSchedulingGroup({ schedulingGroup, workloadRef }: GroupedSpec, check: Check): void {
  if (schedulingGroup) {
    const [{ podGroupName }, at] = [schedulingGroup, check.at('schedulingGroup.podGroupName')];
    if (podGroupName === undefined) at.invalid(null, 'must specify one of: `podGroupName`');
    else at.matches(podGroupName, dnsSubdomain);
  }
  if (!workloadRef) return;
  const { name, podGroup, podGroupReplicaKey: key } = workloadRef;
  check.at('workloadRef.name').matches(name, dnsSubdomain);
  check.at('workloadRef.podGroup').matches(podGroup, dnsLabel);
  if (key) check.at('workloadRef.podGroupReplicaKey').matches(key, dnsLabel);
}
