// The controls that close the known ways out of a container.
import type { Container } from '#catalog/types/core.v1.ts';
import { CONTAINER_APP_ARMOR, CONTAINER_SECCOMP, POD_SECCOMP } from '../../kind-helpers/pod-annotations.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import {
  type Control,
  counted,
  inContainers,
  inPodOrContainers,
  listed,
  offenceAmong,
  outside,
  quoted,
  violation,
} from './control.ts';

const CONFINING_PROFILES = ['RuntimeDefault', 'Localhost'];

const DEFAULT_CAPABILITIES = [
  'AUDIT_WRITE',
  'CHOWN',
  'DAC_OVERRIDE',
  'FOWNER',
  'FSETID',
  'KILL',
  'MKNOD',
  'NET_BIND_SERVICE',
  'SETFCAP',
  'SETGID',
  'SETPCAP',
  'SETUID',
  'SYS_CHROOT',
];

/** With the minor version that first allows each. */
const SAFE_SYSCTLS: ReadonlyMap<string, number> = new Map(
  Object.entries({
    'kernel.shm_rmid_forced': 0,
    'net.ipv4.ip_local_port_range': 0,
    'net.ipv4.ip_unprivileged_port_start': 0,
    'net.ipv4.ping_group_range': 0,
    'net.ipv4.tcp_syncookies': 0,
    'net.ipv4.ip_local_reserved_ports': 27,
    'net.ipv4.tcp_fin_timeout': 29,
    'net.ipv4.tcp_keepalive_intvl': 29,
    'net.ipv4.tcp_keepalive_probes': 29,
    'net.ipv4.tcp_keepalive_time': 29,
    'net.ipv4.tcp_rmem': 32,
    'net.ipv4.tcp_wmem': 32,
    'net.ipv4.tcp_notsent_lowat': 37,
    'net.ipv4.tcp_slow_start_after_idle': 37,
  }),
);

const unconfining = (
  annotations: Readonly<Record<string, string>>,
  applies: (key: string) => boolean,
  allowed: readonly string[],
): string[] =>
  Object.entries(annotations)
    .filter(([key, value]) => applies(key) && !allowed.includes(value) && !value.startsWith('localhost/'))
    .map(([key, value]) => `${key}=${quote(value)}`)
    .sort();

export const appArmor: Control = (pod) => {
  const fields = inPodOrContainers(pod, ({ appArmorProfile }) => outside(CONFINING_PROFILES, [appArmorProfile?.type]));
  const annotations = unconfining(pod.annotations, (key) => key.startsWith(CONTAINER_APP_ARMOR), [
    '',
    'runtime/default',
  ]);
  const values = [...(fields?.values ?? []), ...annotations];
  if (values.length === 0) return undefined;
  const who = [fields?.who, annotations.length > 0 && counted('annotation', annotations)].filter(Boolean).join(' and ');
  return {
    reason: counted('forbidden AppArmor profile', values),
    detail: `${who} must not set AppArmor profile type to ${quoted(values)}`,
  };
};

export const defaultCapabilities: Control = (pod) =>
  violation(
    'non-default capabilities',
    inContainers(pod, ({ capabilities }) => outside(DEFAULT_CAPABILITIES, capabilities?.add)),
    ({ values }) => `must not include ${quoted(values)} in securityContext.capabilities.add`,
  );

export const hostNamespaces: Control = ({ spec }) => {
  const shared = (['hostNetwork', 'hostPID', 'hostIPC'] as const).filter((field) => spec[field]);
  return shared.length > 0
    ? { reason: 'host namespaces', detail: shared.map((field) => `${field}=true`).join(', ') }
    : undefined;
};

export const hostPaths: Control = ({ spec: { volumes = [] } }) => {
  const offence = offenceAmong('volume', volumes, ({ hostPath }) => hostPath !== undefined);
  return offence && { reason: 'hostPath volumes', detail: offence.who };
};

export const hostPorts: Control = ({ containers }) =>
  violation(
    'hostPort',
    offenceAmong('container', containers, ({ ports = [] }) =>
      ports.flatMap(({ hostPort }) => (hostPort ? String(hostPort) : [])),
    ),
    ({ verbEnding, values }) => `use${verbEnding} ${counted('hostPort', values)} ${values.join(', ')}`,
  );

const hostsCalledFor = ({ livenessProbe, readinessProbe, startupProbe, lifecycle }: Container): string[] =>
  [livenessProbe, readinessProbe, startupProbe, lifecycle?.postStart, lifecycle?.preStop].flatMap((handler) =>
    outside([''], [handler?.httpGet?.host, handler?.tcpSocket?.host]),
  );

export const probeHosts: Control = ({ containers, minor }) =>
  minor < 34
    ? undefined
    : violation(
        'probe or lifecycle host',
        offenceAmong(
          'container',
          containers.toSorted((left, right) => (left.name < right.name ? -1 : 1)),
          hostsCalledFor,
        ),
        ({ verbEnding, values }) => `use${verbEnding} ${listed('probe or lifecycle host', values)}`,
      );

export const privileged: Control = (pod) =>
  violation(
    'privileged',
    inContainers(pod, (context) => context.privileged),
    () => 'must not set securityContext.privileged=true',
  );

export const procMount: Control = (pod) =>
  violation(
    'procMount',
    inContainers(pod, (context) => outside(['Default'], [context.procMount])),
    ({ values }) => `must not set securityContext.procMount to ${quoted(values)}`,
  );

export const seLinux: Control = (pod) => {
  const allowed = [
    'container_t',
    'container_init_t',
    'container_kvm_t',
    ...(pod.minor >= 31 ? ['container_engine_t'] : []),
  ];
  const offence = inPodOrContainers(
    pod,
    ({ seLinuxOptions: { type, user, role } = {} }) => Boolean(user || role) || outside(allowed, [type]),
  );
  return violation('seLinuxOptions', offence, () => {
    const types = inPodOrContainers(pod, ({ seLinuxOptions }) => outside(allowed, [seLinuxOptions?.type]));
    const fields = (['user', 'role'] as const).filter((field) =>
      inPodOrContainers(pod, ({ seLinuxOptions }) => Boolean(seLinuxOptions?.[field])),
    );
    const parts = [
      ...(types ? [listed('type', types.values)] : []),
      ...fields.map((field) => `${field} may not be set`),
    ];
    return `set forbidden securityContext.seLinuxOptions: ${parts.join('; ')}`;
  });
};

/** Before 1.19 a profile was chosen by annotations. */
export const seccompNotUnconfined: Control = (pod) => {
  if (pod.minor >= 19)
    return violation(
      'seccompProfile',
      inPodOrContainers(pod, ({ seccompProfile }) => outside(CONFINING_PROFILES, [seccompProfile?.type])),
      ({ values }) => `must not set securityContext.seccompProfile.type to ${quoted(values)}`,
    );
  const keys = new Set([POD_SECCOMP, ...pod.containers.map(({ name }) => CONTAINER_SECCOMP + name)]);
  const found = unconfining(pod.annotations, (key) => keys.has(key), ['runtime/default', 'docker/default']);
  if (found.length === 0) return undefined;
  return { reason: 'seccompProfile', detail: `forbidden ${counted('annotation', found)} ${found.join(', ')}` };
};

export const sysctls: Control = ({ spec, minor }) => {
  const unsafe = (spec.securityContext?.sysctls ?? [])
    .map(({ name }) => name)
    .filter((name) => {
      const since = SAFE_SYSCTLS.get(name);
      return since === undefined || since > minor;
    });
  return unsafe.length > 0 ? { reason: 'forbidden sysctls', detail: unsafe.join(', ') } : undefined;
};

export const hostProcess: Control = (pod) =>
  violation(
    'hostProcess',
    inPodOrContainers(pod, ({ windowsOptions }) => windowsOptions?.hostProcess),
    () => 'must not set securityContext.windowsOptions.hostProcess=true',
  );
