// The flags that say what is served, and how objects are treated.
import { isIP } from 'node:net';
import type { Options } from '../options.ts';
import { boolean, choice, duration, type FlagMaker, type FlagValues, flagType, integer, list, text } from './pflag.ts';

const portRange = flagType('portRange', (value) => {
  const [, from, sign, other] = /^\s*(\d+)(?:([-+])(\d+))?\s*$/.exec(value) ?? [];
  const first = Number(from);
  const last = sign === '+' ? first + Number(other) : Number(other ?? first);
  if (!(first >= 1 && first <= last && last <= 65535))
    throw new Error('it must be a range of ports such as 30000-32767');
  return { first, last };
});

const cidrs = flagType('cidrs', (value) => {
  const ranges = value.split(',').map((range) => range.trim());
  const families = ranges.map((range) => {
    const [, address = '', bits] = /^(.*)\/(\d+)$/.exec(range) ?? [];
    const family = isIP(address);
    if (!family || Number(bits) > (family === 4 ? 29 : 125))
      throw new Error('it must be a CIDR of at least 8 addresses, such as 10.96.0.0/12');
    return family;
  });
  if (new Set(families).size < families.length) throw new Error('it can have one range of each IP family');
  return ranges;
});

/** `NAME=true,NAME=false`. `unstated` is the value of a name that stands alone, if it may. */
const switches = (unstated?: string): FlagMaker<ReadonlyMap<string, boolean>> =>
  flagType<ReadonlyMap<string, boolean>>('switches', (value, earlier = new Map()) => {
    const pairs = value.split(',').filter((pair) => pair.trim());
    const given = pairs.map((pair): [string, boolean] => {
      const [name = '', state] = pair.split('=', 2).map((part) => part.trim());
      return [name.replace(/^kube:/, ''), boolean('').parse(state || unstated || '', undefined)];
    });
    return new Map([...earlier, ...given]);
  });

const seconds = integer(0, Number.MAX_SAFE_INTEGER);

export const API_FLAGS = {
  'feature-gates': switches()(
    'Gates to open or close, as NAME=true,NAME=false. A state that keelson lacks is refused.',
  ),
  'runtime-config': switches('true')(
    'APIs to turn off or on, as GROUP/VERSION[/RESOURCE]=false, or api/all, api/ga, api/beta and api/alpha. Beta APIs can be turned on, and alpha APIs cannot.',
  ),
  housekeeping: boolean(
    "Do the controller manager's basic work, such as collecting garbage. For when there is none.",
    'false',
  ),
  'enable-admission-plugins': list('Admission plugins to run besides the default ones.', ''),
  'disable-admission-plugins': list('Default admission plugins not to run.', ''),
  'admission-control-config-file': text('The settings of admission plugins, as an AdmissionConfiguration.'),
  'allow-privileged': boolean('Allow privileged containers.', 'false'),
  'default-not-ready-toleration-seconds': seconds(
    'How long a pod that does not say stays on a node that is not ready.',
    '300',
  ),
  'default-unreachable-toleration-seconds': seconds(
    'How long a pod that does not say stays on a node that is unreachable.',
    '300',
  ),
  'event-ttl': duration('How long an Event is kept.', '1h0m0s'),
  'service-cluster-ip-range': cidrs('The range of cluster IPs, or one of each IP family.', '10.0.0.0/24'),
  'service-node-port-range': portRange('The range of node ports.', '30000-32767'),
  'kubernetes-service-node-port': integer(0, 65535)('A node port for the Service "kubernetes". 0 is none.', '0'),
  'endpoint-reconciler-type': choice('lease', 'none')(
    'With "none", the kubernetes Endpoints are left to you.',
    'lease',
  ),
  'proxy-client-cert-file': text('The certificate that the server shows to aggregated API servers.'),
  'proxy-client-key-file': text('The key of --proxy-client-cert-file.'),
};

export const settingsFromFlags = (flags: FlagValues<typeof API_FLAGS>): Options['settings'] => ({
  allowPrivileged: flags['allow-privileged'],
  eventTtlMs: flags['event-ttl'],
  serviceIpRanges: flags['service-cluster-ip-range'],
  nodePortRange: flags['service-node-port-range'],
  ownNodePort: flags['kubernetes-service-node-port'] || undefined,
  keepsOwnEndpoints: flags['endpoint-reconciler-type'] === 'lease',
  notReadyTolerationSeconds: flags['default-not-ready-toleration-seconds'],
  unreachableTolerationSeconds: flags['default-unreachable-toleration-seconds'],
});
