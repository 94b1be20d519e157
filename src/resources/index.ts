import type { ResourceDefinition } from '../registry/definition.ts';
import { mutatingPolicies, mutatingPolicyBindings } from './admissionregistration/mutating-policies.ts';
import { policies } from './admissionregistration/policies.ts';
import { policyBindings } from './admissionregistration/policy-bindings.ts';
import {
  mutatingWebhookConfigurations,
  validatingWebhookConfigurations,
} from './admissionregistration/webhook-configurations.ts';
import { ALIKE_VERSIONS } from './alike-versions.ts';
import { controllerRevisions } from './apps/controller-revisions.ts';
import { daemonSets } from './apps/daemon-sets.ts';
import { deployments } from './apps/deployments.ts';
import { replicaSets } from './apps/replica-sets.ts';
import { statefulSets } from './apps/stateful-sets.ts';
import { selfSubjectReviews, tokenReviews } from './authentication/reviews.ts';
import {
  localSubjectAccessReviews,
  selfSubjectAccessReviews,
  subjectAccessReviews,
} from './authorization/access-reviews.ts';
import { selfSubjectRulesReviews } from './authorization/rules-reviews.ts';
import { autoscalers } from './autoscaling/autoscalers.ts';
import { autoscalersV1 } from './autoscaling/v1-form.ts';
import { cronJobs } from './batch/cron-jobs.ts';
import { jobs } from './batch/jobs.ts';
import { podRequests, podRequestsV1 } from './certificates/pod-requests.ts';
import { signingRequests } from './certificates/signing-requests.ts';
import { trustBundles } from './certificates/trust-bundles.ts';
import { leaseCandidates } from './coordination/lease-candidates.ts';
import { leases } from './coordination/leases.ts';
import { componentStatuses } from './core/component-statuses.ts';
import { configMaps } from './core/config-maps.ts';
import { endpoints } from './core/endpoints.ts';
import { events } from './core/events.ts';
import { limitRanges } from './core/limit-ranges.ts';
import { namespaces } from './core/namespaces.ts';
import { nodes } from './core/nodes.ts';
import { podTemplates } from './core/pod-templates.ts';
import { bindings } from './core/pods/binding.ts';
import { pods } from './core/pods/pods.ts';
import { replicationControllers } from './core/replication-controllers.ts';
import { resourceQuotas } from './core/resource-quotas.ts';
import { secrets } from './core/secrets.ts';
import { serviceAccounts } from './core/service-accounts.ts';
import { services } from './core/services/services.ts';
import { persistentVolumeClaims } from './core/volumes/persistent-volume-claims.ts';
import { persistentVolumes } from './core/volumes/persistent-volumes.ts';
import { endpointSlices } from './discovery/endpoint-slices.ts';
import { newEvents } from './events/events.ts';
import { FLOW_CONTROL_BETAS } from './flowcontrol/flow-control-betas.ts';
import { flowSchemas } from './flowcontrol/flow-schemas.ts';
import { priorityLevels } from './flowcontrol/priority-levels.ts';
import { ingressClasses } from './networking/ingress-classes.ts';
import { ingresses } from './networking/ingresses.ts';
import { ipAddresses } from './networking/ip-addresses.ts';
import { networkPolicies } from './networking/network-policies.ts';
import { serviceCidrs } from './networking/service-cidrs.ts';
import { runtimeClasses } from './node/runtime-classes.ts';
import { disruptionBudgets } from './policy/disruption-budgets.ts';
import { clusterRoleBindings, roleBindings } from './rbac/bindings.ts';
import { clusterRoles, roles } from './rbac/roles.ts';
import { resourceClaims, resourceClaimTemplates } from './resource/claims.ts';
import { deviceClasses } from './resource/device-classes.ts';
import { resourceSlices } from './resource/resource-slices.ts';
import { taintRules, taintRulesV1 } from './resource/taint-rules.ts';
import { DEVICES_V1BETA1 } from './resource/v1beta1-forms.ts';
import { podGroups } from './scheduling/pod-groups.ts';
import { priorityClasses } from './scheduling/priority-classes.ts';
import { workloads } from './scheduling/workloads.ts';
import { csiDrivers } from './storage/csi-drivers.ts';
import { csiNodes } from './storage/csi-nodes.ts';
import { csiStorageCapacities } from './storage/csi-storage-capacities.ts';
import { storageClasses } from './storage/storage-classes.ts';
import { volumeAttachments } from './storage/volume-attachments.ts';
import { volumeAttributesClasses } from './storage/volume-attributes-classes.ts';
import { migrations } from './storagemigration/migrations.ts';

/** The rules of the built-in resources, by API group. The catalog says which of them a release serves. */
export const BUILT_IN_RESOURCES: readonly ResourceDefinition[] = [
  policies,
  policyBindings,
  mutatingPolicies,
  mutatingPolicyBindings,
  mutatingWebhookConfigurations,
  validatingWebhookConfigurations,
  controllerRevisions,
  daemonSets,
  deployments,
  replicaSets,
  statefulSets,
  selfSubjectReviews,
  tokenReviews,
  localSubjectAccessReviews,
  selfSubjectAccessReviews,
  subjectAccessReviews,
  selfSubjectRulesReviews,
  autoscalers,
  autoscalersV1,
  cronJobs,
  jobs,
  podRequests,
  podRequestsV1,
  signingRequests,
  trustBundles,
  leaseCandidates,
  leases,
  componentStatuses,
  configMaps,
  endpoints,
  events,
  limitRanges,
  namespaces,
  nodes,
  podTemplates,
  bindings,
  pods,
  replicationControllers,
  resourceQuotas,
  secrets,
  serviceAccounts,
  services,
  persistentVolumeClaims,
  persistentVolumes,
  endpointSlices,
  newEvents,
  ...FLOW_CONTROL_BETAS,
  flowSchemas,
  priorityLevels,
  ingressClasses,
  ingresses,
  ipAddresses,
  networkPolicies,
  serviceCidrs,
  runtimeClasses,
  disruptionBudgets,
  clusterRoleBindings,
  roleBindings,
  clusterRoles,
  roles,
  resourceClaimTemplates,
  resourceClaims,
  deviceClasses,
  resourceSlices,
  taintRules,
  taintRulesV1,
  podGroups,
  priorityClasses,
  workloads,
  csiDrivers,
  csiNodes,
  csiStorageCapacities,
  storageClasses,
  volumeAttachments,
  volumeAttributesClasses,
  migrations,
  ...DEVICES_V1BETA1,
  ...ALIKE_VERSIONS,
];
