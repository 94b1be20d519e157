// What only Windows has, and what each operating system lacks.
import type { PodOS, PodSpec, WindowsSecurityContextOptions } from '#catalog/types/core.v1.ts';
import { containersOf } from '../../../../kind-helpers/pod-containers.ts';
import { hadEmptyList } from '../../../../machinery/codec/empty-lists.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { dnsSubdomain, type Format } from '../../../../machinery/validation/formats.ts';
import type { PodContext } from './context.ts';
import { eachContainer, forbidFields } from './formats.ts';

const MAX_CREDENTIAL_KIB = 64;
const MAX_DOMAIN_BYTES = 255;
const MAX_USER_BYTES = 104;
const NETBIOS_NAME = /^[^\\/:*?"<>|.][^\\/:*?"<>|]{0,14}$/u;
const DNS_LABEL = /^[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?$/;

const LINUX_ONLY = ['appArmorProfile', 'seLinuxOptions', 'seccompProfile', 'runAsUser', 'runAsGroup'] as const;
const LINUX_ONLY_IN_POD = [
  ...LINUX_ONLY,
  'fsGroup',
  'fsGroupChangePolicy',
  'sysctls',
  'supplementalGroups',
  'supplementalGroupsPolicy',
  'seLinuxChangePolicy',
] as const;
const LINUX_ONLY_IN_CONTAINER = [
  ...LINUX_ONLY,
  'capabilities',
  'readOnlyRootFilesystem',
  'privileged',
  'allowPrivilegeEscalation',
  'procMount',
] as const;

const isDomain = (domain: string): boolean =>
  NETBIOS_NAME.test(domain) || domain.split('.').every((label) => DNS_LABEL.test(label));

/** `user` or `domain\user`. */
const userName: Format = (text) => {
  if (text === '') return ['runAsUserName cannot be an empty string'];
  if (/[^ -~\x80-\uffff]/.test(text)) return ['runAsUserName cannot contain control characters'];
  const parts = text.split('\\', 3);
  if (parts.length > 2) return ['runAsUserName cannot contain more than one backslash'];
  const [user = '', domain] = parts.reverse();
  const faults: [boolean, string][] = [
    [
      Buffer.byteLength(domain ?? '') > MAX_DOMAIN_BYTES,
      `Domain length must be under ${MAX_DOMAIN_BYTES + 1} characters`,
    ],
    [domain !== undefined && !isDomain(domain), "Domain doesn't match the NetBios nor the DNS format"],
    [user === '', 'User cannot be empty'],
    [Buffer.byteLength(user) > MAX_USER_BYTES, `User length must not be longer than ${MAX_USER_BYTES} characters`],
    [user !== '' && !/[^. ]/.test(user), 'User cannot contain only periods or spaces'],
    [/["/:;|=,+*?<>@[\]]/.test(user), 'User cannot contain the following characters: "/\\:;|=,+*?<>@[]'],
  ];
  return faults.filter(([applies]) => applies).map(([, fault]) => `runAsUserName's ${fault}`);
};

const credentialSpec: Format = (text) => {
  if (text === '') return ['gmsaCredentialSpec cannot be an empty string'];
  return Buffer.byteLength(text) > MAX_CREDENTIAL_KIB << 10
    ? [`gmsaCredentialSpec size must be under ${MAX_CREDENTIAL_KIB} KiB`]
    : [];
};

export function checkWindowsOptions(options: WindowsSecurityContextOptions, check: Check): void {
  const { gmsaCredentialSpecName, gmsaCredentialSpec, runAsUserName } = options;
  if (gmsaCredentialSpecName !== undefined)
    check.at('gmsaCredentialSpecName').matches(gmsaCredentialSpecName, dnsSubdomain);
  if (gmsaCredentialSpec !== undefined) check.at('gmsaCredentialSpec').matches(gmsaCredentialSpec, credentialSpec);
  if (runAsUserName !== undefined) check.at('runAsUserName').matches(runAsUserName, userName);
}

/** Either all of a pod's containers are processes of the host, or none is. `check` stands at the spec. */
export function checkHostProcesses(check: Check, { spec, env }: PodContext): void {
  const ofPod = spec.securityContext?.windowsOptions?.hostProcess;
  if (ofPod !== undefined) {
    eachContainer(spec, check, ({ securityContext }, at) => {
      if (securityContext?.windowsOptions?.hostProcess !== !ofPod) return;
      at.at('securityContext.windowsOptions.hostProcess').invalid(
        !ofPod,
        `pod hostProcess value must be identical if both are specified, was ${ofPod}`,
      );
    });
  }
  const choices = containersOf(spec).map(
    ({ securityContext }) => securityContext?.windowsOptions?.hostProcess ?? ofPod,
  );
  if (!choices.includes(true)) return;
  if (!choices.every(Boolean))
    check.invalid('', 'If pod contains any hostProcess containers then all containers must be HostProcess containers');
  if (!spec.hostNetwork)
    check.at('hostNetwork').invalid(false, 'hostNetwork must be true if pod contains any hostProcess containers');
  if (!env.settings.allowPrivileged) check.forbidden('hostProcess containers are disallowed by cluster policy');
}

/** `check` stands at the spec. */
export function checkOs({ name }: PodOS, spec: PodSpec, check: Check): void {
  if (!check.at('os.name').present(name) || !check.at('os').oneOf(name, ['linux', 'windows'])) return;
  const isLinux = name === 'linux';
  const why = isLinux ? 'windows options cannot be set for a linux pod' : 'cannot be set for a windows pod';
  forbidFields(
    spec.securityContext,
    isLinux ? ['windowsOptions'] : LINUX_ONLY_IN_POD,
    check.at('securityContext'),
    why,
  );
  if (!isLinux && spec.securityContext && hadEmptyList(spec.securityContext, 'supplementalGroups'))
    check.at('securityContext.supplementalGroups').forbidden(why);
  if (!isLinux) forbidFields(spec, ['hostUsers', 'hostPID', 'hostIPC', 'shareProcessNamespace'], check, why);
  eachContainer(spec, check, ({ securityContext }, at) =>
    forbidFields(
      securityContext,
      isLinux ? ['windowsOptions'] : LINUX_ONLY_IN_CONTAINER,
      at.at('securityContext'),
      why,
    ),
  );
}
