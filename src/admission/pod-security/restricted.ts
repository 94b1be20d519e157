// The controls that ask a pod to give up all that it can do without.
import { seccompNotUnconfined } from './baseline.ts';
import {
  type Control,
  inContainers,
  inPodOrContainers,
  listed,
  offenceAmong,
  outside,
  quoted,
  violation,
} from './control.ts';

const SAFE_VOLUMES = [
  'configMap',
  'csi',
  'downwardAPI',
  'emptyDir',
  'ephemeral',
  'image',
  'persistentVolumeClaim',
  'projected',
  'secret',
];

/** Since 1.25 a Windows pod is spared what it cannot set. */
const onLinux =
  (control: Control): Control =>
  (pod) =>
    pod.minor >= 25 && pod.spec.os?.name === 'windows' ? undefined : control(pod);

export const noEscalation = onLinux((pod) =>
  violation(
    'allowPrivilegeEscalation != false',
    inContainers(pod, ({ allowPrivilegeEscalation }) => allowPrivilegeEscalation !== false),
    () => 'must set securityContext.allowPrivilegeEscalation=false',
  ),
);

export const noCapabilities = onLinux((pod) => {
  const keeping = inContainers(pod, ({ capabilities }) => !capabilities?.drop?.includes('ALL'));
  const adding = inContainers(pod, ({ capabilities }) => outside(['NET_BIND_SERVICE'], capabilities?.add));
  const details = [
    keeping && `${keeping.who} must set securityContext.capabilities.drop=["ALL"]`,
    adding && `${adding.who} must not include ${quoted(adding.values)} in securityContext.capabilities.add`,
  ];
  return (keeping ?? adding) && { reason: 'unrestricted capabilities', detail: details.filter(Boolean).join('; ') };
});

export const safeVolumes: Control = ({ spec: { volumes = [] } }) =>
  violation(
    'restricted volume types',
    offenceAmong('volume', volumes, ({ name, ...sources }) => {
      const kinds = Object.entries(sources).flatMap(([kind, source]) => (source ? kind : []));
      return kinds.length > 0 ? outside(SAFE_VOLUMES, kinds) : ['unknown'];
    }),
    ({ verbEnding, values }) => `use${verbEnding} ${listed('restricted volume type', values)}`,
  );

export const nonRoot: Control = (pod) => {
  const reason = 'runAsNonRoot != true';
  const stated = inPodOrContainers(pod, ({ runAsNonRoot }) => runAsNonRoot === false);
  if (stated) return violation(reason, stated, () => 'must not set securityContext.runAsNonRoot=false');
  const silent = inContainers(pod, ({ runAsNonRoot = pod.spec.securityContext?.runAsNonRoot }) => !runAsNonRoot);
  return silent && { reason, detail: `pod or ${silent.who} must set securityContext.runAsNonRoot=true` };
};

export const nonRootUser: Control = (pod) =>
  violation(
    'runAsUser=0',
    inPodOrContainers(pod, ({ runAsUser }) => runAsUser === 0),
    () => 'must not set runAsUser=0',
  );

export const seccompConfined = onLinux((pod) => {
  const silent = inContainers(pod, ({ seccompProfile = pod.spec.securityContext?.seccompProfile }) => !seccompProfile);
  const must = 'must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost"';
  return seccompNotUnconfined(pod) ?? (silent && { reason: 'seccompProfile', detail: `pod or ${silent.who} ${must}` });
});
